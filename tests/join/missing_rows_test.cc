// What a join says of the rows that it never saw, or has lost.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "channels/late_join.h"
#include "query/state/until.h"
#include "tests/join/rig.h"

namespace dquob {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char* kBand = "SELECT a.t FROM A a JOIN B b ON b.t BETWEEN a.t - 3 AND a.t + 5";
constexpr const char* kAsOf = "SELECT a.t FROM A a ASOF LEFT JOIN B b ON a.k = b.k AND a.t >= b.t";

constexpr Progress UntilTime(int64_t time_ns) { return {time_ns, kNoBound}; }

std::vector<std::optional<Progress>> Untils(const JoinRig& rig) {
  std::vector<std::optional<Progress>> untils;
  for (const Gap& gap : rig.gaps()) untils.push_back(gap.until);
  return untils;
}

TEST(JoinLostRows, OnlyTheInputsOfAJoinKeepRows) {
  const JoinRig rig("SELECT t FROM C UNION ALL SELECT a.t FROM A a, B [LATEST] b");
  std::vector<bool> keeps;
  for (const CompiledInput& input : rig.rule().inputs) keeps.push_back(input.keeps_rows);
  EXPECT_THAT(keeps, ElementsAre(false, true, true));
}

TEST(JoinLostRows, AReplacedRuleReportsTheRowsOfEveryInput) {
  JoinRig rig(kBand);
  rig.Push('A', {.t = 9});
  rig.Push('A', {.t = 1});
  rig.Push('B', {.t = 20});
  rig.Abandon();
  EXPECT_EQ(rig.Lost(Gap::Reason::kEvicted, "rows of A"), 2);
  EXPECT_EQ(rig.Lost(Gap::Reason::kEvicted, "rows of B"), 1);
  EXPECT_THAT(Untils(rig), ElementsAre(UntilTime(14), UntilTime(23)));
  EXPECT_EQ(rig.figures(0).evicted, 0);
  EXPECT_THAT(rig.gaps()[0].ToString(),
              testing::StartsWith("2 rows given up: the rule was replaced"));
}

TEST(JoinLostRows, RowsThatCanNoLongerMatchAreNoLoss) {
  JoinRig rig(kBand);
  for (const char channel : {'A', 'B'}) rig.Push(channel, {.t = 1});
  for (const char channel : {'A', 'B'}) rig.Advance(channel, 7);
  rig.Abandon();
  EXPECT_THAT(rig.gaps(), IsEmpty());
}

TEST(JoinLostRows, ARowWithNoBoundIsMissedForEver) {
  for (const auto& [sql, channel] : {std::pair(kAsOf, 'B'),
                                     {"SELECT a.t FROM A a, B b WHERE a.k = b.k", 'A'},
                                     {"SELECT a.t FROM A a ASOF JOIN B b ON a.t <= b.t", 'A'}}) {
    JoinRig rig(sql);
    rig.Push(channel, {.t = 1});
    rig.Abandon();
    EXPECT_THAT(Untils(rig), ElementsAre(kForEver)) << sql;
  }
}

TEST(JoinLostRows, AnInputThatHasEndedBringsNoMoreMatches) {
  JoinRig rig("SELECT a.t FROM A a, B b, C c WHERE a.s = b.s AND a.k = c.k");
  rig.Push('C', {});
  rig.Close('C');
  rig.Push('A', {.s = 4});
  rig.Abandon();
  EXPECT_THAT(Untils(rig), ElementsAre(Progress{kNoBound, 4}, kForEver));
}

TEST(JoinLostRows, AnEvictedLookupIsMissedUntilTheNextOfItsKey) {
  JoinRig rig(kAsOf, {.window_horizon = Nanos(10)});
  rig.gauge(1).SetSize(8);
  rig.Advance('A', 0);
  rig.Push('B', {.t = 10, .k = 1});
  rig.Advance('B', 10);
  for (int64_t k = 1; k <= 9; ++k) rig.Push('B', {.t = 20, .k = k});
  rig.Tick(0);
  EXPECT_THAT(Untils(rig), ElementsAre(UntilTime(19), kForEver));
}

TEST(JoinLostRows, AGapOfAnInputIsGivenTheClocksOfTheResults) {
  const auto passed_on = [](const char* sql, char channel, std::optional<Progress> until) {
    JoinRig rig(sql);
    rig.Deliver(channel, Gap{.reason = Gap::Reason::kEvicted, .until = until});
    return Untils(rig);
  };
  EXPECT_THAT(passed_on(kBand, 'B', std::nullopt), ElementsAre(std::nullopt));
  EXPECT_THAT(passed_on(kBand, 'B', Progress{10, 2}), ElementsAre(UntilTime(13)));
  EXPECT_THAT(passed_on(kBand, 'B', Progress{kNoBound, 2}), ElementsAre(kForEver));
  EXPECT_THAT(passed_on(kAsOf, 'A', Progress{10, 2}), ElementsAre(UntilTime(10)));
  EXPECT_THAT(passed_on(kAsOf, 'B', Progress{10, 2}), ElementsAre(kForEver));
  EXPECT_THAT(passed_on("SELECT x.t FROM A x, A y WHERE x.t = y.t + 7", 'A', Progress{10, 2}),
              ElementsAre(UntilTime(17)));
}

TEST(JoinLateStart, OnlyABandCarriesTheMarkOfAnotherInput) {
  JoinRig rig(kAsOf);
  rig.Deliver('B', LateJoin({500, 50}));
  EXPECT_EQ(rig.left_out(), Progress());
  rig.Deliver('A', LateJoin({10, 1}));
  EXPECT_EQ(rig.left_out(), (Progress{10, 1}));
  EXPECT_THAT(rig.gaps(), IsEmpty());
}

TEST(JoinLateStart, TheRowsWithinABandOfTimeGiveTheMarkItsStep) {
  JoinRig rig(kBand);
  rig.Push('A', {.t = 11, .s = 4});
  rig.Deliver('B', LateJoin({10, 900}));
  EXPECT_EQ(rig.left_out(), (Progress{13, 4}));
  rig.Push('A', {.t = 13, .s = 5});
  rig.Push('A', {.t = 14, .s = 6});
  rig.Advance('A', 14, 6);
  EXPECT_EQ(rig.left_out(), (Progress{13, 5}));
  EXPECT_EQ(rig.progress(), (Progress{.time_ns = 11}));
  rig.Advance('B', 19);
  EXPECT_EQ(rig.progress(), (Progress{14, 6}));
}

TEST(JoinLateStart, AParameterThatWidensTheBandWidensTheMark) {
  JoinRig rig("SELECT x.t FROM A x, A y WHERE y.t BETWEEN x.t - $d AND x.t",
              {.parameters = {{"d", int64_t{2}}}});
  rig.Deliver('A', LateJoin({10, 1}));
  EXPECT_EQ(rig.left_out(), (Progress{12, 1}));
  rig.SetParameters({{"d", int64_t{9}}});
  rig.Advance('A', 11);
  EXPECT_EQ(rig.left_out(), (Progress{19, 1}));
}

}  // namespace
}  // namespace dquob
