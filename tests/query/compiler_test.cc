// What Compile tells its caller, and how its filters treat what is not an event.
#include "query/compiler.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "tests/query/runner/extensions.h"
#include "tests/query/runner/recorder.h"
#include "tests/schemas/zoo.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using absl::StatusCode;
using testing::ElementsAre;

const Schema& WorkSchema() {
  static const Schema schema = Must(
      Schema::FromText("attribute \"timestamp\"; table Header { at: long (timestamp); } "
                       "table Work { n: int; name: string; header: Header; } root_type Work;"));
  return schema;
}

absl::StatusOr<ChannelType> FindWork(std::string_view name) {
  if (name != "work" && name != "WORK") return absl::NotFoundError(Cat("no channel '", name, "'"));
  return ChannelType{"work", WorkSchema(), "header.at", "n"};
}

absl::StatusOr<std::vector<CompiledRule>> CompileText(const std::string& sql) {
  const auto check = [](std::string_view name) {
    return name == "outside" ? absl::OkStatus() : absl::NotFoundError("no such rule");
  };
  return Compile(Must(Script::Parse(sql, "q")),
                 {.find_channel = FindWork, .registry = &TestRegistry(), .check_switch = check});
}

CompiledRule Only(const std::string& sql) { return std::move(Must(CompileText(sql)).front()); }

Event Work(int n) {
  return {.record = EncodeWithFlatBuffers(WorkSchema(), Cat("{n: ", n, ", name: \"x\"}"))};
}

TEST(Compile, ACheapSelectNeedsNoFilter) {
  const CompiledRule rule = Only("select * from WORK w where w.n > 3");
  EXPECT_EQ(rule.filter, nullptr);
  ASSERT_EQ(rule.inputs.size(), 1);
  EXPECT_EQ(rule.inputs[0].channel, "work");
  EXPECT_EQ(rule.inputs[0].pushdown, "n > 3");
  EXPECT_THAT(rule.predicate_text, ElementsAre("w.n > 3"));
  EXPECT_EQ(rule.text, "SELECT * FROM WORK AS w WHERE w.n > 3");
  EXPECT_TRUE(rule.is_last && rule.enabled && !rule.named && !rule.stateful);
}

TEST(Compile, UserCodeStaysOutOfThePredicateAndThePushdown) {
  const CompiledRule rule = Only("SELECT name FROM work WHERE twice(n) = 8 AND n > 3");
  EXPECT_THAT(rule.predicate_text, ElementsAre("n > 3"));
  EXPECT_EQ(rule.inputs[0].pushdown, "n > 3");
  EXPECT_THAT(rule.steps, ElementsAre("select twice(n) = 8", "project name"));
}

TEST(Compile, WholeRecordsAreForwardedWithNoCopy) {
  for (const char* sql : {"SELECT * FROM work WHERE twice(n) = 2",
                          "SELECT w.* FROM work w UNION ALL SELECT work FROM work",
                          "CREATE RULE r IF SELECT work FROM work THEN FUNC odd"}) {
    const Event event = Work(1);
    Recorder out;
    Only(sql).filter->Consume(0, event, out);
    ASSERT_EQ(out.items.size(), 1) << sql;
    EXPECT_EQ(out.items[0].event()->record.bytes().data(), event.record.bytes().data()) << sql;
  }
}

TEST(Compile, RulesComeAfterThoseTheyRead) {
  const std::vector<CompiledRule> rules =
      Must(CompileText("SELECT n FROM B; CREATE OR REPLACE RULE b DISABLED IF SELECT n FROM a "
                       "THEN ENABLE RULE A, DISABLE RULE outside, DISABLE RULE a;"
                       "CREATE VIEW a AS SELECT n FROM work"));
  ASSERT_EQ(rules.size(), 3);
  EXPECT_TRUE(rules[0].output.name == "a" && rules[0].position == 2 && rules[0].is_last);
  EXPECT_TRUE(rules[1].named && rules[1].replace && !rules[1].enabled && !rules[1].is_last);
  EXPECT_THAT(rules[1].switches, ElementsAre("a", "outside"));
  EXPECT_EQ(rules[2].inputs[0].channel, "b");
  EXPECT_EQ(rules[2].warnings.size(), 1);
  EXPECT_FALSE(Script::Parse("SELECT * FROM " + QuoteName(rules[2].output.name), "q").ok());
}

TEST(Compile, TimeAndStepFieldsAreCarriedWhereTheyHold) {
  const auto fields = [](const std::string& sql) {
    const ChannelType output = Only(sql).output;
    return output.time_field + "|" + output.step_field;
  };
  EXPECT_EQ(fields("SELECT * FROM work"), "header.at|n");
  EXPECT_EQ(fields("SELECT header.at, n AS \"a b\" FROM work"), "at|\"a b\"");
  EXPECT_EQ(fields("SELECT header AS h, n + 1 AS n, name FROM work"), "h.at|");
  EXPECT_EQ(fields("SELECT _time AS t, _step AS s FROM work"), "t|s");
  EXPECT_EQ(fields("SELECT _time, n FROM work UNION ALL SELECT _time, -n FROM work"), "_time|");
  EXPECT_EQ(fields("CREATE RULE r IF SELECT * FROM work THEN DISABLE RULE r"), "header.at|n");
  EXPECT_EQ(fields("CREATE RULE r IF SELECT * FROM work THEN FUNC odd"), "|");
}

