// SEMI, ANTI, RIGHT and FULL joins, and bounds from columns: their plans, and when results come.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "query/expr/event_budget.h"
#include "tests/join/rig.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr char kNear[] = " ON a.k = b.k AND abs(a.t - b.t) <= 5";

CompiledRule RuleFrom(const std::string& from, bool optimise = true) {
  absl::StatusOr<CompiledRule> rule =
      CompileOverSamples("SELECT a.id FROM " + from, {.optimise = optimise});
  EXPECT_OK(rule);
  return rule.ok() ? *std::move(rule) : CompiledRule();
}

// What each source is asked to test.
std::vector<std::string> Conditions(const std::string& from) {
  std::vector<std::string> conditions;
  for (const CompiledInput& input : RuleFrom(from).inputs)
    conditions.push_back(input.need.condition);
  return conditions;
}

TEST(SemiJoin, GivesARowAtItsFirstMatchAndLetsGoOfIt) {
  JoinRig rig(Cat("SELECT a.id FROM A a SEMI JOIN B b", kNear));
  rig.Push('A', {.id = 1, .t = 10});
  rig.Push('A', {.id = 2, .t = 11});
  rig.Push('B', {.t = 12});
  EXPECT_THAT(rig.TakeRows(), ElementsAre("1", "2"));
  rig.Push('B', {.t = 13});
  rig.Push('A', {.id = 3, .t = 14});
  EXPECT_THAT(rig.TakeRows(), ElementsAre("3"));
  EXPECT_EQ(rig.figures(0).held, 0);
}

TEST(AntiJoin, GivesARowOnceProgressRulesOutAMatch) {
  JoinRig rig(Cat("SELECT a.id FROM A a ANTI JOIN B b", kNear));
  rig.Push('A', {.id = 1, .t = 10, .k = 1});
  rig.Push('A', {.id = 2, .t = 10, .k = 2});
  rig.Push('A', {.id = 3, .t = 10, .k = std::nullopt});
  EXPECT_THAT(rig.TakeRows(), ElementsAre("3"));
  rig.Advance('A', 100);
  rig.Push('B', {.t = 12, .k = 2});
  rig.Advance('B', 15);
  EXPECT_THAT(rig.TakeRows(), IsEmpty());
  EXPECT_EQ(rig.progress().time_ns, 10);
  rig.Advance('B', 16);
  EXPECT_THAT(rig.TakeRows(), ElementsAre("1"));
  EXPECT_EQ(rig.progress().time_ns, 100);
}

TEST(SemiJoin, TestsEachRowAgainstTheLatestRequests) {
  for (const bool anti : {false, true}) {
    JoinRig rig(Cat("SELECT a.id FROM A a ", anti ? "ANTI" : "SEMI",
                    " JOIN B [LATEST BY b.k] b ON a.k = b.k AND b.v > 0"));
    rig.Push('A', {.id = 1});
    rig.Push('B', {.v = 1});
    rig.Push('A', {.id = 2});
    rig.Push('B', {.v = 0});
    rig.Push('A', {.id = 3});
    EXPECT_EQ(rig.TakeRows(),
              (anti ? std::vector<std::string>{"1", "3"} : std::vector<std::string>{"2"}));
  }
}

TEST(FullJoin, ARowAloneKeepsItsOwnEnvelopeAndHoldsBackProgress) {
  JoinRig rig(Cat("SELECT a.id, b.id FROM A a FULL JOIN B b", kNear));
  rig.Push('B', {.id = 7, .t = 20, .s = 3});
  rig.Advance('B', 100);
  rig.Advance('A', 25);
  EXPECT_THAT(rig.TakeRows(), IsEmpty());
  EXPECT_EQ(rig.progress().time_ns, 20);
  rig.Advance('A', 26);
  EXPECT_THAT(rig.TakeRows(), ElementsAre("null 7"));
  EXPECT_THAT(rig.stamps(), ElementsAre(Progress{20, 3}));
  EXPECT_EQ(rig.progress().time_ns, 26);
}

TEST(FullJoin, ALateRowIsAGapAndNotAnUnmatchedRow) {
  JoinRig rig(Cat("SELECT a.id, b.id FROM A a FULL JOIN B b", kNear));
  rig.Push('A', {.id = 1, .t = 10});
  rig.Push('B', {.id = 2, .t = 10});
  rig.Advance('A', 50);
  rig.Advance('B', 50);
  rig.Push('B', {.id = 3, .t = 11, .late_time = true});
  rig.Close('A');
  rig.Close('B');
  EXPECT_THAT(rig.TakeRows(), ElementsAre("1 2"));
  EXPECT_EQ(rig.Lost(Gap::Reason::kLate), 1);
}

