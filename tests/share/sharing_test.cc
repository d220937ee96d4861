// Identical work is done once, and no subscriber can tell.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <latch>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "base/status.h"
#include "dquob/extension.h"
#include "dquob/node.h"
#include "quoblet/api/create_node.h"
#include "tests/support/nodes.h"
#include "tests/support/samples.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using testing::ElementsAre;

// A node with functions and actions that count their calls, and fail on 13. `twice(n)` and
// `plus(k)` are pure; `noisy` and `loud` are the same, but not declared so.
struct CountingNode {
  explicit CountingNode(size_t workers, bool shares = true, ChannelOptions channel = {})
      : node(Must(CreateNode({.workers = workers}, {.share_work = shares}))) {
    const auto twice =
        [this](std::span<const Function::Argument> arguments) -> absl::StatusOr<Function::Result> {
      ++calls;
      const int64_t n = std::get<int64_t>(arguments[0]);
      if (n == 13) return absl::InternalError("unlucky");
      return 2 * n;
    };
    const auto plus = [this](const Schema& /*input*/, std::span<const Parameter> arguments) {
      const int64_t more = arguments.empty() ? 0 : std::get<int64_t>(arguments[0]);
      return Action::Bound{.run = [this, more](const Event& event, std::vector<Record>& out) {
        ++calls;
        const int64_t n = Must(event.record["n"].Get<int64_t>());
        out.push_back(more == 0 ? event.record : Sample(n + more));
        return n == 13 ? absl::InternalError("unlucky") : absl::OkStatus();
      }};
    };
    constexpr auto kInteger = Function::Type::kInteger;
    EXPECT_OK(node.Register(Function{"twice", {kInteger}, kInteger, true, false, twice}));
    EXPECT_OK(node.Register(Function{"noisy", {kInteger}, kInteger, false, false, twice}));
    EXPECT_OK(node.Register(Action{"plus", true, plus}));
    EXPECT_OK(node.Register(Action{"loud", false, plus}));
    channel.allow_blocking = true;
    publisher = Must(node.Advertise("s", SampleSchema(), channel));
  }

  Subscription Subscribe(std::string_view sql, const SubscribeOptions& options = {}) {
    return Must(node.Subscribe(sql, options));
  }
  void Publish(int64_t from, int64_t to) { PublishRange(*publisher, from, to); }
  void Close() { EXPECT_OK(publisher->Close()); }

  std::atomic<int> calls = 0;
  Node node;
  std::optional<Publisher> publisher;
};

class Sharing : public testing::TestWithParam<size_t> {
 protected:
  CountingNode rig_{GetParam()};
};

TEST_P(Sharing, IdenticalSelectsAreComputedOnceWhateverTheirCheapTerms) {
  Subscription a = rig_.Subscribe("SELECT twice(n) AS n FROM s");
  Subscription b = rig_.Subscribe("select twice(n) as n from s", {.on_slow = OnSlow::kDrop});
  Subscription c = rig_.Subscribe("SELECT twice(n) AS n FROM s WHERE n > 1");
  rig_.Publish(0, 3);
  rig_.Close();
  EXPECT_THAT(ReadToEnd(a), ElementsAre("0", "2", "4", "end"));
  EXPECT_THAT(ReadToEnd(b), ElementsAre("0", "2", "4", "end"));
  EXPECT_THAT(ReadToEnd(c), ElementsAre("4", "end"));
  EXPECT_EQ(rig_.calls, 3);
}

TEST_P(Sharing, APureActionRunsOnceAcrossQueriesForEachSetOfArguments) {
  const auto rule = [&](std::string_view condition, std::string_view action) {
    return rig_.Subscribe(
        Cat("CREATE RULE r IF SELECT * FROM s WHERE ", condition, " THEN FUNC ", action));
  };
  Subscription a = rule("n < 2", "plus(100)");
  Subscription b = rule("n > 0", "plus(100)");
  Subscription c = rule("n = 1", "plus(200)");
  rig_.Publish(0, 3);
  rig_.Close();
  EXPECT_THAT(ReadToEnd(a), ElementsAre("100", "101", "end"));
  EXPECT_THAT(ReadToEnd(b), ElementsAre("101", "102", "end"));
  EXPECT_THAT(ReadToEnd(c), ElementsAre("201", "end"));
  EXPECT_EQ(rig_.calls, 4);
}

