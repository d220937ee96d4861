#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "dquob/record_builder.h"
#include "tests/introspect/rig.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using testing::ElementsAre;

constexpr absl::Duration kHorizon = absl::Seconds(30);

class WindowSize : public testing::Test {
 protected:
  WindowSize() {
    EXPECT_OK(rig_.Deploy("CREATE RULE j IF SELECT a.t FROM a JOIN b ON a._time = b._time"));
  }

  // One horizon, over which each stream's events are evenly spread.
  void Interval(int on_a, int on_b) {
    if (on_a > 0) rig_.Publish("a", on_a, now_ + 30.0 / on_a, now_ + 30);
    if (on_b > 0) rig_.Publish("b", on_b, now_ + 30.0 / on_b, now_ + 30);
    EndInterval();
  }

  void EndInterval() {
    now_ += 30;
    rig_.Pass(kHorizon);
  }

  bool IsEnabled(std::string_view name) {
    const std::vector<RuleStats> rules = rig_.Stats().rules;
    return std::ranges::find(rules, name, &RuleStats::name)->enabled;
  }

  HousekeepingRig rig_{{.window_horizon = kHorizon}};
  double now_ = 0;
};

TEST_F(WindowSize, Figure5Gives33And9AndHandsOver) {
  rig_.Publish("a", 11, 0, 10);
  rig_.Publish("b", 3, 0, 2);
  rig_.Pass(absl::Seconds(15));
  EXPECT_EQ(rig_.Size("a"), std::nullopt);
  EXPECT_FALSE(IsEnabled("sys.adapt"));

  rig_.Pass(absl::Seconds(15));
  EXPECT_EQ(rig_.Size("a"), 33);
  EXPECT_EQ(rig_.Size("b"), 9);
  EXPECT_TRUE(IsEnabled("sys.adapt"));
}

TEST_F(WindowSize, PredictsByExponentialAveraging) {
  Interval(100, 100);
  ASSERT_EQ(rig_.Size("a"), 102);
  Subscription adapt =
      Must(rig_.Subscribe("SELECT round(prediction, 2) AS p FROM sys.adapt WHERE channel = 'a'"));
  Interval(52, 100);
  Interval(52, 100);
  // 0.8 * 52 + 0.2 * 102, and then 0.8 * 52 + 0.2 * 62.
  EXPECT_THAT(TakeEvents(adapt), ElementsAre(testing::HasSubstr(":62"), testing::HasSubstr(":54")));
}

TEST_F(WindowSize, SmallChangesResizeNothing) {
  Interval(100, 100);
  for (const int events : {108, 95, 110, 94, 100}) {
    Interval(events, 100);
    EXPECT_EQ(rig_.Size("a"), 102) << events;
  }
}

TEST_F(WindowSize, GrowsAtOnceAndShrinksSlowlyToAFloor) {
  Interval(20, 20);
  Interval(400, 20);
  EXPECT_EQ(rig_.Size("a"), 400);
  Interval(2, 20);
  EXPECT_EQ(rig_.Size("a"), 300);
  Interval(2, 20);
  EXPECT_EQ(rig_.Size("a"), 225);
  for (int i = 0; i < 20; ++i) Interval(2, 20);
  EXPECT_EQ(rig_.Size("a"), 8);
  EXPECT_EQ(rig_.Window("a").held, 8);
}

TEST_F(WindowSize, ABurstGetsRoomForItselfAndNoMore) {
  Interval(20, 0);
  rig_.Publish("a", 300, now_ + 29, now_ + 29.001);
  EndInterval();
  EXPECT_EQ(rig_.Size("a"), 311);
}

TEST_F(WindowSize, SilenceChangesNothing) {
  Interval(100, 100);
  for (int i = 0; i < 5; ++i) Interval(0, 100);
  EXPECT_EQ(rig_.Size("a"), 102);
  Interval(100, 100);
  EXPECT_EQ(rig_.Size("a"), 102);
}

TEST_F(WindowSize, AStreamThatStartsLateIsSizedByItsOwnRate) {
  Interval(100, 0);
  EXPECT_EQ(rig_.Size("b"), std::nullopt);
  rig_.Publish("b", 31, now_ + 27, now_ + 30);
  Interval(100, 0);
  EXPECT_EQ(rig_.Size("b"), 310);
}

TEST_F(WindowSize, ASingleEventGetsTheFloor) {
  Interval(1, 0);
  EXPECT_EQ(rig_.Size("a"), 8);
}

TEST_F(WindowSize, EventsWithOneTimestampAllFit) {
  rig_.Publish("a", 50, 7, 7);
  EndInterval();
  EXPECT_EQ(rig_.Size("a"), 50);
}

TEST_F(WindowSize, AJoinDeployedLaterIsSizedToo) {
  Interval(100, 100);
  ASSERT_OK(rig_.Deploy("CREATE RULE k IF SELECT a.t FROM a [AUTO 1m], b WHERE a._time = b._time"));
  EXPECT_EQ(rig_.Size("a", "k"), std::nullopt);
  rig_.Publish("a", 100, now_, now_ + 30);
  rig_.Pass(absl::Hours(1));
  EXPECT_EQ(rig_.Size("a", "k"), 200);
}

TEST_F(WindowSize, AReplacedJoinIsSizedAfresh) {
  Interval(100, 100);
  const uint64_t id = rig_.Window("a").id;
  ASSERT_OK(rig_.Deploy("CREATE OR REPLACE RULE j IF SELECT a.t FROM a JOIN b ON a.t = b.t"));
  EXPECT_NE(rig_.Window("a").id, id);
  EXPECT_EQ(rig_.Size("a"), std::nullopt);
  rig_.Publish("a", 20, now_, now_ + 30);
  rig_.Pass(absl::Hours(1));
  EXPECT_EQ(rig_.Size("a"), 20);
  ASSERT_OK(rig_.Find("j").Remove());
  rig_.Pass(absl::Hours(1));
  EXPECT_THAT(rig_.Stats().windows, testing::IsEmpty());
  EXPECT_EQ(rig_.Stats().join_memory_bytes, 0);
}

