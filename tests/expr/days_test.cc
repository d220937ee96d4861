// Dates, numbers of days, and times as text.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string_view>

#include "base/status.h"
#include "schemas/timestamp.h"
#include "tests/expr/rig.h"

namespace dquob::expr {
namespace {

class Days : public testing::Test, public Rig {
 protected:
  Days()
      : Rig(R"(table T {
              a: long (timestamp, date); b: long (timestamp, date); t: long (timestamp);
              stray: long (timestamp, date); n: ulong; days: [long] (timestamp, date);
              times: [long] (timestamp); none: [long] (timestamp);
            })",
            Cat("{a: ", Time("2023-12-30"), ", b: ", Time("2024-03-01"),
                ", t: ", Time("2024-03-01T06:30:00.25Z"), ", stray: ", Time("2024-03-02T23:00:00Z"),
                ", n: 1700000000123, days: [", Time("2024-02-28"), ", ", Time("2024-03-02"),
                "], times: [", Time("2020-01-01"), ", ", kNotATime, ", ", Time("2020-01-03"),
                "], none: [", kNotATime, "]}")) {}

  static int64_t Time(std::string_view text) { return ParseTimestamp(text).value_or(0); }
};

TEST_F(Days, AnIntegerBesideADateCountsDays) {
  Check({{"b - a", "62"},
         {"b - 1", R"("2024-02-29T00:00:00Z")"},
         {"(2 + a) || ''", R"("2024-01-01")"},
         {"t::DATE - make_date(2024, 2, 1)", "29"},
         {"'2024-03-11' - b", "10"},
         {"DATE '2261-01-01' - DATE '1700-01-01'", "204901"},
         {"(DATE '1700-01-01' + 204901) || ''", R"("2261-01-01")"},
         {"b + n", "null"},
         {"greatest(a, b) - coalesce(a, '2000-01-01')", "62"},
         {"time_bucket(7d, b) - a", "58"}});
}

TEST_F(Days, ADateBesideATimestampOrDurationIsItsMidnight) {
  Check({{"(b + 90m) || ''", R"("2024-03-01 01:30:00")"},
         {"epoch(t - b)", "23400.25"},
         {"b < t", "true"},
         {"if(true, b, t) || ''", R"("2024-03-01 00:00:00")"},
         {"b::TIMESTAMP + 1ns", R"("2024-03-01T00:00:00.000000001Z")"}});
}

TEST_F(Days, ANumberOfDaysBesideADurationIsThatLong) {
  parameters = {{"limit", "61d"}};
  Check({{"b - a > 61d", "true"},
         {"b - a > 62d", "false"},
         {"b - a = '62 days'", "true"},
         {"b - a > $limit", "true"},
         {"b - a - $limit", "1"},
         {"b - a IN (1, 62d)", "true"},
         {"abs(a - b) BETWEEN 61d AND 63", "true"},
         {"-(a - b) * 2 = 124d", "true"},
         {"(b - a) / 31d", "2.0"},
         {"epoch(b - a)", "5356800.0"},
         {"epoch_ms(b - a)", "5356800000"},
         {"day(t + (b - a))", "2"},
         {"coalesce(b - a, 0)::INTERVAL || ''", R"("62d")"},
         {"coalesce(b - a, 1h) || ''", R"("62d")"}});
}

TEST_F(Days, ATimeInAColumnOfDatesIsKept) {
  Check({{"stray || ''", R"("2024-03-02 23:00:00")"},
         {"stray::DATE || ''", R"("2024-03-02")"},
         {"stray - b", "1"}});
}

TEST_F(Days, ArraysOfDatesCountDaysToo) {
  Check({{"days - a", "[60,63]"},
         {"days[1] - days[0]", "3"},
         {"days + 1", R"(["2024-02-29T00:00:00Z","2024-03-03T00:00:00Z"])"},
         {"a + [1, 2]", R"(["2023-12-31T00:00:00Z","2024-01-01T00:00:00Z"])"},
         {"days - a > 61d", "[false,true]"},
         {"(days - a) / 2", "[30.0,31.5]"},
         {"array_max(days) || ''", R"("2024-03-02")"}});
}

TEST_F(Days, WhatIsNoDateIsRefused) {
  CheckErrors({{"a >= 20240101", "a number is not a date"},
               {"a IN (20240101)", "a number is not a date"},
               {"a + 1.5", "whole number of days"},
               {"year(b - a)", "needs a timestamp"},
               {"DATE '2023-02-29'", "is not a date"}});
}