TEST(Compile, ErrorsKeepTheCodeThatCallersActOn) {
  EXPECT_TRUE(FailsWith(CompileText("CREATE VIEW late AS SELECT * FROM work; SELECT * FROM lates"),
                        StatusCode::kNotFound, "q:1:55: no channel 'lates'; did you mean 'late'?"));
  EXPECT_TRUE(FailsWith(CompileText("CREATE RULE weak IF SELECT * FROM work THEN ENABLE RULE waek"),
                        StatusCode::kNotFound, "q:1:57: no such rule; did you mean 'weak'?"));
  EXPECT_TRUE(FailsWith(CompileText("CREATE RULE r IF SELECT * FROM work THEN FUNC elsewhere"),
                        StatusCode::kUnimplemented, "actions_dir"));
}

TEST(Compile, LongScriptsAndChainsCompile) {
  std::string views;
  std::string terms = "n = -1";
  std::string sum = "n";
  for (int i = 0; i < 5000; ++i) {
    views += Cat("CREATE VIEW v", i, " AS SELECT * FROM v", i + 1, ";");
    terms += Cat(" OR n = ", i, " AND name > ''");
    if (i < 990) sum += " + n";
  }
  EXPECT_EQ(Must(CompileText(views + "CREATE VIEW v5000 AS SELECT * FROM work")).size(), 5001);
  EXPECT_TRUE(FailsWith(CompileText(views + "CREATE VIEW v5000 AS SELECT * FROM v0"),
                        StatusCode::kInvalidArgument, "and so on"));
  Recorder out;
  Only(Cat("SELECT ", sum, " AS s FROM work WHERE ", terms)).filter->Consume(0, Work(4999), out);
  ASSERT_EQ(out.items.size(), 1);
  EXPECT_EQ(Must(out.items[0].event()->record["s"].Get<int64_t>()), 4999 * 991);
}

TEST(Compile, TextThatWouldGrowWithoutBoundIsRefused) {
  std::string columns = "SELECT n AS c0";
  std::string actions = "CREATE RULE r IF SELECT * FROM work THEN FUNC odd";
  for (int i = 0; i < 300; ++i) {
    columns += Cat(", c", i, " + c", i, " AS c", i + 1);
    actions += ", FUNC odd";
  }
  EXPECT_TRUE(
      FailsWith(CompileText(columns + " FROM work"), StatusCode::kResourceExhausted, "limit"));
  EXPECT_TRUE(FailsWith(CompileText(actions), StatusCode::kResourceExhausted, "256 actions"));
}

TEST(Filters, EveryOtherItemPassesThrough) {
  const CompiledRule rule =
      Only("CREATE RULE r IF SELECT n FROM work THEN FUNC odd, ENABLE RULE r");
  Recorder out;
  rule.filter->Consume(0, Progress{5, 6}, out);
  rule.filter->Consume(0, Gap{.count = 7}, out);
  rule.filter->Consume(0, End{absl::DataLossError("cut")}, out);
  ASSERT_EQ(out.calls, "EEE");
  EXPECT_EQ(*out.items[0].progress(), (Progress{5, 6}));
  EXPECT_EQ(out.items[1].gap()->count, 7);
  EXPECT_EQ(out.items[2].end()->status, absl::DataLossError("cut"));
}

TEST(Filters, ActionsAreTimedApartAndSwitchesFollowTheResults) {
  Recorder out;
  Only("CREATE RULE r IF SELECT * FROM work THEN FUNC repeat(2), DISABLE RULE r, FUNC odd")
      .filter->Consume(0, Work(1), out);
  EXPECT_EQ(out.calls, "()()E()ESS");
}

constexpr const char* kUnion = "SELECT n FROM work UNION ALL SELECT n + 1 FROM work";

TEST(UnionAll, ProgressIsTheLeastOfTheOpenInputs) {
  const CompiledRule first = Only(kUnion);
  Recorder out;
  first.filter->Consume(0, Progress{10, 1}, out);
  EXPECT_TRUE(out.items.empty());
  first.filter->Consume(1, Progress{5, 2}, out);
  first.filter->Consume(0, Progress{20, 1}, out);

  const CompiledRule second = Only(kUnion);
  second.filter->Inherit(*first.filter);
  second.filter->Consume(1, End{}, out);
  second.filter->Consume(0, End{}, out);
  ASSERT_EQ(out.items.size(), 3);
  EXPECT_EQ(*out.items[0].progress(), (Progress{5, 1}));
  EXPECT_EQ(*out.items[1].progress(), (Progress{20, 1}));
  EXPECT_OK(out.items[2].end()->status);
}

TEST(UnionAll, EndsOnceAtTheFirstFailure) {
  const CompiledRule rule = Only(kUnion);
  Recorder out;
  rule.filter->Consume(1, End{absl::DataLossError("cut")}, out);
  rule.filter->Consume(0, Work(1), out);
  rule.filter->Consume(0, End{}, out);
  ASSERT_EQ(out.items.size(), 1);
  EXPECT_EQ(out.items[0].end()->status, absl::DataLossError("cut"));
}

}  // namespace
}  // namespace dquob
