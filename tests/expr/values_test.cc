#include <gtest/gtest.h>

#include <set>
#include <string>

#include "tests/expr/rig.h"
#include "tests/support/status_matchers.h"

namespace dquob::expr {
namespace {

Rig Numbers() {
  return Rig(R"(table T { a: int = 7; x: int = null; zero: int = null; big: long; u: ulong;
                          small: ulong; f: float; tenth: double; nan: double; inf: double;
                          s: string; t: long (timestamp); ns: long; })",
             R"({zero: 0, big: 9223372036854775807, u: 18446744073709551615, small: 3, f: 0.1,
                 tenth: 0.1, nan: nan, inf: inf, t: 1357034400000000001, ns: 1357034400000000003})");
}

TEST(Values, AnAbsentScalarIsItsDefaultUnlessItIsOptional) {
  Numbers().Check({{"a", "7"},
                   {"x", "null"},
                   {"zero", "0"},
                   {"s", "null"},
                   {"a = 7", "true"},
                   {"x IS NULL AND zero IS NOT NULL AND s IS NULL", "true"}});
}

TEST(Values, IntegerArithmeticIsExactAndTruncatesTowardZero) {
  Numbers().Check({{"big - 1", "9223372036854775806"},
                   {"u - 1", "18446744073709551614"},
                   {"u // 2", "9223372036854775807"},
                   {"small - (small + 2)", "-2"},
                   {"7 / 2", "3.5"},
                   {"-7 // 2", "-3"},
                   {"-7 % 2", "-1"},
                   {"7 % -2", "1"},
                   {"-9223372036854775808 % -1", "0"},
                   {"6 & 3 | 8", "10"},
                   {"xor(6, 3)", "5"},
                   {"~5", "-6"},
                   {"1 << 62", "4611686018427387904"},
                   {"-8 >> 1", "-4"},
                   {"u >> 63", "1"}});
}

TEST(Values, WhatCannotBeComputedIsNull) {
  Rig rig = Numbers();
  for (const char* expression : {"big + 1",
                                 "-big - 2",
                                 "big * 2",
                                 "u + 1",
                                 "u * u",
                                 "-u",
                                 "-9223372036854775808 // -1",
                                 "abs(-9223372036854775808)",
                                 "1 / zero",
                                 "1 // zero",
                                 "1 % zero",
                                 "1.5 / 0",
                                 "1.5 % 0",
                                 "1e308 * 10",
                                 "f * 1e38 * 1000",
                                 "1 << 63",
                                 "1 << -1",
                                 "sqrt(-1)",
                                 "ln(0)",
                                 "exp(1000)",
                                 "CAST('x' AS INT)",
                                 "CAST(300 AS TINYINT)",
                                 "CAST(u AS BIGINT)",
                                 "CAST(-1 AS UBIGINT)",
                                 "CAST(nan AS INT)",
                                 "CAST(1e300 AS FLOAT)",
                                 "TRY_CAST('soon' AS TIMESTAMP)",
                                 "t + 100000d"}) {
    EXPECT_EQ(rig.Value(expression), "null") << expression;
  }
}

TEST(Values, NumbersCompareByTheirExactValue) {
  Numbers().Check({{"u > -1", "true"},
                   {"u > big", "true"},
                   {"u < 18446744073709551616", "true"},
                   {"big < 9223372036854775808.0", "true"},
                   {"big = CAST(big AS DOUBLE)", "false"},
                   {"9007199254740993 > 9007199254740992.0", "true"},
                   {"big IN (9223372036854775807.0, 1)", "false"},
                   {"a IN (7.0)", "true"},
                   {"0.0 = -0.0", "true"},
                   {"inf > u", "true"}});
}

TEST(Values, ALiteralOrParameterBesideAFloatIsRoundedToOne) {
  Rig rig = Numbers();
  rig.parameters = {{"text", std::string("0.1")}, {"number", 0.1}};
  rig.Check({{"f = 0.1", "true"},
             {"f > 0.1", "false"},
             {"f IN (0.1, 0.2)", "true"},
             {"f BETWEEN 0.1 AND 0.1", "true"},
             {"f = $text AND $number = f", "true"},
             {"nullif(f, 0.1)", "null"},
             {"f * 2", "0.2"},
             {"f = tenth", "false"},
             {"f = CAST(0.1 AS DOUBLE)", "false"},
             {"f < 1e300", "true"}});
}

