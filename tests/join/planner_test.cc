#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "tests/join/rig.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

CompiledRule Planned(const std::string& from, bool optimise = true) {
  absl::StatusOr<CompiledRule> rule =
      CompileOverSamples("SELECT a.id FROM " + from, {.optimise = optimise});
  EXPECT_OK(rule);
  return rule.ok() ? *std::move(rule) : CompiledRule();
}

std::vector<std::string> Pushdowns(const std::string& from) {
  const CompiledRule rule = Planned(from);
  std::vector<std::string> pushdowns;
  for (size_t i = 0; i < rule.inputs.size(); ++i) {
    pushdowns.push_back(rule.inputs[i].pushdown);
    EXPECT_EQ(rule.inputs[i].predicate == nullptr, pushdowns.back().empty());
  }
  return pushdowns;
}

TEST(JoinPlanner, RecognisesABoundHoweverItIsSpelt) {
  for (const char* condition : {
           "b._time BETWEEN a._time - 3ns AND a._time + 3ns",
           "b.t - a.t BETWEEN -3 AND 3",
           "a.t - b._time BETWEEN -3ns AND 1ns + 2ns",
           "abs(a._time - b._time) <= 3ns",
           "4 > abs(b.t - a.t)",
           "abs(b.t - a.t) < 3.5",
           "b.t - a.t >= -3.5 AND 3.0 >= b.t - a.t",
           "b.t > a.t - 4 AND b.t - 4 < a.t",
           "NOT (b.t + 3 < a.t OR -(a.t - b.t) > 3)",
           "abs(epoch_ns(a._time) - epoch_ns(b._time)) <= 3",
           "a PRECEDES b WITHIN 3ns OR b PRECEDES a WITHIN 3ns",
           "b.t - a.t IN (-3, 0, 3)",
           "PERIOD(a.t, a.t + 4) OVERLAPS PERIOD(b.t, b.t + 4)",
           "PERIOD(a.t - 3, a.t + 4) CONTAINS PERIOD(b.t, b.t + 1)",
           "b.t + 1 + 1 + 1 + 1 + 1 + 1 + 1 - a.t BETWEEN 4 AND 10",
       }) {
    for (const bool optimise : {true, false}) {
      const CompiledRule rule = Planned(Cat("A a, B b WHERE ", condition), optimise);
      EXPECT_THAT(rule.steps, Contains(HasSubstr("bound b._time - a._time from -3ns to 3ns")))
          << condition;
      EXPECT_THAT(rule.warnings, IsEmpty()) << condition;
    }
  }
}

TEST(JoinPlanner, RecognisesBoundsOnDates) {
  const Schema schema = Must(Schema::FromText("table T { d: long (timestamp, date); }"));
  const CompileOptions options{.find_channel = [&](std::string_view name) {
    return ChannelType{.name = std::string(name), .schema = schema, .time_field = "d"};
  }};
  for (const auto& [condition, bound] : {
           std::pair("b.d BETWEEN a.d - 3 AND 1 + 2 + a.d", "from -3d to 3d"),
           std::pair("abs(b.d - a.d) <= 3d", "from -3d to 3d"),
           std::pair("b.d - a.d BETWEEN -3d AND 3d", "from -3d to 3d"),
           std::pair("abs(b.d - a.d) < 3", "from -259199999999999ns to 259199999999999ns"),
       }) {
    const Script script = Must(Script::Parse(Cat("SELECT a.d FROM a, b WHERE ", condition), "q"));
    EXPECT_THAT(Must(Compile(script, options))[0].steps, Contains(HasSubstr(bound))) << condition;
  }
}

TEST(JoinPlanner, RecognisesStepsAndKeys) {
  EXPECT_THAT(Planned("A a, B b WHERE a MEETS b AND b.k = a.k + 1 AND a.v < b.v").steps,
              Contains("join a with b; key b.k = a.k + 1; bound b._step - a._step = 1; "
                       "test a.v < b.v"));
  EXPECT_THAT(Planned("A a JOIN B b ON PERIOD(a.s, a.s + 2) MEETS PERIOD(b.s, b.v)").steps,
              Contains("join a with b; bound b._step - a._step = 2"));
}

TEST(JoinPlanner, WarnsWhenNothingBoundsTime) {
  for (const char* condition : {"a.k = b.k", "a.t <> b.t", "abs(a.t - b.t) > 3", "a.t + b.t > 3",
                                "a.t = b.t OR a.k = b.k", "abs(a.t - b.t) < a.v + b.v"}) {
    EXPECT_THAT(Planned(Cat("A a, B b WHERE ", condition)).warnings,
                ElementsAre(HasSubstr("no time bound, so rows of each stay")))
        << condition;
  }
  EXPECT_THAT(Planned("A a, B b WHERE a PRECEDES b").warnings,
              ElementsAre(HasSubstr("rows of a stay until b ends")));
  for (const char* from : {"A a, B [LATEST] b", "A [ROWS 3] a, B [AUTO 1s] b",
                           "A [RANGE 1s] a, B [RANGE 1s] b", "A a ASOF JOIN B b ON a.t >= b.t"}) {
    EXPECT_THAT(Planned(from).warnings, IsEmpty()) << from;
  }
}

