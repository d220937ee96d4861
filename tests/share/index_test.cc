// A channel that looks its filters up must hand each event to just the taps that a scan would.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "base/status.h"
#include "channels/channel.h"
#include "channels/index/range_tree.h"
#include "dquob/record_builder.h"
#include "query/compiler.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

const Schema& MixedSchema() {
  static const Schema* const schema = new Schema(Must(Schema::FromText(R"(
      enum Colour: byte { Red = -1, Green, Blue }
      struct Point { x: short; y: float; }
      table Inner { k: int = 2; }
      table Mixed { i: long; u: ulong; b: byte = 1; o: int = null; f: float; d: double; ok: bool;
                    c: Colour; s: string; p: Point; nest: Inner; v: [int]; }
      root_type Mixed;)")));
  return *schema;
}

std::unique_ptr<Predicate> PredicateFor(const std::string& condition, bool outline = true) {
  CompileOptions options{.outline = outline};
  options.find_channel = [](std::string_view) { return ChannelType{"m", MixedSchema()}; };
  const Script script = Must(Script::Parse(Cat("SELECT * FROM m WHERE ", condition), "query"));
  return std::move(Must(Compile(script, options))[0].inputs[0].predicate);
}

// Notes its name in `log` for each event.
class LoggingSink final : public Sink {
 public:
  LoggingSink(int name, std::vector<int>& log)
      : Sink({Overflow::kDrop, 1}), name_(name), log_(log) {}

  void PutEvent(Offer& /*event*/) override { log_.push_back(name_); }
  void PutMark(const Item& /*mark*/) override {}
  QueueLevel level() const override { return {}; }

 private:
  const int name_;
  std::vector<int>& log_;
};

// Conditions and events that meet at the edges of every type.
class Dice {
 public:
  explicit Dice(uint32_t seed) : random_(seed) {}

  size_t Below(size_t n) { return random_() % n; }
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }

  std::string Condition(int depth) {
    if (depth == 0 || Below(4) == 0) return Term();
    const std::string left = Condition(depth - 1);
    if (Below(6) == 0) return Cat("NOT (", left, ")");
    const char* junction = OneOf({" AND ", " AND ", " OR "});
    return Cat("(", left, junction, Condition(depth - 1), ")");
  }

  Record Event() {
    using Long = std::numeric_limits<int64_t>;
    RecordBuilder builder(MixedSchema());
    const auto perhaps = [&](const char* name, const auto& value) {
      if (Below(5) > 0) builder.Set(name, value);
    };
    const auto real = [&] {
      return OneOf<double>({0.0, -0.0, 0.1, 1, 2, -1, 2.5, 0x1p53, 0x1p64, NAN, -NAN, INFINITY});
    };
    perhaps("i", OneOf<int64_t>({0, 1, 2, 3, -1, (1LL << 53) + 1, Long::min(), Long::max()}));
    perhaps("u", OneOf<uint64_t>({0, 1, 2, 1ULL << 63, ~0ULL}));
    perhaps("b", OneOf({-128, -1, 0, 2, 127}));
    perhaps("o", OneOf({-1, 0, 1, 2}));
    perhaps("f", static_cast<float>(real()));
    perhaps("d", real());
    perhaps("ok", Below(2) == 0);
    perhaps("c", OneOf({"Red", "Green", "Blue"}));
    perhaps("s", Text());
    const size_t length = Below(3);
    perhaps("v", std::vector<int>(length, static_cast<int>(Below(3))));
    if (Below(4) > 0) builder["p"].Set("x", Below(3)).Set("y", static_cast<float>(real()));
    if (Below(4) > 0) builder["nest"].Set("k", Below(4));
    return Must(builder.Finish());
  }

 private:
  std::string Text() {
    // The last two differ only where a hash does not look.
    const std::string side(70, 'x');
    return OneOf<std::string>({"", "a", "ab", "b", "é", "sensors/1", "sensors/2", "sensors/21",
                               side + "1" + side, side + "2" + side});
  }

  std::string Term() {
    const size_t kind = Below(12);
    if (kind == 0) return OneOf({"ok", "NOT ok", "c = 'Blue'", "c IN ('Red', 'Green')"});
    if (kind == 1)
      return OneOf({"s LIKE 'sensors/2%'", "s LIKE 'a_'", "s LIKE 'é%'", "s LIKE 'a'"});
    const bool is_text = kind < 4;
    const std::string subject =
        is_text ? "s"
                : OneOf({"i", "i", "u", "b", "o", "f", "d", "p.x", "p.y", "nest.k", "v[1]", "i % 3",
                         "d * 2", "o + b", "_step", "len(v)"});
    const auto constant = [&]() -> std::string {
      if (is_text) return Cat("'", Text(), "'");
      return OneOf({"0", "1", "2", "3", "-1", "0.1", "-0.0", "2.5", "127", "NULL",
                    "9007199254740993", "9223372036854775808", "18446744073709551615",
                    "-9223372036854775808", "CAST('nan' AS DOUBLE)", "CAST('inf' AS DOUBLE)"});
    };
    const std::string first = constant();
    const std::string second = constant();
    const size_t form = Below(10);
    if (form == 0) return Cat(subject, OneOf({" IS NULL", " IS NOT NULL"}));
    if (form == 1) return Cat(subject, " BETWEEN ", first, " AND ", second);
    if (form < 4) return Cat(subject, form == 2 ? "" : " NOT", " IN (", first, ", ", second, ")");
    const char* comparison = OneOf({" = ", " = ", " = ", " < ", " <= ", " > ", " >= ", " <> "});
    return form == 4 ? Cat(first, comparison, subject) : Cat(subject, comparison, first);
  }

  std::mt19937 random_;
};

class FilterIndex : public testing::TestWithParam<uint32_t> {
 protected:
  // The names of the taps that get it, in order.
  std::vector<int> Publish(const Record& record, int64_t step = 0) {
    log_.clear();
    Offer event(record);
    EXPECT_OK(channel_->Publish(event, {.step = step}, absl::ZeroDuration()));
    return log_;
  }

  std::shared_ptr<Tap> Attach(int name, std::unique_ptr<Predicate> predicate) {
    auto tap =
        std::make_shared<Tap>(std::move(predicate), std::make_shared<LoggingSink>(name, log_));
    channel_->Attach(tap);
    return tap;
  }

  std::vector<int> log_;
  std::shared_ptr<Channel> channel_ = std::make_shared<Channel>(Stamping{});
};

TEST_P(FilterIndex, AgreesWithAScanAsTapsComeAndGo) {
  struct Model {
    std::string condition;
    std::unique_ptr<Predicate> reference;
    std::shared_ptr<Tap> tap;
    bool muted = false;
    uint64_t offered = 0;
    uint64_t passed = 0;
  };
  Dice dice(GetParam());
  std::map<int, Model> models;
  for (int turn = 0; turn < 900; ++turn) {
    const auto some = std::next(models.begin(), models.empty() ? 0 : dice.Below(models.size()));
    // The number of taps rises, falls to nothing, and rises again.
    if (models.empty() || dice.Below(10) < (turn / 300 == 1 ? 1U : 8U)) {
      const bool repeats = !models.empty() && dice.Below(6) == 0;
      const std::string condition = repeats ? some->second.condition : dice.Condition(turn % 4);
      models[turn] = {condition, PredicateFor(condition, /*outline=*/false),
                      Attach(turn, PredicateFor(condition))};
    } else if (Model& model = some->second; dice.Below(8) == 0) {
      model.muted = !model.muted;
      channel_->SetMode(*model.tap, {.muted = model.muted});
    } else {
      channel_->Detach(model.tap);
      const TapStats stats = channel_->StatsOf(*model.tap);
      ASSERT_EQ(stats.offered.events, model.offered);
      ASSERT_EQ(stats.passed.events, model.passed);
      models.erase(some);
    }
    for (int64_t step = 0; step < 3; ++step) {
      const Record record = dice.Event();
      std::vector<int> expected;
      for (auto& [name, model] : models) {
        if (model.muted) continue;
        ++model.offered;
        if (model.reference && !model.reference->Accepts(record.bytes().data(), {.step = step})) {
          continue;
        }
        ++model.passed;
        expected.push_back(name);
      }
      const std::vector<int> got = Publish(record, step);
      if (got == expected) continue;
      std::vector<int> differ;
      std::ranges::set_symmetric_difference(got, expected, std::back_inserter(differ));
      FAIL() << record.ToJson() << " with " << (differ.empty() ? "" : models[differ[0]].condition);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, FilterIndex, testing::Values(1, 2, 3));

class CountingPredicate final : public Predicate {
 public:
  CountingPredicate(std::unique_ptr<Predicate> real, int& runs)
      : real_(std::move(real)), runs_(runs) {
    outline = real_->outline;
  }

  bool Accepts(const uint8_t* record, const Envelope& envelope) override {
    ++runs_;
    return real_->Accepts(record, envelope);
  }
  bool ReadsTime() const override { return false; }

 private:
  const std::unique_ptr<Predicate> real_;
  int& runs_;
};

using ManyFilters = FilterIndex;

TEST_F(ManyFilters, OnlyThoseThatMayAcceptAnEventAreRun) {
  RecordBuilder builder(MixedSchema());
  builder.Set("i", 77).Set("d", 77.5).Set("s", "topic/77/x").Set("o", 7).Set("b", 7);
  builder["nest"].Set("k", 77);
  const Record record = Must(builder.Finish());
  Publish(record);  // The first event is timed, which runs predicates again.

  for (const std::string form :
       {"i = #", "NOT ok AND i = #", "d >= # AND d < # + 1", "i IN (#, # + 1000)",
        "s = 'topic/#/x'", "s LIKE 'topic/#/%'", "nest.k = #", "i % 1000 = #", "i = # OR u = # + 1",
        "o = # % 10 AND b = # // 10", "o >= # % 10 AND d * 2 BETWEEN 2 * # AND 2 * # + 1"}) {
    int runs = 0;
    std::vector<std::shared_ptr<Tap>> taps;
    for (int n = 0; n < 100; ++n) {
      std::string condition;
      for (const char c : form) condition += c == '#' ? Cat(n) : std::string(1, c);
      taps.push_back(Attach(n, std::make_unique<CountingPredicate>(PredicateFor(condition), runs)));
    }
    EXPECT_THAT(Publish(record), testing::ElementsAre(77)) << form;
    EXPECT_EQ(runs, 1) << form;
    channel_->Rewire(taps, {});
  }
}

TEST_F(ManyFilters, ThoseThatAreTheSameRunOnce) {
  const Record record = Must(RecordBuilder(MixedSchema()).Finish());
  Publish(record);
  int runs = 0;
  std::vector<std::shared_ptr<Tap>> taps;
  for (const char* condition : {"i + b <> 5", "m.I+B != 5", "i + b <> 6 - 1"}) {
    const int name = static_cast<int>(taps.size());
    taps.push_back(
        Attach(name, std::make_unique<CountingPredicate>(PredicateFor(condition), runs)));
  }
  EXPECT_THAT(Publish(record), testing::ElementsAre(0, 1, 2));
  channel_->Detach(std::exchange(taps[0], nullptr));
  EXPECT_THAT(Publish(record), testing::ElementsAre(1, 2));
  EXPECT_EQ(runs, 2);
}

TEST(RangeTree, FindsWhatAListWould) {
  Dice dice(5);
  RangeTree<KeyRange> tree;
  std::set<KeyRange> list;
  for (int turn = 0; turn < 6000; ++turn) {
    const uint64_t first = dice.Below(500);
    const KeyRange range{first, dice.Below(50) == 0 ? ~uint64_t{0} : first + dice.Below(20)};
    if (turn / 2000 != 1) {
      tree[range] = range;
      list.insert(range);
    } else if (!list.empty()) {
      const auto next = list.lower_bound(range);
      tree.Erase(list.extract(next != list.end() ? next : list.begin()).value());
    }
    ASSERT_EQ(tree.empty(), list.empty());
    if (turn % 10 != 0) continue;
    const uint64_t key = dice.Below(530);
    std::vector<KeyRange> found;
    tree.Stab(key, [&](KeyRange each) { found.push_back(each); });
    std::vector<KeyRange> expected;
    std::ranges::copy_if(list, std::back_inserter(expected),
                         [&](KeyRange each) { return each.first <= key && key <= each.last; });
    ASSERT_TRUE(found == expected) << "turn " << turn;
  }
}

}  // namespace
}  // namespace dquob