TEST(FullJoin, ARowThatLeavesItsWindowGetsWhatItHasEarned) {
  JoinRig rig("SELECT a.id, b.id FROM A [ROWS 1] a FULL JOIN B [ROWS 1] b USING (k)");
  rig.Push('B', {.id = 1, .k = 1});
  rig.Push('B', {.id = 2, .k = 2});
  rig.Push('A', {.id = 3, .k = 2});
  rig.Push('B', {.id = 4, .k = 4});
  EXPECT_THAT(rig.TakeRows(), ElementsAre("null 1", "3 2"));
}

TEST(FullJoin, AChainOnOneClockGivesResultsBeforeItsEnd) {
  JoinRig rig(
      "SELECT t, a.id, b.id, c.id FROM A a FULL JOIN B b USING (t) FULL JOIN C c USING (t)");
  EXPECT_THAT(rig.rule().warnings, IsEmpty());
  rig.Push('A', {.id = 1, .t = 10});
  rig.Push('B', {.id = 2, .t = 20});
  rig.Push('C', {.id = 3, .t = 20});
  rig.Push('C', {.id = 4, .t = 30});
  rig.Push('B', {.id = 5, .t = 40});
  for (const char channel : {'A', 'B'}) rig.Advance(channel, 50);
  rig.Advance('C', 35);
  EXPECT_THAT(rig.TakeRows(),
              testing::UnorderedElementsAre("10 1 null null", "20 null 2 3", "30 null null 4"));
  EXPECT_EQ(rig.progress().time_ns, 35);
}

TEST(RightJoin, ARowIsNotUnmatchedBecauseALimitCutAnEarlierStageShort) {
  JoinRig rig("SELECT a.id, c.id FROM A a JOIN B b ON a.k = b.k RIGHT JOIN C c ON c.id = a.id");
  for (int64_t id = 1; id <= 4; ++id) {
    rig.Push('A', {.id = id});
    rig.Push('C', {.id = id});
  }
  {
    const Limits limits{.fan_out = 2};
    const expr::EventBudget budget(limits);
    rig.Push('B', {});
  }
  for (const char channel : {'A', 'B', 'C'}) rig.Close(channel);
  EXPECT_THAT(rig.TakeRows(), ElementsAre("1 1"));
  EXPECT_THAT(rig.gaps(), testing::Not(IsEmpty()));
}

TEST(JoinKinds, MoveATermToItsSourceOnlyWhereThatKeepsTheAnswer) {
  const auto on = [](const std::string& kind, const std::string& rest) {
    return Conditions(Cat("A a ", kind, " JOIN B b ON a.k = b.k ", rest));
  };
  EXPECT_THAT(on("SEMI", "AND b.k < 5"), ElementsAre("k < 5", "k < 5"));
  EXPECT_THAT(on("SEMI", "AND a.v < 5"), ElementsAre("v < 5", ""));
  EXPECT_THAT(on("ANTI", "AND b.k < 5"), ElementsAre("", "k < 5"));
  EXPECT_THAT(on("ANTI", "AND a.k < 5"), ElementsAre("", ""));
  EXPECT_THAT(on("ANTI", "WHERE a.k < 5"), ElementsAre("k < 5", "k < 5"));
  EXPECT_THAT(on("RIGHT", "AND a.k < 5"), ElementsAre("k < 5", ""));
  EXPECT_THAT(on("RIGHT", "AND b.k < 5"), ElementsAre("", ""));
  EXPECT_THAT(on("RIGHT", "WHERE b.v < 5"), ElementsAre("", "v < 5"));
  EXPECT_THAT(on("RIGHT", "WHERE a.k IS NULL"), ElementsAre("", ""));
  EXPECT_THAT(on("FULL", "AND a.k < 5 AND b.k < 6"), ElementsAre("", ""));
  EXPECT_THAT(on("FULL", "WHERE a.k < 5"), ElementsAre("k < 5", "k < 5"));
  EXPECT_THAT(on("NEAREST", "WITHIN 1s ONE TO ONE WHERE a.v < 5"), ElementsAre("", ""));
  EXPECT_THAT(on("NEAREST", "WITHIN 1s ONE TO ONE JOIN C c ON c.v = a.v AND c.v < 5"),
              ElementsAre("", "", "v < 5"));
}