TEST(Values, ComparisonWithNanOrNullIsUnknown) {
  Numbers().Check({{"nan = nan", "null"},
                   {"nan <> 1", "null"},
                   {"NOT nan < 1", "null"},
                   {"nan IN (1, 2)", "null"},
                   {"nan IS NULL", "false"},
                   {"isnan(nan)", "true"},
                   {"a NOT IN (5, NULL)", "null"},
                   {"a NOT IN (7, NULL)", "false"},
                   {"x = 1 OR TRUE", "true"},
                   {"x = 1 AND FALSE", "false"},
                   {"x = 1 AND TRUE", "null"},
                   {"(x = 1) IS NOT TRUE", "true"},
                   {"x IS DISTINCT FROM NULL", "false"},
                   {"x IS DISTINCT FROM a", "true"},
                   {"nan IS DISTINCT FROM nan", "false"}});
}

TEST(Values, TimestampsNeverPassThroughADouble) {
  Numbers().Check({{"t + 1ns", R"("2013-01-01T10:00:00.000000002Z")"},
                   {"t > '2013-01-01T05:00:00-05:00'", "true"},
                   {"t = TIMESTAMP '2013-01-01 10:00:00.000000001'", "true"},
                   {"t - TIMESTAMP '2013-01-01'", "36000000000001"},
                   {"t - INTERVAL '10' HOUR < '2013-01-01T00:00:01Z'", "true"},
                   {"t + '1 hour' - t = 60m", "true"},
                   {"t % 1h", "1"},
                   {"90m / 1h", "1.5"},
                   {"2 * 20ms + 1s / 2 = 540ms", "true"},
                   {"1.5 * 1s", "1500000000"}});
}

TEST(Values, AnIntegerServesAsNanoseconds) {
  Numbers().Check({{"ns > t", "true"},
                   {"ns - t", "2"},
                   {"t - ns < 1ms", "true"},
                   {"ns + 1s", "1357034401000000003"},
                   {"ns BETWEEN t - 2ns AND t + 2ns", "true"},
                   {"year(ns)", "2013"}});
}

TEST(Values, CastsRoundAndSpellAsSqlDoes) {
  Numbers().Check({{"CAST(2.5 AS INT)", "3"},
                   {"CAST(CAST(2.5 AS DOUBLE) AS INT)", "2"},
                   {"CAST(' 12 ' AS SMALLINT)", "12"},
                   {"CAST('1.5' AS INT)", "2"},
                   {"CAST('18446744073709551615' AS UBIGINT) = u", "true"},
                   {"CAST('-9223372036854775809' AS BIGINT)", "null"},
                   {"CAST('t' AS BOOLEAN)", "true"},
                   {"CAST(TRUE AS INT)", "1"},
                   {"CAST(f AS VARCHAR)", R"("0.1")"},
                   {"3.0 || ' ' || 1e20 || ' ' || TRUE || ' ' || 90s", R"("3.0 1e+20 true 90s")"},
                   {"CAST(t AS DATE)", R"("2013-01-01T00:00:00Z")"},
                   {"CAST(t AS BIGINT)", "1357034400000000001"},
                   {"CAST(CAST(1e15 AS FLOAT) AS VARCHAR)", R"("1000000000000000.0")"},
                   {"CAST('1h 30m' AS INTERVAL) = 90m", "true"}});
}

TEST(Values, TextIsOneDurationAsAnIntervalAndInACast) {
  Numbers().Check({{"INTERVAL '5 mins' = 5m", "true"},
                   {"CAST('5 mins' AS INTERVAL) = 5m", "true"},
                   {"INTERVAL '-1 day 6 hours' = -18h", "true"},
                   {"CAST('-1 day 6 hours' AS INTERVAL) = -18h", "true"},
                   {"INTERVAL '-1h30m' = -1h30m", "true"},
                   {"CAST('-1h30m' AS INTERVAL) = -1h30m", "true"},
                   {"CAST('1' || ' month' AS INTERVAL)", "null"}});
}

TEST(Values, ChoicesTakeTheTypeThatHoldsThemAll) {
  Numbers().Check({{"CASE WHEN a > 9 THEN 'x' END", "null"},
                   {"CASE a WHEN 1 THEN 1 WHEN 7 THEN 2.5 END", "2.5"},
                   {"CASE WHEN a = 7 THEN 1 ELSE 2.5 END", "1.0"},
                   {"coalesce(x, NULL, a)", "7"},
                   {"coalesce(u, 0)", "18446744073709551615"},
                   {"ifnull(s, 'none')", R"("none")"},
                   {"if(x = 1, t, '2000-01-01')", R"("2000-01-01T00:00:00Z")"}});
}

