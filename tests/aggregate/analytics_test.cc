// What the operators beyond plain windows hold, say of themselves, and do when a parameter changes.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "query/partitioning.h"
#include "query/state/grid.h"
#include "query/state/memory_budget.h"
#include "tests/join/rig.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Analytics, BoundedStateStaysWithinASmallBudget) {
  for (const char* sql : {
           "SELECT sum(v) OVER (PARTITION BY id // 3 ORDER BY t RANGE 9 PRECEDING) FROM A",
           "SELECT lag(v, 3) OVER (PARTITION BY k), max(v) OVER (ROWS 20 PRECEDING) FROM A",
           "SELECT id FROM A QUALIFY row_number() OVER (PARTITION BY k ORDER BY id DESC) <= 3",
           "SELECT count(*) OVER (PARTITION BY s, id ORDER BY v) FROM A",
           "SELECT DISTINCT s, id FROM A",
           "SELECT id FROM A ORDER BY id DESC LIMIT 10",
           "SELECT median(v) FROM A GROUP BY SESSION(5ns), id // 3",
           "SELECT approx_count_distinct(id), approx_quantile(id, 0.5) FROM A EMIT EVERY 10ns",
           "SELECT count(*) FROM A GROUP BY time_bucket(10ns, _time), id",
       }) {
    JoinRig rig(sql, {.memory = std::make_shared<MemoryBudget>(100'000)});
    for (int64_t i = 0; i < 5000; ++i) {
      rig.Push('A', {.id = i, .t = i, .s = i / 20, .k = i % 3, .v = i % 7});
      rig.Advance('A', i, i / 20);
    }
    rig.Close('A');
    EXPECT_THAT(rig.gaps(), testing::IsEmpty()) << sql;
    EXPECT_THAT(rig.TakeRows(), testing::Not(testing::IsEmpty())) << sql;
  }
}

TEST(Analytics, ExplainSaysWhatBoundsEachState) {
  for (const auto& [sql, said] : std::vector<std::pair<const char*, const char*>>{
           {"SELECT sum(v) OVER (ORDER BY t RANGE 9 PRECEDING) FROM A",
            "only the rows in the frames"},
           {"SELECT lag(v) OVER (PARTITION BY k) FROM A", "only the number of keys bounds"},
           {"SELECT rank() OVER (ORDER BY v) FROM A", "nothing bounds"},
           {"SELECT * FROM A QUALIFY rank() OVER (PARTITION BY s ORDER BY v) < 4",
            "hold the first 3 of each partition until progress passes each s"},
           {"SELECT DISTINCT v FROM A", "nothing bounds"},
           {"SELECT * FROM A ORDER BY v LIMIT 2", "hold only those"},
           {"SELECT median(v) FROM A", "nothing bounds"},
           {"SELECT count(*) FROM A GROUP BY year(_time)", "progress passes each year(_time)"},
           {"SELECT * FROM (SELECT sum(v) FROM A GROUP BY k) totals",
            "in totals: aggregate sum(v)"},
       }) {
    EXPECT_THAT(absl::StrJoin(JoinRig(sql).rule().steps, "\n"), HasSubstr(said));
  }
}

TEST(Analytics, EstimatesAreClose) {
  JoinRig rig(
      "SELECT abs(approx_count_distinct(id) / 20000 - 1) < 0.05, "
      "abs(approx_quantile(v, 0.99) - 990000) < 3000, "
      "abs(approx_quantile(v, 0.5) - 500000) < 15000, approx_count_distinct(k) FROM A");
  std::mt19937 random(1);
  for (int64_t i = 0; i < 40'000; ++i) {
    rig.Push('A', {.id = i / 2, .k = i % 300, .v = static_cast<int64_t>(random() % 1'000'000)});
  }
  rig.Close('A');
  EXPECT_THAT(rig.TakeRows(), ElementsAre("true true true 300"));
}

TEST(Analytics, LimitEndsTheStreamAndFreesWhatCameBeforeIt) {
  const auto budget = std::make_shared<MemoryBudget>(1 << 20);
  JoinRig rig("SELECT DISTINCT v FROM A LIMIT 2", {.memory = budget});
  for (const int64_t v : {4, 4, 5, 6}) rig.Push('A', {.v = v});
  EXPECT_THAT(rig.TakeRows(), ElementsAre("4", "5"));
  EXPECT_EQ(rig.end(), absl::OkStatus());
  EXPECT_EQ(budget->used(), 0);
}

TEST(Analytics, ARisingKeyKeepsALateRowWhileItsGroupIsOpen) {
  JoinRig rig("SELECT count(*) FROM A GROUP BY time_bucket(10ns, _time)");
  rig.Push('A', {.t = 18});
  rig.Advance('A', 18);
  rig.Push('A', {.t = 11, .late_time = true});
  rig.Push('A', {.t = 9, .late_time = true});
  rig.Advance('A', 20);
  EXPECT_THAT(rig.TakeRows(), ElementsAre("2"));
  EXPECT_EQ(rig.Lost(Gap::Reason::kLate), 1);
}

// Pushes the values 1 to 4, sets $n to `after`, pushes 5 and 6, and ends.
std::pair<std::vector<std::string>, bool> AcrossAChange(const char* sql, const char* before,
                                                        const char* after) {
  JoinRig rig(sql, {.parameters = {{"n", before}}});
  for (int64_t v = 1; v <= 6; ++v) {
    if (v == 5) rig.SetParameters({{"n", after}});
    rig.Push('A', {.t = v, .v = v});
    rig.Advance('A', v);
  }
  rig.Close('A');
  return {rig.TakeRows(), !rig.gaps().empty()};
}

TEST(Analytics, AChangeOfParameterKeepsTheStateOrGivesAGap) {
  const auto gives = [](bool gap, const auto&... rows) {
    return testing::Pair(ElementsAre(rows...), gap);
  };
  constexpr const char* kLeast = "SELECT v FROM A ORDER BY v LIMIT $n";
  constexpr const char* kTop = "SELECT v FROM A QUALIFY row_number() OVER (ORDER BY v) <= $n";
  EXPECT_THAT(AcrossAChange(kLeast, "3", "2"), gives(false, "1", "2"));
  EXPECT_THAT(AcrossAChange(kLeast, "2", "3"), gives(true, "1", "2"));
  EXPECT_THAT(AcrossAChange(kTop, "3", "2"), gives(false, "1", "2"));
  EXPECT_THAT(AcrossAChange(kTop, "2", "3"), gives(true));
  EXPECT_THAT(AcrossAChange("SELECT v FROM A QUALIFY throttle($n)", "2ns", "3ns"),
              gives(false, "1", "3", "6"));
  EXPECT_THAT(AcrossAChange("SELECT quantile_disc(v, $n) FROM A", "0", "1"), gives(false, "6"));
  EXPECT_THAT(AcrossAChange("SELECT sum(v) FROM A EMIT EVERY $n", "3ns", "6ns"),
              gives(false, "3", "15", "21"));
  EXPECT_THAT(AcrossAChange("SELECT count(*) FROM A GROUP BY SESSION($n)", "3ns", "2ns"),
              gives(true));
}

TEST(Analytics, AParameterNeverChangesWhichOperatorHasWhichState) {
  EXPECT_THAT(AcrossAChange("SELECT sum(v) OVER (ROWS UNBOUNDED PRECEDING), lead(v, $n) OVER "
                            "(PARTITION BY k) FROM A QUALIFY v = 5",
                            "0", "1")
                  .first,
              ElementsAre("15 6"));
  constexpr const char* kClockOrNot =
      "SELECT c, count(*) FROM (SELECT CASE WHEN $n THEN t ELSE 2 END AS c FROM A) GROUP BY c";
  EXPECT_THAT(AcrossAChange(kClockOrNot, "false", "true").first, ElementsAre("2 4", "5 1", "6 1"));
  EXPECT_THAT(AcrossAChange(kClockOrNot, "true", "false").first,
              ElementsAre("1 1", "2 3", "3 1", "4 1"));
}

TEST(Analytics, AWiderRangeGivesNoResultThatLacksForgottenRows) {
  EXPECT_THAT(
      AcrossAChange("SELECT sum(v) OVER (ORDER BY t RANGE $n PRECEDING) FROM A WHERE v IN (1, 6)",
                    "1ns", "9ns"),
      testing::Pair(ElementsAre("1"), true));
}

TEST(Analytics, RowsOfAUnionThatTieHaveOneOrderHoweverTheyCome) {
  for (const char* rest : {"QUALIFY row_number() OVER (ORDER BY t) = 1",
                           "QUALIFY row_number() OVER (ORDER BY k) = 1", "ORDER BY k LIMIT 1"}) {
    const auto first = [&](std::string_view channels) {
      JoinRig rig(Cat("SELECT v FROM (SELECT * FROM A UNION ALL SELECT * FROM B) ", rest));
      for (const char channel : channels) rig.Push(channel, {.v = channel});
      for (const char channel : channels) rig.Close(channel);
      return rig.TakeRows();
    };
    EXPECT_THAT(first("AB"), testing::AllOf(testing::SizeIs(1), first("BA"))) << rest;
  }
}

TEST(Analytics, NoShortTextMultipliesTheWorkOrMemoryOfAnEvent) {
  std::string doubling = "WITH a0 AS (SELECT v FROM A)";
  std::string lags = "SELECT 0";
  for (int i = 0; i < 30; ++i) {
    doubling += Cat(", a", i + 1, " AS (SELECT v FROM a", i, " UNION ALL SELECT v FROM a", i, ")");
    lags += Cat(" + (lag(x) OVER (PARTITION BY k + ", i, " ORDER BY t)).v");
  }
  EXPECT_TRUE(FailsWith(CompileOverSamples(doubling + " SELECT v FROM a30"),
                        absl::StatusCode::kResourceExhausted, "more ways than the limit"));
  JoinRig rig(lags + " FROM A x", {.memory = std::make_shared<MemoryBudget>(1 << 20)});
  for (const int64_t v : {1, 2}) rig.Push('A', {.t = v, .v = v});
  rig.Close('A');
  EXPECT_THAT(rig.TakeRows(), ElementsAre("null", "30"));
}

TEST(Analytics, MergedGroupsKeepTheOrderInWhichTheirRowsCame) {
  for (const char* window : {"GROUP BY SESSION(6ns)", "EMIT EVERY 4ns HAVING count(*) = 3"}) {
    JoinRig rig(Cat("SELECT list(id), any_value(id), arg_max(id, v) FROM A ", window));
    int64_t id = 0;
    for (const int64_t t : {10, 0, 5}) rig.Push('A', {.id = ++id, .t = t});
    rig.Close('A');
    EXPECT_THAT(rig.TakeRows(), ElementsAre("[1,2,3] 1 1")) << window;
  }
}

TEST(Analytics, ARunningValueThatLooksLikeATotalIsWarnedOf) {
  const auto warnings = [](const char* call) {
    return JoinRig(Cat("SELECT ", call, " FROM A")).rule().warnings.size();
  };
  EXPECT_EQ(warnings("v / sum(v) OVER ()"), 1);
  EXPECT_EQ(warnings("last_value(v) OVER (PARTITION BY k)"), 1);
  EXPECT_EQ(warnings("sum(v) OVER (ROWS UNBOUNDED PRECEDING) + lag(v) OVER ()"), 0);
}

TEST(Analytics, WindowsOfAZoneTileTimeAcrossChangesOfItsClocks) {
  constexpr int64_t kHour = 3'600'000'000'000;
  for (const char* name :
       {"Europe/Oslo", "Australia/Lord_Howe", "Pacific/Apia", "America/Havana"}) {
    for (const int64_t hours : {1, 2, 24}) {
      const Grid grid{
          .size = hours * kHour, .slide = hours * kHour, .zone = Must(FindTimeZone(name))};
      // All of 2011, in which Samoa left out a day.
      for (int64_t at = 359'400 * kHour; at < 368'200 * kHour; at += kHour / 2) {
        const Wide window = grid.LastBegun(at);
        ASSERT_TRUE(grid.Start(window) <= at && at < grid.End(window)) << name << " " << at;
      }
    }
  }
  for (const char* name :
       {"", "/etc/passwd", "Europe/../UTC", "localtime", "Europe", "Mars/Base"}) {
    EXPECT_FALSE(FindTimeZone(name).ok()) << name;
  }
}

absl::StatusOr<Traits> StoredTraits(const char* sql, Demands demands) {
  const CompileOptions options{.find_channel = [](std::string_view name) {
    return ChannelType{std::string(name), EventOf({}).record.schema(), "t", "s"};
  }};
  DQUOB_ASSIGN_OR_RETURN(const Script script, Script::Parse(sql, "query"));
  DQUOB_ASSIGN_OR_RETURN(const std::vector<CompiledRule> rules, Compile(script, options));
  return Analyse(script, options, rules, {{"A", "k"}, {"B", "k"}}, demands);
}

TEST(Analytics, AStoredQueryIsSplitAndReplayedOnlyIfItsAnswerSurvives) {
  const auto reach = [](const char* sql) {
    return Must(StoredTraits(sql, {true, true})).reach.time_ns;
  };
  EXPECT_EQ(reach("SELECT sum(v) OVER (PARTITION BY k ORDER BY t RANGE 9 PRECEDING) FROM A"), 10);
  EXPECT_EQ(reach("SELECT DISTINCT k FROM A"), std::nullopt);
  EXPECT_EQ(reach("SELECT count(*) FROM A GROUP BY SESSION(5ns), k"), std::nullopt);
  EXPECT_EQ(reach("SELECT count(*) FROM A GROUP BY k EMIT EVERY 5ns"), std::nullopt);
  EXPECT_EQ(
      reach("SELECT max(n) FROM (SELECT k AS j, count(*) AS n FROM A GROUP BY TUMBLE(5ns), k) "
            "GROUP BY TUMBLE(20ns), j"),
      25);
  for (const auto& [sql, why] : std::vector<std::pair<const char*, const char*>>{
           {"SELECT lag(v) OVER (PARTITION BY v) FROM A",
            "PARTITION BY must hold the partition key"},
           {"SELECT DISTINCT v FROM A", "DISTINCT must hold the partition key"},
           {"SELECT * FROM A LIMIT 3", "LIMIT needs all the rows"},
           {"SELECT * FROM A ORDER BY v", "ORDER BY needs all the rows"},
           {"SELECT count(*) FROM (SELECT * REPLACE (k % 2 AS k) FROM A) GROUP BY k",
            "has no column"},
           {"SELECT lag(v) OVER (PARTITION BY k) FROM (SELECT * FROM A UNION ALL SELECT * FROM B)",
            "a replay would not repeat"},
       }) {
    EXPECT_TRUE(FailsWith(StoredTraits(sql, {true, true}), absl::StatusCode::kInvalidArgument, why))
        << sql;
  }
}

}  // namespace
}  // namespace dquob