TEST(JoinKinds, AskOnlyForTheColumnsThatTheyRead) {
  const absl::StatusOr<CompiledRule> rule =
      CompileOverSamples("SELECT * FROM A SEMI JOIN B USING (v)");
  ASSERT_OK(rule);
  EXPECT_TRUE(rule->inputs[0].need.whole);
  EXPECT_FALSE(rule->inputs[1].need.whole);
  EXPECT_THAT(rule->inputs[1].need.columns, ElementsAre("v"));
  EXPECT_THAT(rule->steps, ElementsAre("semi join A with B; key A.v = B.v", "forward A"));
}

TEST(BoundFromAColumn, IsRecognisedHoweverItIsSpelt) {
  for (const char* condition :
       {"b.t BETWEEN a.t AND a.v", "a.t BETWEEN b.t AND b.v", "b.t >= a.t AND b.t - a.t < a.v",
        "b.t - a.t BETWEEN 0 AND 2 * a.v + 1", "abs(b.t - a.t) <= a.v AND abs(b.t - a.t) <= b.v",
        "b.t >= a.t AND NOT b.t > a.v * 1.5", "b._step BETWEEN a._step AND coalesce(a.k, 9)",
        "b._time BETWEEN a._time AND to_timestamp(a.v)",
        "PERIOD(a.t, a.v) OVERLAPS PERIOD(b.t, b.v)"}) {
    for (const bool optimise : {true, false}) {
      const CompiledRule rule = RuleFrom(Cat("A a, B b WHERE a.k = b.k AND ", condition), optimise);
      EXPECT_THAT(rule.warnings, IsEmpty()) << condition;
      EXPECT_THAT(rule.steps, Contains(HasSubstr(" by "))) << condition;
    }
  }
  EXPECT_THAT(RuleFrom("A a JOIN B b ON b.t BETWEEN a.t AND a.v").steps,
              Contains(HasSubstr("; bound b._time - a._time >= 0s; bound b._time by a.v;")));
  for (const char* condition :
       {"b.v <= a.v", "b.t <= a.v + b.v", "(b.t <= a.v OR a.k = 1)", "b.t <> a.v"}) {
    EXPECT_THAT(RuleFrom(Cat("A a, B b WHERE b.t >= a.t AND ", condition)).warnings,
                ElementsAre(HasSubstr("rows of a stay")))
        << condition;
  }
}

TEST(BoundFromAColumn, LetsProgressEvictEachRowInItsOwnTime) {
  JoinRig rig("SELECT a.id, b.id FROM A a LEFT JOIN B b ON a.k = b.k AND b.t BETWEEN a.t AND a.v");
  rig.Push('A', {.id = 1, .t = 0, .k = 1, .v = 100});
  rig.Push('A', {.id = 2, .t = 1, .k = 2, .v = 10});
  rig.Advance('A', 200);
  rig.Advance('B', 10);
  EXPECT_EQ(rig.figures(0).held, 2);
  rig.Advance('B', 11);
  EXPECT_THAT(rig.TakeRows(), ElementsAre("2 null"));
  rig.Push('B', {.id = 3, .t = 100, .k = 1});
  rig.Advance('B', 101);
  EXPECT_THAT(rig.TakeRows(), ElementsAre("1 3"));
  EXPECT_EQ(rig.figures(0).held + rig.figures(1).held, 0);
  EXPECT_EQ(rig.progress().time_ns, 200);
  EXPECT_THAT(rig.gaps(), IsEmpty());
}

TEST(BoundFromAColumn, AlsoEmptiesAnAsOfJoin) {
  JoinRig rig("SELECT a.id, b.id FROM A a ASOF LEFT JOIN B b ON a.t >= b.t AND a.t <= b.v");
  EXPECT_THAT(rig.rule().warnings, IsEmpty());
  rig.Push('B', {.id = 1, .t = 0, .v = 100});
  rig.Push('B', {.id = 2, .t = 5, .v = 10});
  rig.Push('A', {.id = 3, .t = 20});
  rig.Advance('A', 50);
  rig.Advance('B', 50);
  EXPECT_THAT(rig.TakeRows(), ElementsAre("3 1"));
  EXPECT_EQ(rig.figures(1).held, 1);
}

}  // namespace
}  // namespace dquob