TEST_F(Days, ASmallNumberBesideATimestampNeedsAUnit) {
  CheckErrors({{"t - a > 30", "write 30d, 30s or 30ns"},
               {"t - a IN (1, 2)", "needs a unit"},
               {"7 + t", "needs a unit"},
               {"t - 3600", "needs a unit"},
               {"t > 1700000000", "looks like seconds since 1970; write '2023-11-14T22:13:20Z'"},
               {"t BETWEEN 1700000000000 AND 1800000000000", "looks like milliseconds"}});
  Check({{"t - a > 0", "true"},
         {"t - a > 20000000", "true"},
         {"t > 1700000000000000000", "true"},
         {"(t - a) * 2 > 30d", "true"},
         {"(_time + 3) - _time = 3", "true"}});
}

TEST_F(Days, AParameterOrAnUnquotedDateNeedsAUnitToo) {
  parameters = {{"n", 30},
                {"year", "2025"},
                {"seconds", 1'800'000'000},
                {"month", "30d"},
                {"ns", int64_t{1'700'000'000'000'000'000}}};
  CheckErrors({{"t - a > $n", "needs a unit"},
               {"t + $n", "needs a unit"},
               {"a > $year", "would count nanoseconds"},
               {"t > 20250101", "would count nanoseconds"},
               {"t > $seconds", "looks like seconds"},
               {"a > 2025-01-01", "in quotes"},
               {"_time < 2025 - 1 - 1", "in quotes"},
               {"date_diff('day', a, b) > 30d", "date_diff() gives a number"},
               {"t + date_diff('day', a, b)", "date_diff() gives a number"},
               {"coalesce(a, n)", "cannot mix"}});
  Check({{"t - a > $month", "true"},
         {"a > $ns", "true"},
         {"t > CAST($n AS TIMESTAMP)", "true"},
         {"round(b - a, -1) = 60d AND trunc(b - a) > 30d AND CAST(b - a AS INT) > 30d", "true"},
         {"(a + date_diff('day', a, b)) = b", "true"},
         {"CAST('3' || 'M' AS INTERVAL)", "null"}});
}

TEST_F(Days, TimesAsTextAreSpeltAsInSql) {
  Check({{"t::VARCHAR", R"("2024-03-01 06:30:00.25")"},
         {"concat(a, '/', a::TIMESTAMP)", R"("2023-12-30/2023-12-30 00:00:00")"},
         {"DATE '1969-12-31 23:00' || ''", R"("1969-12-31")"},
         {"t::VARCHAR::TIMESTAMP = t", "true"}});
}

TEST_F(Days, ADurationMayBeWrittenAsAClock) {
  Check({{"'18:00:00'::INTERVAL = 18h", "true"},
         {"INTERVAL '-1:30' = -90m", "true"},
         {"'2 days 100:00:01.5'::INTERVAL = 6d4h1500ms", "true"},
         {"'1:60:00'::INTERVAL", "null"},
         {"'1:'::INTERVAL", "null"}});
}

TEST_F(Days, AUnitThatMayMeanMonthsIsRefused) {
  Check({{"1H30M = 90m", "true"}, {"3MS = 3ms", "true"}});
  CheckErrors({{"3M", "minutes or months"},
               {"INTERVAL '3' M", "minutes or months"},
               {"INTERVAL (n) M", "minutes or months"},
               {"t + '3M'", "minutes or months"},
               {"'1 month'::INTERVAL", "no fixed length"},
               {"time_bucket(3600, t)", "needs a unit"}});
}

TEST_F(Days, AnUnsignedCountIsAnIntegerLikeAnyOther) {
  Check({{"epoch_ms(n)", R"("2023-11-14T22:13:20.123Z")"},
         {"to_milliseconds(n) = 1700000000123ms", "true"}});
}

TEST_F(Days, ReductionsSkipAMissingTime) {
  Check({{"array_mean(times)", R"("2020-01-02T00:00:00Z")"},
         {"array_count(times)", "2"},
         {"array_min(times)", R"("2020-01-01T00:00:00Z")"},
         {"array_max(times)", R"("2020-01-03T00:00:00Z")"},
         {"array_min(none)", "null"},
         {"array_max(none)", "null"},
         {"array_mean(none)", "null"},
         {"len(times)", "3"}});
}

TEST_F(Days, AMissingTimeStaysMissing) {
  Check({{"times[1] IS NULL", "true"},
         {"times[::-1][1] IS NULL", "true"},
         {"times + 1d", R"(["2020-01-02T00:00:00Z",null,"2020-01-04T00:00:00Z"])"},
         {"least(times, t)", R"(["2020-01-01T00:00:00Z",null,"2020-01-03T00:00:00Z"])"},
         {"times::DATE + 1", R"(["2020-01-02T00:00:00Z",null,"2020-01-04T00:00:00Z"])"},
         {"times < t", "[true,false,true]"},
         {"times <> times", "[false,true,false]"},
         {"isnan(epoch(times))", "[false,true,false]"},
         {"year(times)", "null"},
         {"times - times[0]", "null"},
         {"times::BIGINT", "null"},
         {"year(times[NOT isnan(times)])", "[2020,2020]"}});
}

}  // namespace
}  // namespace dquob::expr
