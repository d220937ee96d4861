#include "tests/reorder/rig.h"

#include <gtest/gtest.h>

#include <functional>
#include <span>
#include <utility>

#include "dquob/extension.h"
#include "dquob/record_builder.h"
#include "query/adapt/board.h"
#include "quoblet/api/create_node.h"
#include "quoblet/api/node_root.h"
#include "quoblet/monitor/housekeeping.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

constexpr int kEventsAnInterval = 25;
constexpr int64_t kNsBetweenEvents = 10'000'000;

Publisher Open(Node& node, const char* channel, const char* schema) {
  return Must(node.Advertise(channel, Must(Schema::FromText(schema)), {.allow_blocking = true}));
}

}  // namespace

ReorderRig::ReorderRig(const Optimisations& optimisations)
    : node_(Must(CreateNode({.workers = 0}, optimisations))),
      events_(Open(node_, "e", "table E { n: long; a: int; b: int; }")),
      seeds_(Open(node_, "seeds", "table S { seed: long; }")),
      reorders_(Must(node_.Subscribe("SELECT * FROM sys.reoptimise"))) {
  board().SetClock([this] { return Instant(Nanos(now_ns_)); });
  AddFunctions();
  EXPECT_OK(node_.Deploy("CREATE RULE shake IF SELECT seed FROM seeds THEN FUNC reorder"));
}

void ReorderRig::AddFunctions() {
  const auto add = [this](const char* name, bool pure, const std::function<bool(int64_t)>& works) {
    const auto call =
        [name,
         works](std::span<const Function::Argument> arguments) -> absl::StatusOr<Function::Result> {
      const int64_t value = std::get<int64_t>(arguments[0]);
      if (!works(value)) return absl::InternalError(Cat(name, " refuses ", value));
      return Function::Result(value);
    };
    EXPECT_OK(node_.Register(Function{.name = name,
                                      .arguments = {Function::Type::kInteger},
                                      .result = Function::Type::kInteger,
                                      .pure = pure,
                                      .call = call}));
  };
  add("slow", true, [this](int64_t) {
    now_ns_ += 10'000;
    ++slow_calls_;
    return true;
  });
  add("quick", true, [this](int64_t) {
    now_ns_ += 100;
    return true;
  });
  add("cold", true, [this](int64_t) {
    now_ns_ += std::exchange(last_warmed_, count_) == count_ ? 1000 : 10'000;
    return true;
  });
  add("impure", false, [this](int64_t value) {
    impure_calls_.push_back(value);
    return true;
  });
  add("picky", true, [](int64_t value) { return value != 0; });
}

void ReorderRig::Run(Mix mix, int times) {
  // From percent - 99 to percent.
  const auto draw = [this](int percent) { return percent - static_cast<int>(random_() % 100); };
  for (int time = 0; time < times; ++time) {
    for (int i = 0; i < kEventsAnInterval; ++i) {
      now_ns_ += kNsBetweenEvents;
      const int a = draw(mix.a);
      Publish(a, draw(mix.b));
    }
    NodeRoot& root = RootOf(node_);
    EXPECT_OK(root.caller.Ask([&root](const Done<>& done) {
      root.housekeeping.reoptimiser().Report();
      done(absl::OkStatus());
    }));
  }
}

void ReorderRig::Publish(int a, int b) {
  RecordBuilder builder(events_.schema());
  ASSERT_OK(events_.Publish(Must(builder.Set("n", count_++).Set("a", a).Set("b", b).Finish())));
}

void ReorderRig::Shuffle(int64_t seed) {
  ASSERT_OK(seeds_.Publish(Must(RecordBuilder(seeds_.schema()).Set("seed", seed).Finish())));
}

OrderingBoard& ReorderRig::board() { return RootOf(node_).housekeeping.reoptimiser().board(); }

std::string ReorderRig::Order() {
  const auto all = board().Find(std::nullopt);
  return all.empty() ? "" : all.back()->Spell(all.back()->order());
}

size_t ReorderRig::NewReorders() { return TakeItems(reorders_).size(); }

std::vector<std::string> TakeItems(Subscription& subscription) {
  std::vector<std::string> items;
  while (true) {
    const absl::StatusOr<Item> item = subscription.Next(absl::ZeroDuration());
    if (!item.ok() || item->end() != nullptr) return items;
    if (const Event* event = item->event()) items.push_back(event->record.ToJson());
    if (const Gap* gap = item->gap()) items.push_back(gap->ToString());
  }
}

}  // namespace dquob