TEST(Parameters, TakeTheirTypeFromTheirContext) {
  Rig rig = Numbers();
  rig.parameters = {{"seven", std::string("7")},
                    {"half", std::string("0.5")},
                    {"day", std::string("2013-01-01")},
                    {"wait", std::string("20ms")},
                    {"n", int64_t{7}},
                    {"none", std::monostate()},
                    {"word", std::string("' OR 1")},
                    {"code", std::string("007")}};
  rig.Check({{"a = $seven AND '7' = $seven AND '7' = $n", "true"},
             {"a + $seven", "14"},
             {"a > $half AND a * $half = 3.5", "true"},
             {"a / $half", "14.0"},
             {"a IN ($half, $n)", "true"},
             {"t > $day", "true"},
             {"t + $wait - t", "20000000"},
             {"ns - $wait < t", "true"},
             {"a = $none", "null"},
             {"$none IS NULL AND $n = $seven", "true"},
             {"$word", R"("' OR 1")"},
             {"CAST($code AS VARCHAR)", R"("007")"},
             {"CAST($word AS INT)", "null"},
             {"a * CAST($half AS DOUBLE)", "3.5"}});
  rig.CheckErrors({{"a = $word", "$word is '' OR 1', which is not a number"},
                   {"t > $word", "is not a timestamp"},
                   {"a * $half", "write CAST($half AS DOUBLE)"},
                   {"a = $sevn", "$sevn has no value; did you mean 'seven'?"}});
}

TEST(Parameters, NeverChangeTheTypeOfAResult) {
  Rig rig = Numbers();
  for (const char* list :
       {"$p", "a + $p", "u + $p", "u - $p", "f * $p", "f / $p", "a / $p", "_time - $p", "1s * $p",
        "coalesce($p, a)", "coalesce(u, $p)", "abs($p)", "-$p", "$p + $p",
        "CASE WHEN $p > 1 THEN a ELSE x END", "nullif($p, a)"}) {
    std::set<uint64_t> types;
    for (const Parameter& value : {Parameter(), Parameter(int64_t{1}), Parameter(uint64_t{2}),
                                   Parameter(3.0), Parameter(std::string("4"))}) {
      rig.parameters = {{"p", value}};
      const absl::StatusOr<Record> record = rig.Select(list);
      ASSERT_OK(record) << list;
      types.insert(record->schema().fingerprint());
    }
    EXPECT_EQ(types.size(), 1) << list;
  }
}

TEST(Errors, GiveThePlaceTheProblemAndTheFix) {
  Rig rig = Numbers();
  EXPECT_EQ(rig.Bind("a + tenht").status().message(),
            "query:1:5: feed has no field 'tenht'; did you mean 'tenth'?\n"
            "  a + tenht\n"
            "      ^^^^^");
  rig.CheckErrors({{"s > 3", "cannot compare text with an integer"},
                   {"a = '3'", "cannot compare an integer with text"},
                   {"a IN (1, 'x')", "cannot compare"},
                   {"t > 1.5", "to_timestamp"},
                   {"t > 'noon'", "'noon' is not a timestamp"},
                   {"t < 5s", "cannot compare a timestamp with a duration"},
                   {"t + t", "'+' does not apply to a timestamp and a timestamp"},
                   {"s + 'x'", "join text with ||"},
                   {"f & 1", "'&' does not apply"},
                   {"s AND TRUE", "AND needs a condition, but this is text"},
                   {"a LIKE '1%'", "LIKE needs text"},
                   {"coalesce(a, s)", "cannot mix text with an integer"},
                   {"CAST(a AS INTEGR)", "did you mean 'INTEGER'?"},
                   {"CAST(tenth AS TIMESTAMP)", "to_timestamp"},
                   {"1e999", "too large"},
                   {"lower(a)", "lower() needs text"},
                   {"round()", "takes 1 or 2 arguments, not 0"},
                   {"nullif(a)", "takes 2 arguments, not 1"},
                   {"count(*)", "aggregate"},
                   {"now()", "use _time"}});
  EXPECT_TRUE(FailsWith(rig.Bind("lowr(s)"), absl::StatusCode::kUnimplemented, "mean 'lower'?"));
}

TEST(LargeIntegers, OneThatDoesNotFitIsNotSkippedAsNull) {
  Rig("table T { big: ulong; small: ulong; none: ulong = null; n: long; }",
      "{big: 9223372036854775808, small: 7, n: -1}")
      .Check({{"coalesce(big, n)", "null"},
              {"coalesce(none, small, n)", "7"},
              {"coalesce(none, n)", "-1"},
              {"greatest(n, big)", "null"},
              {"greatest(n, small)", "7"},
              {"least(big, n)", "-1"}});
}

TEST(LargeIntegers, KeepEveryDigitOfTheirText) {
  Rig().Check({{"'9007199254740993.0'::BIGINT", "9007199254740993"},
               {"'-9007199254740992.5'::BIGINT", "-9007199254740993"},
               {"'0.49999999999999999'::INT", "0"},
               {"'-0.5'::INT", "-1"},
               {"'9223372036854775807.5'::BIGINT", "null"}});
}

}  // namespace
}  // namespace dquob::expr