TEST_F(WindowSize, EachOfManyJoinsIsSizedForItsOwnHorizon) {
  std::string rules;
  for (int i = 1; i <= 20; ++i) {
    rules += Cat("CREATE RULE r", i, " IF SELECT a.t FROM a [AUTO ", i, "m], b WHERE a.t = b.t;");
  }
  ASSERT_OK(rig_.Deploy(rules));
  rig_.Publish("a", 10, 0, 60);
  rig_.Pass(absl::Hours(1));
  for (int i = 1; i <= 20; ++i) EXPECT_EQ(rig_.Size("a", Cat("r", i)), 10 * i);
}

TEST(DefaultWindow, LosesNoMatchHoweverWrongItsSizeHasBecome) {
  for (const bool jumps : {false, true}) {
    HousekeepingRig rig;
    ASSERT_OK(rig.Deploy("CREATE RULE j IF SELECT a.t FROM a JOIN b ON a._time = b._time"));
    constexpr size_t kEvents = 200;
    constexpr size_t kLag = 50;
    std::vector<absl::Duration> times = {absl::ZeroDuration()};
    for (absl::Duration period = absl::Milliseconds(10); times.size() < kEvents;) {
      period *= jumps ? (times.size() == kEvents / 2 ? 100 : 1) : 1.02;
      times.push_back(times.back() + period);
    }
    for (size_t i = 0; i < kEvents + kLag; ++i) {
      if (i < kEvents) rig.Publish("a", times[i]);
      if (i >= kLag) rig.Publish("b", times[i - kLag]);
      if (i % 10 == 0) rig.Pass(absl::Seconds(1));
    }
    const WindowStats a = rig.Window("a");
    EXPECT_LT(a.size.value_or(kLag), kLag);
    EXPECT_EQ(a.matched, kEvents);
    EXPECT_EQ(a.evicted, 0);
  }
}

TEST(DefaultWindow, StaysFlatBehindAPublisherWhoseFilterRejectsEverything) {
  Node node = Must(Node::Create({.workers = 0}));
  const Schema schema = Must(Schema::FromText("table E { v: long; }"));
  Publisher a = Must(node.Advertise("a", schema, {.own_clock = true}));
  Publisher b = Must(node.Advertise("b", schema, {.own_clock = true}));
  const Subscription join =
      Must(node.Subscribe("SELECT a.v FROM a, b WHERE a._time = b._time AND b.v > 0"));
  const Record record = Must(RecordBuilder(schema).Finish());
  for (int64_t t = 0; t < 1000; ++t) {
    for (Publisher* input : {&a, &b}) ASSERT_OK(input->Publish(record, {.time_ns = t}));
  }
  const std::vector<WindowStats> windows = Must(node.Stats()).windows;
  EXPECT_EQ(windows[0].received, 1000);
  EXPECT_EQ(windows[1].received, 0);
  EXPECT_LE(windows[0].held, 65);
  EXPECT_EQ(windows[0].evicted, 0);
}

TEST_F(WindowSize, NewParametersKeepTheSizeAndTheSample) {
  Subscription join = Must(rig_.Subscribe(
      "SELECT a.t FROM a, b WHERE a._time = b._time AND a.t > $t", {.parameters = {{"t", "-1"}}}));
  const WindowStats before = rig_.Stats().windows.back();
  rig_.Publish("b", 50, 0, 14);
  ASSERT_OK(join.SetParameters({{"t", "-2"}}));
  rig_.Publish("b", 50, 15, 30);
  EndInterval();
  ASSERT_OK(join.SetParameters({{"t", "-3"}}));
  const WindowStats after = rig_.Window("b", before.rule_name);
  EXPECT_EQ(after.id, before.id);
  EXPECT_EQ(after.size, 100);
}

TEST_F(WindowSize, ResizingStopsWhileTheRulesAreDisabled) {
  ASSERT_OK(rig_.Find("sys.start_up").Disable());
  Interval(100, 100);
  EXPECT_EQ(rig_.Size("a"), std::nullopt);
  ASSERT_OK(rig_.Find("sys.start_up").Enable());
  Interval(100, 100);
  EXPECT_EQ(rig_.Size("a"), 102);

  ASSERT_OK(rig_.Find("sys.adapt").Disable());
  Interval(500, 100);
  EXPECT_EQ(rig_.Size("a"), 102);
  ASSERT_OK(rig_.Find("sys.adapt").Enable());
  Interval(500, 100);
  EXPECT_EQ(rig_.Size("a"), 500);
}

TEST_F(WindowSize, AReplacedRuleIsTheNewPolicy) {
  Interval(100, 100);
  ASSERT_OK(rig_.Deploy(R"(CREATE OR REPLACE RULE sys.adapt IF
      SELECT window_id, 3 * events AS size FROM sys.samples THEN FUNC resize_window)"));
  Interval(10, 20);
  EXPECT_EQ(rig_.Size("a"), 30);
  EXPECT_EQ(rig_.Size("b"), 60);
}

TEST_F(WindowSize, AStatedWindowIsLeftAlone) {
  ASSERT_OK(rig_.Deploy("CREATE RULE k IF SELECT a.t FROM a [ROWS 3], b [LATEST]"));
  Interval(100, 100);
  EXPECT_EQ(rig_.Size("a", "k"), 3);
  EXPECT_EQ(rig_.Size("b", "k"), 1);
}

}  // namespace
}  // namespace dquob
