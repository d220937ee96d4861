// When an aggregate emits, and what it says of its losses.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/status.h"
#include "channels/late_join.h"
#include "query/state/memory_budget.h"
#include "query/state/until.h"
#include "tests/join/rig.h"

namespace dquob {
namespace {

using Reason = Gap::Reason;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char* kSums = "SELECT k, sum(v) FROM A GROUP BY TUMBLE(10ns), k";

TEST(Aggregate, EmitsAWindowJustWhenProgressReachesItsEnd) {
  JoinRig rig(kSums);
  EXPECT_TRUE(rig.rule().inputs[0].needs_progress);
  rig.Push('A', {.t = 19, .v = 1});
  rig.Push('A', {.t = 25, .v = 2});
  rig.Advance('A', 19);
  EXPECT_THAT(rig.TakeRows(), IsEmpty());
  EXPECT_EQ(rig.progress(), (Progress{10, 1}));
  rig.Advance('A', 20);
  EXPECT_THAT(rig.TakeRows(), ElementsAre("0 1"));
  EXPECT_EQ(rig.last_event().envelope.time_ns, 10);
  EXPECT_EQ(rig.last_event().envelope.step, 1);
  EXPECT_EQ(rig.progress(), (Progress{20, 2}));
}

TEST(Aggregate, AnOpenWindowOfStepsHoldsBackProgressInTime) {
  JoinRig rig("SELECT count(*) FROM A GROUP BY TUMBLE(10 STEPS)");
  rig.Push('A', {.t = 100, .s = 11});
  rig.Push('A', {.t = 3, .s = 12, .late_time = true});
  rig.Advance('A', 500, 13);
  EXPECT_EQ(rig.progress(), (Progress{100, 10}));
  rig.Advance('A', 600, 20);
  EXPECT_THAT(rig.TakeRows(), ElementsAre("2"));
  EXPECT_EQ(rig.last_event().envelope.time_ns, 100);
  EXPECT_EQ(rig.progress(), (Progress{600, 20}));
}

TEST(Aggregate, WindowStartIsTheDeclaredClockOfTheResults) {
  const auto output = [](const char* window) {
    return JoinRig(Cat("SELECT window_end, window_start AS w FROM A GROUP BY ", window))
        .rule()
        .output;
  };
  EXPECT_EQ(output("TUMBLE(1s)").time_field, "w");
  EXPECT_EQ(output("TUMBLE(1s)").step_field, "");
  EXPECT_EQ(output("TUMBLE(1 STEPS)").step_field, "w");
}

TEST(Aggregate, LateRowsAreDroppedAndReportedTogether) {
  JoinRig rig(kSums);
  rig.Push('A', {.t = 5, .v = 1, .late_step = true});
  for (int i = 0; i < 100; ++i) rig.Push('A', {.t = 4, .v = 7, .late_time = true});
  EXPECT_EQ(rig.Lost(Reason::kLate), 1);
  rig.Tick(1);
  EXPECT_EQ(rig.Lost(Reason::kLate, "late"), 100);
  EXPECT_EQ(rig.gaps().size(), 2);
  rig.Close('A');
  EXPECT_THAT(rig.TakeRows(), ElementsAre("0 1"));
}

TEST(Aggregate, TheAdviceForLateRowsNamesTheClock) {
  JoinRig rig("SELECT count(*) FROM A GROUP BY TUMBLE(2 STEPS)");
  rig.Push('A', {.late_step = true});
  EXPECT_EQ(rig.Lost(Reason::kLate, "step_lateness"), 1);
}

TEST(Aggregate, WithNoWindowNothingIsLate) {
  JoinRig rig("SELECT count(*) FROM A");
  rig.Advance('A', 50, 50);
  rig.Push('A', {.late_time = true, .late_step = true});
  rig.Close('A');
  EXPECT_THAT(rig.TakeRows(), ElementsAre("1"));
  EXPECT_THAT(rig.gaps(), IsEmpty());
}

TEST(Aggregate, FirstAndLastOfSeveralProducersGoByTime) {
  JoinRig rig("SELECT first(v), last(v) FROM A");
  const auto push = [&](uint64_t epoch, uint64_t sequence, int64_t t) {
    Event event = EventOf({.t = t, .v = -t});
    event.envelope.producer = {"sensor", epoch};
    event.envelope.sequence = sequence;
    rig.Deliver('A', event);
  };
  push(2, 0, 30);
  push(1, 8, 10);
  push(1, 9, 20);
  rig.Close('A');
  EXPECT_THAT(rig.TakeRows(), ElementsAre("-10 -30"));
}

TEST(Aggregate, AGroupThatMissedARowNeverAppears) {
  const auto budget = std::make_shared<MemoryBudget>(4096);
  JoinRig rig(kSums, {.memory = budget});
  {
    MemoryAccount other(budget);
    rig.Push('A', {.t = 1, .k = 1, .v = 1});
    other.Take(4096);
    rig.Push('A', {.t = 1, .k = 2, .v = 1});
    rig.Push('A', {.t = 11, .k = 1, .v = 1});
  }
  for (const int64_t t : {2, 12, 22}) {
    for (const int64_t k : {1, 2}) rig.Push('A', {.t = t, .k = k, .v = 1});
  }
  rig.Close('A');
  EXPECT_THAT(rig.TakeRows(), ElementsAre("1 2", "1 1", "2 1"));
  EXPECT_EQ(rig.Lost(Reason::kEvicted, "memory"), 5);
  EXPECT_EQ(rig.gaps().front().until, (Progress{0, kNoBound}));
  EXPECT_EQ(rig.gaps().back().until, (Progress{10, kNoBound}));
}

TEST(Aggregate, AGroupThatOutgrowsTheBudgetIsDroppedWhole) {
  JoinRig rig("SELECT k, length(max(repeat('x', v))) FROM A GROUP BY k",
              {.memory = std::make_shared<MemoryBudget>(4096)});
  rig.Push('A', {.k = 2, .v = 3});
  for (const int64_t v : {1, 5000, 2}) rig.Push('A', {.k = 1, .v = v});
  rig.Close('A');
  EXPECT_THAT(rig.TakeRows(), ElementsAre("2 3"));
  EXPECT_EQ(rig.Lost(Reason::kEvicted, "memory"), 3);
  EXPECT_EQ(rig.gaps().back().until, kForEver);
}

TEST(Aggregate, ClosedWindowsGiveTheirMemoryBack) {
  JoinRig rig(kSums, {.memory = std::make_shared<MemoryBudget>(8192)});
  for (int64_t t = 0; t < 1000; ++t) {
    rig.Push('A', {.t = t, .k = t});
    rig.Advance('A', t + 1);
  }
  EXPECT_EQ(rig.TakeRows().size(), 1000);
  EXPECT_THAT(rig.gaps(), IsEmpty());
}

TEST(Aggregate, AnEndThatIsRepeatedAfterAChangeOfParametersAddsNothing) {
  JoinRig rig("SELECT count(*) FROM A WHERE v > $v", {.parameters = {{"v", int64_t{0}}}});
  rig.Close('A');
  rig.SetParameters({{"v", int64_t{1}}});
  rig.Close('A');
  EXPECT_THAT(rig.TakeRows(), ElementsAre("0"));
}

TEST(Aggregate, ChangedWindowsGiveNoPartialResult) {
  JoinRig rig("SELECT window_start, count(*) FROM A GROUP BY TUMBLE($n STEPS)",
              {.parameters = {{"n", int64_t{4}}}});
  rig.Push('A', {.s = 5});
  rig.Advance('A', 0, 5);
  rig.SetParameters({{"n", int64_t{10}}});
  rig.Push('A', {.s = 9});
  rig.Push('A', {.s = 10});
  rig.Close('A');
  EXPECT_THAT(rig.TakeRows(), ElementsAre("10 1"));
  EXPECT_EQ(rig.Lost(Reason::kEvicted, "parameter"), 2);
  for (const Gap& gap : rig.gaps()) EXPECT_EQ(gap.until, (Progress{kNoBound, 0}));
}

TEST(Aggregate, AbandonedGroupsAreAGap) {
  JoinRig rig(kSums);
  for (const int64_t k : {1, 2, 1}) rig.Push('A', {.k = k});
  rig.Abandon();
  EXPECT_THAT(rig.TakeRows(), IsEmpty());
  EXPECT_EQ(rig.Lost(Reason::kEvicted, "replaced"), 2);
}

TEST(Aggregate, AbandonedGroupsAreMissedUntilTheirLastWindowCloses) {
  JoinRig rig(kSums);
  for (const int64_t t : {25, 3}) rig.Push('A', {.t = t});
  rig.Abandon();
  ASSERT_EQ(rig.gaps().size(), 1);
  EXPECT_EQ(rig.gaps()[0].until, (Progress{20, kNoBound}));
}

TEST(Aggregate, AGapOfItsInputIsGivenTheClocksOfTheResults) {
  const auto passed_on = [](const char* group, Progress until) {
    JoinRig rig(Cat("SELECT count(*) FROM A GROUP BY ", group));
    rig.Deliver('A', Gap{.reason = Reason::kEvicted, .until = until});
    return rig.gaps().at(0).until;
  };
  EXPECT_EQ(passed_on("HOP(10ns, 4ns)", {27, 3}), (Progress{24, kNoBound}));
  EXPECT_EQ(passed_on("TUMBLE(2 STEPS)", {27, 3}), (Progress{kNoBound, 2}));
  EXPECT_EQ(passed_on("TUMBLE(2 STEPS)", {27, kNoBound}), kForEver);
  EXPECT_EQ(passed_on("k", {27, 3}), kForEver);
}

TEST(Aggregate, AWindowThatIsLeftOutIsNoLoss) {
  const auto budget = std::make_shared<MemoryBudget>(0);
  for (const auto& memory : {budget, std::shared_ptr<MemoryBudget>()}) {
    JoinRig rig(kSums, {.memory = memory});
    rig.Deliver('A', LateJoin({23, 700}));
    EXPECT_EQ(rig.left_out(), (Progress{20, 2}));
    rig.Push('A', {.t = 29});
    rig.Abandon();
    EXPECT_THAT(rig.gaps(), IsEmpty());
  }
}

TEST(Aggregate, TimeDoesNotAdvanceWhileAPartialWindowOfStepsIsOpen) {
  JoinRig rig("SELECT count(*) FROM A GROUP BY TUMBLE(10 STEPS)");
  rig.Deliver('A', LateJoin({100, 12}));
  EXPECT_EQ(rig.left_out(), (Progress{100, 10}));
  rig.Advance('A', 200, 13);
  EXPECT_EQ(rig.progress(), (Progress{.step = 10}));
  rig.Push('A', {.t = 250, .s = 19});
  rig.Advance('A', 300, 20);
  EXPECT_EQ(rig.left_out(), (Progress{250, 10}));
  EXPECT_EQ(rig.progress(), (Progress{300, 20}));
  EXPECT_THAT(rig.TakeRows(), IsEmpty());
}

TEST(Aggregate, AMarkMeansNothingWithoutTheClockOfAWindow) {
  for (const char* group : {"k", "TUMBLE(10 STEPS)"}) {
    JoinRig rig(Cat("SELECT count(*) FROM A GROUP BY ", group));
    rig.Deliver('A', LateJoin({.time_ns = 5}));
    rig.Push('A', {});
    rig.Close('A');
    EXPECT_THAT(rig.TakeRows(), ElementsAre("1"));
    EXPECT_EQ(rig.left_out(), Progress());
    EXPECT_THAT(rig.gaps(), IsEmpty());
  }
}

TEST(Aggregate, AMarkAppliesToWindowsThatAParameterChanges) {
  JoinRig rig("SELECT window_start FROM A GROUP BY TUMBLE($n STEPS)",
              {.parameters = {{"n", int64_t{2}}}});
  rig.Deliver('A', LateJoin({.step = 11}));
  rig.SetParameters({{"n", int64_t{10}}});
  for (const int64_t s : {12, 20}) rig.Push('A', {.s = s});
  rig.Close('A');
  EXPECT_THAT(rig.TakeRows(), ElementsAre("20"));
  EXPECT_THAT(rig.gaps(), IsEmpty());
}

TEST(Aggregate, AFailedInputGivesNoPartialResult) {
  JoinRig rig(kSums);
  rig.Push('A', {});
  rig.Deliver('A', Gap{.reason = Reason::kMalformed, .count = 3});
  rig.Close('A', absl::DataLossError("torn"));
  EXPECT_THAT(rig.TakeRows(), IsEmpty());
  EXPECT_EQ(rig.Lost(Reason::kMalformed), 3);
  EXPECT_EQ(rig.Lost(Reason::kEvicted, "failed"), 1);
  EXPECT_EQ(rig.end(), absl::DataLossError("torn"));
}

}  // namespace
}  // namespace dquob
