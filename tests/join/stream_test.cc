// When a join gives its results, and what it says besides.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <cstdint>
#include <limits>
#include <utility>

#include "tests/join/rig.h"

namespace dquob {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char* kBand = "SELECT a.t, b.t FROM A a JOIN B b ON abs(a.t - b.t) <= 2";
constexpr const char* kLeft = "SELECT a.t, b.t FROM A a LEFT JOIN B b ON abs(a.t - b.t) <= 2";
constexpr const char* kAsOf = "SELECT a.t, b.t FROM A a ASOF LEFT JOIN B b ON a.t >= b.t";

TEST(JoinStream, AMatchComesAtOnceAndAnUnmatchedRowOnceProgressProvesIt) {
  JoinRig rig(kLeft);
  rig.Push('A', {.t = 10});
  rig.Push('A', {.t = 20});
  rig.Push('B', {.t = 11});
  EXPECT_THAT(rig.TakeRows(), ElementsAre("10 11"));
  rig.Advance('B', 22);
  EXPECT_THAT(rig.TakeRows(), IsEmpty());
  rig.Advance('B', 23);
  EXPECT_THAT(rig.TakeRows(), ElementsAre("20 null"));
  EXPECT_EQ(rig.figures(0).matched, 1);
  EXPECT_EQ(rig.figures(0).unmatched, 1);
}

TEST(JoinStream, ResultsKeepTheFirstEnvelopeAndProgressWaitsForHeldRows) {
  JoinRig rig(kBand);
  rig.Push('A', {.t = 10, .s = 4});
  rig.Advance('A', 50, 9);
  EXPECT_EQ(rig.progress(), (Progress{10, 4}));
  rig.Push('B', {.t = 12, .s = 77});
  EXPECT_EQ(rig.last_event().envelope.time_ns, 10);
  EXPECT_EQ(rig.last_event().envelope.step, 4);
  rig.Advance('B', 13);
  EXPECT_EQ(rig.progress(), (Progress{50, 9}));
}

TEST(JoinStream, AForwardedRecordKeepsItsBytesAndEnvelope) {
  JoinRig rig("SELECT b.* FROM A a, B b WHERE a.k = b.k");
  const Event event = EventOf({.t = 7});
  rig.Push('A', {.t = 1});
  rig.Deliver('B', event);
  EXPECT_EQ(rig.last_event().record.bytes().data(), event.record.bytes().data());
  EXPECT_EQ(rig.last_event().envelope.time_ns, 7);
}

TEST(JoinStream, TheEndOfOneSideReleasesWhatWaitsForIt) {
  JoinRig rig("SELECT a.t, b.t FROM A a LEFT JOIN B b ON a.k = b.k");
  rig.Push('A', {.t = 1, .k = 1});
  rig.Push('B', {.t = 2, .k = 2});
  rig.Close('B');
  EXPECT_THAT(rig.TakeRows(), ElementsAre("1 null"));
  rig.SetParameters({});
  rig.Close('B');
  rig.Push('A', {.t = 3, .k = 2});
  EXPECT_THAT(rig.TakeRows(), ElementsAre("3 2"));
  EXPECT_EQ(rig.figures(0).held, 0);
  EXPECT_FALSE(rig.end());
  rig.Close('A');
  EXPECT_EQ(rig.end(), absl::OkStatus());
}

TEST(JoinStream, AFailedInputEndsTheJoinAndProvesNothing) {
  JoinRig rig(kLeft);
  rig.Push('A', {.t = 1});
  rig.Deliver('B', Gap{.reason = Gap::Reason::kProducerLost, .count = 3});
  rig.Close('B', absl::UnavailableError("gone"));
  rig.Close('A');
  EXPECT_THAT(rig.TakeRows(), IsEmpty());
  EXPECT_EQ(rig.Lost(Gap::Reason::kProducerLost), 3);
  EXPECT_EQ(rig.end(), absl::UnavailableError("gone"));
}

TEST(JoinStream, AStandingRequestDelaysNothing) {
  JoinRig rig("SELECT a.t, r.t FROM B [LATEST] r, A a");
  rig.Push('B', {.t = 1});
  rig.Push('A', {.t = 90});
  rig.Advance('A', 100);
  EXPECT_THAT(rig.TakeRows(), ElementsAre("90 1"));
  EXPECT_EQ(rig.progress().time_ns, 100);
  EXPECT_EQ(rig.figures(1).held, 0);
  rig.Close('A');
  EXPECT_EQ(rig.end(), absl::OkStatus());
}

TEST(JoinStream, LateEventsAreDroppedAndCountedInFewGaps) {
  JoinRig rig(kBand);
  rig.Push('B', {.t = 1});
  for (int i = 0; i < 100; ++i) rig.Push('A', {.t = 1, .late_time = true});
  EXPECT_THAT(rig.TakeRows(), IsEmpty());
  rig.Tick(0);
  EXPECT_EQ(rig.gaps().size(), 2);
  EXPECT_EQ(rig.Lost(Gap::Reason::kLate), 100);
  EXPECT_EQ(rig.figures(0).late, 100);
}

TEST(JoinStream, TheAdviceForLateEventsNamesTheClock) {
  JoinRig rig("SELECT a.t FROM A a, B b WHERE a._step = b._step");
  rig.Push('A', {.late_step = true});
  EXPECT_EQ(rig.Lost(Gap::Reason::kLate, "step_lateness"), 1);
}

TEST(JoinStream, ASelfJoinReportsEachLossOnce) {
  JoinRig rig(
      "SELECT x.t FROM A x, A y, B b WHERE x.t = y.t AND y.t = b.t AND x.v < 2 AND y.v > 0");
  // For x alone, both, both again and y alone.
  for (const auto& [t, v] : {std::pair(1, 0), {2, 1}, {2, 1}, {3, 2}}) {
    rig.Push('A', {.t = t, .v = v, .late_time = true});
  }
  rig.Push('B', {.t = 2, .late_time = true});
  for (const char channel : {'A', 'A', 'B'}) {
    rig.Deliver(channel, Gap{.reason = Gap::Reason::kProducerLost, .count = 10});
  }
  rig.Tick(0);
  EXPECT_EQ(rig.Lost(Gap::Reason::kLate), 5);
  EXPECT_EQ(rig.Lost(Gap::Reason::kProducerLost), 30);
  EXPECT_EQ(rig.figures(0).late, 3);
  EXPECT_EQ(rig.figures(1).late, 3);
}

TEST(JoinStream, LatenessByAClockThatItDoesNotUseIsPassedOn) {
  JoinRig rig(kBand);
  rig.Push('B', {.t = 1});
  rig.Push('A', {.t = 1, .late_step = true});
  EXPECT_THAT(rig.TakeRows(), ElementsAre("1 1"));
  EXPECT_TRUE(rig.last_event().envelope.late_step);
  EXPECT_THAT(rig.gaps(), IsEmpty());
}

TEST(JoinStream, AsOfWaitsUntilNoBetterRowCanCome) {
  JoinRig rig(kAsOf);
  rig.Push('B', {.t = 5});
  rig.Push('A', {.t = 10});
  rig.Advance('B', 10);
  rig.Tick(0);
  rig.Tick(1'000'000);
  EXPECT_THAT(rig.TakeRows(), IsEmpty());
  rig.Push('B', {.t = 10});
  rig.Advance('B', 11);
  EXPECT_THAT(rig.TakeRows(), ElementsAre("10 10"));
}

TEST(JoinStream, NearestWaitsNoLongerThanItsBestRowRequires) {
  JoinRig rig("SELECT a.t, b.t FROM A a NEAREST JOIN B b WITHIN 1000ns");
  rig.Push('B', {.t = 90});
  rig.Push('A', {.t = 100});
  rig.Advance('B', 104);
  EXPECT_THAT(rig.TakeRows(), IsEmpty());
  rig.Push('B', {.t = 105});
  rig.Advance('B', 105);
  EXPECT_THAT(rig.TakeRows(), ElementsAre("100 105"));
}

TEST(JoinStream, ASilentKeyDoesNotHoldUpAForwardAsOf) {
  JoinRig rig("SELECT a.t, b.t FROM A a ASOF JOIN B b ON a.k = b.k AND a.t <= b.t");
  rig.Push('A', {.t = 1, .k = 1});
  rig.Push('A', {.t = 2, .k = 2});
  rig.Advance('B', 5);
  rig.Push('B', {.t = 9, .k = 2});
  rig.Advance('B', 9);
  EXPECT_THAT(rig.TakeRows(), ElementsAre("2 9"));
}

TEST(JoinStream, MaxWaitGivesUpOnAnIdleSideAndCountsWhatThenComes) {
  JoinRig rig(kAsOf, {.max_wait = std::chrono::seconds(1)});
  rig.Push('B', {.t = 5});
  rig.Push('A', {.t = 10});
  rig.Tick(0);
  rig.Push('A', {.t = 20});
  rig.HeardIdle('B', 999);
  rig.Tick(999);
  EXPECT_THAT(rig.TakeRows(), IsEmpty());
  rig.Tick(1000);
  EXPECT_THAT(rig.TakeRows(), ElementsAre("10 5"));
  EXPECT_THAT(rig.gaps(), IsEmpty());

  rig.Push('B', {.t = 8});
  EXPECT_EQ(rig.Lost(Gap::Reason::kLate, "max_wait"), 1);
  rig.Close('B');
  EXPECT_THAT(rig.TakeRows(), ElementsAre("20 8"));
}

TEST(JoinStream, GivingUpOnAMatchThatAnyLaterRowWouldBeIsAGap) {
  JoinRig rig("SELECT a.t, b.t FROM A a ASOF JOIN B b ON a._time <= b._time",
              {.max_wait = std::chrono::seconds(1)});
  rig.Push('A', {.t = 10});
  rig.Tick(0);
  rig.HeardIdle('B', 1000);
  rig.Tick(1000);
  rig.Push('B', {.t = 500});
  rig.Close('A');
  rig.Close('B');
  EXPECT_THAT(rig.TakeRows(), IsEmpty());
  EXPECT_EQ(rig.Lost(Gap::Reason::kLate, "max_wait"), 1);
}

TEST(JoinStream, MaxWaitLeavesAloneASideThatIsCatchingUp) {
  JoinRig rig(kAsOf, {.max_wait = std::chrono::seconds(1)});
  rig.Push('A', {.t = 100});
  for (int64_t i = 0; i < 50; ++i) {
    rig.Advance('B', i);
    rig.HeardIdle('B', 500 * i);
    rig.Tick(500 * i);
  }
  EXPECT_THAT(rig.TakeRows(), IsEmpty());
}

TEST(JoinStream, MaxWaitWaitsForASideThatHasNotSaidItIsIdle) {
  JoinRig rig(kAsOf, {.max_wait = std::chrono::seconds(1)});
  rig.Push('B', {.t = 5});
  rig.HeardIdle('B', 99);
  rig.Push('A', {.t = 10});
  rig.Tick(100);
  rig.HeardIdle('A', 60'000);
  rig.Tick(60'000);
  EXPECT_THAT(rig.TakeRows(), IsEmpty());
  rig.HeardIdle('B', 100);
  rig.SetParameters({});
  rig.Tick(60'001);
  EXPECT_THAT(rig.TakeRows(), ElementsAre("10 5"));
}

TEST(JoinStream, WordOfIdlenessServesOnlyTheRowsThatWereWaitingThen) {
  JoinRig rig("SELECT a.id FROM A a NEAREST LEFT JOIN B b WITHIN 5ns",
              {.max_wait = std::chrono::seconds(1)});
  rig.Push('A', {.id = 1, .t = 10});
  rig.HeardIdle('B', 0);
  rig.Tick(0);
  rig.Push('A', {.id = 2, .t = 10});
  rig.Push('A', {.id = 3, .t = 9});
  rig.Tick(50);
  rig.SetParameters({});
  rig.Tick(5000);
  EXPECT_THAT(rig.TakeRows(), ElementsAre("1"));
  rig.HeardIdle('B', 50);
  rig.Tick(5050);
  EXPECT_THAT(rig.TakeRows(), ElementsAre("3", "2"));
}

TEST(JoinStream, WordOfIdlenessThatLagsDelaysEachRowByAsMuch) {
  JoinRig rig(kAsOf, {.max_wait = std::chrono::seconds(1)});
  for (int64_t i = 0; i < 100; ++i) {
    rig.Push('A', {.t = i});
    rig.HeardIdle('B', 100 * i - 3000);
    rig.Tick(100 * i);
    EXPECT_EQ(rig.TakeRows().size(), i < 30 ? 0 : 1) << i;
  }
}

TEST(JoinStream, ALongFreezeEndsNoWaitEarly) {
  JoinRig rig(kAsOf, {.max_wait = std::chrono::milliseconds(1)});
  for (int64_t i = 0; i < 3000; ++i) {
    rig.Push('A', {.t = i});
    rig.Tick(i);
  }
  size_t given = 0;
  for (int64_t i = 0; i < 3000; ++i) {
    rig.HeardIdle('B', i);
    rig.Tick(4000 + i);
    given += rig.TakeRows().size();
    ASSERT_LE(given, i + 1);
  }
  EXPECT_EQ(given, 3000);
}

TEST(JoinStream, WordOfIdlenessReachesAJoinWithinAUnionAndActions) {
  JoinRig rig(
      "CREATE RULE r IF SELECT t AS x, t AS y FROM C UNION ALL "
      "SELECT a.t AS x, b.t AS y FROM A a ASOF JOIN B b ON a.t >= b.t THEN ENABLE RULE r",
      {.max_wait = std::chrono::seconds(1)});
  rig.Push('B', {.t = 5});
  rig.Push('A', {.t = 10});
  rig.Tick(0);
  for (const char channel : {'A', 'C'}) rig.HeardIdle(channel, 1000);
  rig.Tick(1000);
  EXPECT_THAT(rig.TakeRows(), IsEmpty());
  rig.HeardIdle('B', 1000);
  rig.Tick(1001);
  EXPECT_THAT(rig.TakeRows(), ElementsAre("10 5"));
}

TEST(JoinStream, WindowsSurviveAChangeOfParameters) {
  JoinRig rig("SELECT a.t, b.t FROM A a LEFT JOIN B b ON a.k + $shift = b.k AND b.t <= a.t + $d",
              {.parameters = {{"shift", int64_t{0}}, {"d", int64_t{1}}}});
  rig.Push('A', {.t = 1, .k = 1});
  rig.Push('A', {.t = 2, .k = 7});
  rig.Push('B', {.t = 0, .k = 7});
  rig.SetParameters({{"shift", int64_t{1}}, {"d", int64_t{10}}});
  rig.Push('B', {.t = 9, .k = 2});
  rig.Close('B');
  EXPECT_THAT(rig.TakeRows(), ElementsAre("2 0", "1 9"));
  EXPECT_EQ(rig.figures(0).received, 2);
}

TEST(JoinStream, TheEndsOfTimeDoNotOverflow) {
  constexpr int64_t kMax = std::numeric_limits<int64_t>::max();
  JoinRig rig("SELECT a.id, b.id FROM A a NEAREST LEFT JOIN B b WITHIN 100d");
  rig.Push('A', {.id = 1, .t = -kMax});
  rig.Push('A', {.id = 2, .t = kMax});
  rig.Push('B', {.id = 3, .t = kMax - 1});
  rig.Advance('B', kMax - 1);
  rig.Close('B');
  EXPECT_THAT(rig.TakeRows(), ElementsAre("1 null", "2 3"));
}

}  // namespace
}  // namespace dquob