TEST_P(Sharing, WhatIsNotPureRunsForEach) {
  std::vector<Subscription> all;
  for (const char* sql :
       {"SELECT noisy(n) AS n FROM s", "SELECT * FROM s WHERE noisy(n) > 0",
        "SELECT sum(noisy(n)) AS n FROM s", "CREATE RULE r IF SELECT * FROM s THEN FUNC loud"}) {
    for (int copy = 0; copy < 2; ++copy) all.push_back(rig_.Subscribe(sql));
  }
  rig_.Publish(0, 3);
  rig_.Close();
  for (Subscription& each : all) ReadToEnd(each);
  EXPECT_EQ(rig_.calls, 3 * 8);
}

TEST_P(Sharing, AnAggregateIsSharedOnlyByThoseWhoMissNothing) {
  const char* sql = "SELECT sum(twice(n)) AS n FROM s WHERE n > 0";
  Subscription first = rig_.Subscribe(sql);
  rig_.Publish(0, 1);
  Subscription second = rig_.Subscribe(sql);
  rig_.Publish(1, 3);
  Subscription late = rig_.Subscribe(sql);
  first.Close();
  rig_.Publish(3, 4);
  rig_.Close();
  EXPECT_THAT(ReadToEnd(second), ElementsAre("12", "end"));
  EXPECT_THAT(ReadToEnd(late), ElementsAre("6", "end"));
  EXPECT_EQ(rig_.calls, 4);
  const std::vector<SubscriberStats> stats = Must(rig_.node.Stats()).subscribers;
  ASSERT_EQ(stats.size(), 2);
  EXPECT_EQ(stats[0].counters.events_in, 3);
  EXPECT_EQ(stats[1].counters.events_in, 1);
}

constexpr const char* kNeighbours =
    "SELECT twice(a.n + b.n) AS n FROM s a JOIN s b ON b._step = a._step + 1";

TEST_P(Sharing, AJoinIsSharedByThoseWhoMissNothingAndOutlivesTheFirst) {
  const SubscribeOptions drops{.on_slow = OnSlow::kDrop};
  const auto windows = [&] { return Must(rig_.node.Stats()).windows.size(); };
  Subscription first = rig_.Subscribe(kNeighbours, drops);
  Subscription second = rig_.Subscribe(kNeighbours, drops);
  EXPECT_EQ(windows(), 2);
  rig_.Publish(0, 2);
  EXPECT_EQ(NextItem(first), "2");
  EXPECT_EQ(NextItem(second), "2");
  EXPECT_EQ(rig_.calls, 1);

  Subscription late = rig_.Subscribe(kNeighbours, drops);
  first.Close();
  EXPECT_EQ(windows(), 4);
  rig_.Publish(2, 4);
  rig_.Close();
  EXPECT_THAT(ReadToEnd(second), ElementsAre("6", "10", "end"));
  EXPECT_THAT(ReadToEnd(late), ElementsAre("10", "end"));
  EXPECT_EQ(rig_.calls, 4);
}

TEST_P(Sharing, OneThatFallsBehindASharedJoinLosesOnlyItsOwnResults) {
  const SubscribeOptions tight{.on_slow = OnSlow::kDrop, .queue_bytes = 4000};
  Subscription stuck = rig_.Subscribe(kNeighbours, tight);
  Subscription reader = rig_.Subscribe(kNeighbours, tight);
  rig_.Publish(100, 101);
  for (int64_t n = 101; n <= 200; ++n) {
    rig_.Publish(n, n + 1);
    ASSERT_EQ(NextItem(reader), Cat(2 * (2 * n - 1)));
  }
  rig_.Close();
  EXPECT_THAT(ReadToEnd(reader), ElementsAre("end"));
  const std::vector<std::string> items = ReadToEnd(stuck);
  ASSERT_GT(items.size(), 2);
  EXPECT_EQ(items.front(), Cat("gap ", 100 - (items.size() - 2)));
  EXPECT_EQ(rig_.calls, 100);
}