TEST(JoinPlanner, CarriesBoundsThroughOtherInputs) {
  const CompiledRule rule =
      Planned("A a, C c, B b WHERE a.k = c.k AND a PRECEDES b WITHIN 5ms AND c.t = b.t");
  EXPECT_THAT(rule.steps, Contains("join a with c; key a.k = c.k; bound c._time - a._time from 1ns "
                                   "to 5ms"));
  EXPECT_THAT(rule.warnings, IsEmpty());
}

TEST(JoinPlanner, AvoidsABareProduct) {
  EXPECT_THAT(Planned("A a, B b, C c WHERE a.k = c.k AND b.v = c.v").steps,
              ElementsAre("join a with c; key a.k = c.k", "join (a, c) with b; key b.v = c.v",
                          "project id"));
}

TEST(JoinPlanner, UsesTheBoundsOfAWhereThatRejectsUnmatchedRows) {
  EXPECT_THAT(Planned("A a LEFT JOIN B b ON a.k = b.k WHERE a.t = b.t").steps,
              Contains("join a with b; key a.k = b.k; bound b._time - a._time = 0s"));
}

TEST(JoinPlanner, MovesAFilterToItsSourceOnlyWhereThatKeepsTheAnswer) {
  EXPECT_THAT(Pushdowns("A a JOIN B b ON a.v = 1 WHERE b.v = 2"), ElementsAre("v = 1", "v = 2"));
  EXPECT_THAT(Pushdowns("A a LEFT JOIN B b ON a.v = 1 AND b.v = 2"), ElementsAre("", "v = 2"));
  EXPECT_THAT(Pushdowns("A a LEFT JOIN B b ON a.t = b.t WHERE a.v = 1 AND b.k IS NULL"),
              ElementsAre("v = 1", ""));
  EXPECT_THAT(Pushdowns("A a ASOF JOIN B b ON a.t >= b.t AND b.k = 1 WHERE b.v = 2 AND a.v = 3"),
              ElementsAre("v = 3", "k = 1"));
  EXPECT_THAT(Pushdowns("A [ROWS 2] a, B [LATEST] b, C [AUTO 1s] c "
                        "WHERE a.v = 1 AND b.v = 2 AND c.v = 3"),
              ElementsAre("", "", "v = 3"));
}

TEST(JoinPlanner, DescribesEachWindowToTheNode) {
  const absl::StatusOr<CompiledRule> rule = CompileOverSamples(
      "SELECT id FROM C UNION ALL SELECT a.id FROM A a, B [AUTO 5ns] b, B [ROWS 7] c",
      {.window_horizon = Nanos(9)});
  ASSERT_OK(rule);
  ASSERT_EQ(rule->windows.size(), 3);
  EXPECT_TRUE(rule->stateful);
  EXPECT_EQ(rule->windows[0]->info().horizon, Nanos(9));
  EXPECT_TRUE(rule->windows[0]->info().enforced);
  EXPECT_EQ(rule->windows[1]->info().horizon, Nanos(5));
  EXPECT_EQ(rule->windows[1]->info().input, 2);
  EXPECT_EQ(rule->windows[2]->info().alias, "c");
  rule->windows[2]->SetSize(100);
  EXPECT_EQ(rule->windows[2]->Read().size, 7);
}

TEST(JoinPlanner, TellsReadersWhichFieldIsTheTimeOfItsResults) {
  const auto time_field = [](const char* list) {
    return CompileOverSamples(Cat("SELECT ", list, " FROM A a, B b"))->output.time_field;
  };
  EXPECT_EQ(time_field("b.t, a.t"), "a_t");
  EXPECT_EQ(time_field("b.t"), "");
  EXPECT_EQ(time_field("b.*"), "t");
}

TEST(JoinPlanner, LimitsTheNumberOfInputs) {
  std::string sql = "SELECT x0.id FROM A x0";
  for (int i = 1; i < 32; ++i) sql += Cat(" LEFT JOIN A x", i, " ON x", i, ".t = x", i - 1, ".t");
  EXPECT_OK(CompileOverSamples(sql));
  EXPECT_EQ(CompileOverSamples(sql + ", B").status().code(), absl::StatusCode::kResourceExhausted);
}

}  // namespace
}  // namespace dquob