TEST_P(Sharing, ThoseThatBlockEachHaveTheirOwnJoin) {
  Subscription a = rig_.Subscribe(kNeighbours, {.on_slow = OnSlow::kBlock});
  Subscription b = rig_.Subscribe(kNeighbours, {.on_slow = OnSlow::kBlock});
  rig_.Publish(0, 3);
  rig_.Close();
  EXPECT_THAT(ReadToEnd(a), ElementsAre("2", "6", "end"));
  EXPECT_THAT(ReadToEnd(b), ElementsAre("2", "6", "end"));
  EXPECT_EQ(rig_.calls, 4);
}

TEST_P(Sharing, OneThatBlocksDoesNotHoldUpAnother) {
  for (const char* sql : {"SELECT twice(n) AS n FROM s",
                          "SELECT max(twice(n)) AS n FROM s GROUP BY TUMBLE(1 STEPS)"}) {
    CountingNode rig(GetParam());
    const SubscribeOptions tight{.queue_bytes = 4000};
    const Subscription stuck = rig.Subscribe(sql, tight);
    Subscription reader = rig.Subscribe(sql, tight);
    // More results than a queue holds, but too few for `stuck` to hold up the producer.
    for (int64_t n = 100; n < 124; ++n) {
      rig.Publish(n, n + 1);
      ASSERT_OK(rig.publisher->Advance({.step = n - 99}));
      ASSERT_EQ(NextItem(reader), Cat(2 * n)) << sql;
    }
  }
}

TEST_P(Sharing, AnEventIsNotKeptAliveForASharerThatNeverWantsIt) {
  const auto rule = [&](int n) {
    return rig_.Subscribe(Cat("CREATE RULE r IF SELECT * FROM s WHERE n = ", n, " THEN FUNC plus"));
  };
  Subscription wants = rule(1);
  const Subscription never = rule(2);
  auto record = std::make_shared<Record>(Sample(1, 100'000));
  const std::weak_ptr<Record> watch = record;
  const Bytes bytes = record->bytes();
  ASSERT_OK(rig_.publisher->Publish(Buffer(std::move(record), bytes)));
  rig_.Close();
  EXPECT_THAT(ReadToEnd(wants), ElementsAre("1", "end"));
  EXPECT_TRUE(watch.expired());
}

// What each subscriber gets as they come, go and change their parameters at random.
std::vector<std::vector<std::string>> RandomResults(uint32_t seed, CountingNode& rig) {
  const std::vector<std::string> queries = {
      "SELECT twice(n) AS n FROM s",
      "SELECT twice(n) AS n FROM s WHERE key = $k",
      "SELECT n + $k AS n FROM s WHERE twice(key) > 0",
      "SELECT * FROM s WHERE twice(key) = 2 * $k",
      "SELECT noisy(n) AS n FROM s",
      "CREATE RULE r IF SELECT * FROM s WHERE key > 0 THEN FUNC plus($k)",
      "CREATE RULE r IF SELECT * FROM s THEN FUNC plus(1), FUNC plus(1)",
      "SELECT sum(twice(n)) AS n FROM s GROUP BY TUMBLE(4 STEPS)",
      "SELECT sum(n + $k) AS n FROM s",
      "SELECT count(*) AS n FROM s WHERE n > 5 AND key = 1",
      "CREATE VIEW v AS SELECT twice(n) AS n FROM s; SELECT count(*) AS n FROM v"};
  std::mt19937 random(seed);
  std::vector<std::optional<Subscription>> all;
  std::vector<bool> has_parameter;
  for (int64_t n = 0; n < 30;) {
    const uint32_t choice = random() % 10;
    const Parameters values = {{"k", static_cast<int64_t>(random() % 3)}};
    const size_t some = all.empty() ? 0 : random() % all.size();
    if (choice < 4 || all.empty()) {
      const std::string& sql = queries[random() % queries.size()];
      for (uint32_t copies = 1 + random() % 2; copies > 0; --copies) {
        has_parameter.push_back(sql.find('$') != std::string::npos);
        all.emplace_back(
            rig.Subscribe(sql, {.parameters = has_parameter.back() ? values : Parameters(),
                                .on_slow = random() % 4 == 0 ? OnSlow::kDrop : OnSlow::kBlock}));
      }
    } else if (choice == 4) {
      all[some].reset();
    } else if (choice < 7) {
      if (all[some] && has_parameter[some]) {
        EXPECT_OK(all[some]->SetParameters(values));
      }
    } else {
      rig.Publish(n, n + 1);
      ++n;
    }
  }
  rig.Close();
  std::vector<std::vector<std::string>> results;
  for (std::optional<Subscription>& each : all) {
    if (!each) continue;
    // When progress closes a group, and so where a Gap falls among the groups, is up to the clock.
    std::ranges::stable_partition(results.emplace_back(ReadToEnd(*each)),
                                  [](const std::string& item) { return item.starts_with("gap"); });
  }
  const NodeStats stats = Must(rig.node.Stats());
  for (const SubscriberStats& one : stats.subscribers) {
    results.push_back({Cat(one.text, " ", one.counters.events_in, " ", one.counters.events_out)});
  }
  return results;
}

TEST_P(Sharing, ChangesNoAnswerOrCount) {
  for (uint32_t seed = 1; seed <= 4; ++seed) {
    const ChannelOptions channel{.retain_key = seed % 2 == 0 ? "key" : ""};
    CountingNode shared(GetParam(), true, channel);
    CountingNode apart(GetParam(), false, channel);
    EXPECT_THAT(RandomResults(seed, shared), testing::ContainerEq(RandomResults(seed, apart)))
        << seed;
    EXPECT_LT(shared.calls, apart.calls) << seed;
  }
}

TEST(DeferredCounts, IncludeTheEventsThatWaitedForAWorkerWhenParametersChanged) {
  std::latch is_held(1);
  std::latch may_go(1);
  CountingNode rig(/*workers=*/1, /*shares=*/true, {.inline_limit = absl::ZeroDuration()});
  const auto hold = [&](std::span<const Function::Argument> /*arguments*/) {
    is_held.count_down();
    may_go.wait();
    return Function::Result(int64_t{0});
  };
  constexpr auto kInteger = Function::Type::kInteger;
  ASSERT_OK(rig.node.Register(Function{"hold", {kInteger}, kInteger, false, false, hold}));
  Publisher other = Samples(rig.node, "other");
  const Subscription holder = rig.Subscribe("SELECT hold(n) AS n FROM other");
  Subscription counted =
      rig.Subscribe("SELECT n + $k AS n FROM s WHERE n > 0", {.parameters = {{"k", int64_t{10}}}});

  PublishRange(other, 0, 1);
  is_held.wait();
  rig.Publish(0, 3);
  EXPECT_OK(counted.SetParameters({{"k", int64_t{20}}}));
  rig.Publish(3, 4);
  EXPECT_OK(counted.SetParameters({{"k", int64_t{30}}}));
  rig.Publish(4, 5);
  may_go.count_down();
  rig.Close();

  EXPECT_THAT(ReadToEnd(counted), ElementsAre("11", "12", "23", "34", "end"));
  const Counters counters = Must(rig.node.Stats()).subscribers.back().counters;
  EXPECT_EQ(counters.events_in, 5);
  EXPECT_EQ(counters.deferred, 5);
  EXPECT_EQ(counters.events_out, 4);
}

INSTANTIATE_TEST_SUITE_P(Workers, Sharing, testing::Values(0, 2));

}  // namespace
}  // namespace dquob
