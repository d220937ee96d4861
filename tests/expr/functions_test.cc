#include "query/expr/functions/functions.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "query/expr/array/hooks.h"
#include "tests/expr/rig.h"

namespace dquob::expr {
namespace {

TEST(Like, MatchesCharactersAndIsNoRegularExpression) {
  Rig().Check({{"'aéc' LIKE 'a_c'", "true"},
               {"'aéc' LIKE 'a__c'", "false"},
               {"'a𝌆' LIKE '%a_'", "true"},
               {"'abc' LIKE 'a.c'", "false"},
               {"'' LIKE '%%'", "true"},
               {"'ab' LIKE 'ab%b'", "false"},
               {"'xabyabzc' LIKE '%ab_c%'", "true"},
               {"'abc' NOT LIKE 'ABC'", "true"},
               {"'ÉCOLE Ω' ILIKE '%éc_le%ω'", "true"},
               {R"('a\c' LIKE 'a\c')", "true"},
               {"'50%' LIKE '50!%' ESCAPE '!'", "true"},
               {"'501' LIKE '50!%' ESCAPE '!'", "false"},
               {"'a' LIKE NULL", "null"},
               {"'a' LIKE 'a' || '!' ESCAPE '!'", "null"}});
  Rig().CheckErrors({{"'a' LIKE 'a!' ESCAPE '!'", "cannot end with its escape"},
                     {"'a' LIKE 'a' ESCAPE 'xy'", "one character"}});
}

TEST(Like, NeverBacktracks) {
  Rig().Check({{"repeat('a', 20000) LIKE repeat('%a_', 200) || '%b%'", "false"}});
}

TEST(TextFunctions, KeepBytesThatAreNotUtf8) {
  Rig rig;
  rig.parameters = {{"s", std::string("A\xff\xc3\xa9\xa9\xe2\x82")}};
  rig.Check({{"length($s)", "6"},
             {"$s LIKE 'A_é___' AND $s LIKE '%é___'", "true"},
             {"strlen(lower($s)) = 7 AND upper(lower($s)) = upper($s)", "true"}});
}

TEST(TextFunctions, CountCharactersFromOne) {
  Rig().Check(
      {{"upper('straße é') || lower('ΣÖ')", R"("STRAßE Éσö")"},
       {"length('aé') * 10 + strlen('aé')", "23"},
       {"substring('héllo', 2, 3)", R"("éll")"},
       {"substr('hello', -3)", R"("llo")"},
       {"substr('hello', 0, 2)", R"("h")"},
       {"substr('hello', 4, -2)", R"("el")"},
       {"SUBSTRING('hello' FROM 9)", R"("")"},
       {"left('héllo', 2) || right('héllo', 2)", R"("hélo")"},
       {"left('hello', -2) || right('hello', -3)", R"("hello")"},
       {"trim('  a ') || ltrim('éab', 'aé') || rtrim('cxx', 'x')", R"("abc")"},
       {"lpad('7', 4, 'ab') || rpad('hello', 2, '.')", R"("aba7he")"},
       {"replace('aXbXX', 'X', '--')", R"("a--b----")"},
       {"reverse('aé') || repeat('ab', 2)", R"("éaabab")"},
       {"strpos('éab', 'b') * 10 + POSITION('z' IN 'a')", "30"},
       {"contains('abc', 'b') AND starts_with('abc', 'ab') AND ends_with('abc', '')", "true"},
       {"split_part('a,b,c', ',', 2) || split_part('a,b,c', ',', -1)", R"("bc")"},
       {"split_part('a,b', ',', 3)", R"("")"},
       {"chr(unicode('é') + ascii(''))", R"("é")"},
       {"concat('a', NULL, 1) || concat_ws('-', 'x', NULL, 'y')", R"("a1x-y")"},
       {"'a' || NULL", "null"}});
}

TEST(MathsFunctions, KeepIntegersExactAndRoundHalfAwayFromZero) {
  Rig().Check({{"abs(-9007199254740993)", "9007199254740993"},
               {"round(-2.5)", "-3.0"},
               {"round(1.2345, 2)", "1.23"},
               {"round(1250, -2)", "1300"},
               {"round(1e308, 5)", "1e+308"},
               {"trunc(-1.99, 1)", "-1.9"},
               {"floor(-0.5) + ceil(0.5) + sign(-3)", "-1.0"},
               {"2 ^ 10 + sqrt(9) + hypot(3, 4)", "1032.0"},
               {"log(1000) + log2(8) + log(3, 9) + ln(1)", "8.0"},
               {"degrees(atan2(1, 1))", "45.0"},
               {"asin(2)", "null"},
               {"gcd(-12, 18) + lcm(4, 6) + bit_count(7) + mod(7, 4)", "24"},
               {"greatest(1, NULL, 2.5)", "2.5"},
               {"least('b', 'a')", R"("a")"},
               {"isinf(CAST('inf' AS DOUBLE) + 1) AND isfinite(1)", "true"}});
}

TEST(TimeFunctions, UseTheUtcCalendarOnBothSidesOf1970) {
  Rig rig("table T { t: long (timestamp); old: long (timestamp); }",
          "{t: 1609677296123456789, old: -1}");  // 2021-01-03T12:34:56.123456789Z, a Sunday.
  rig.Check(
      {{"concat_ws(' ', year(t), quarter(t), month(t), day(t), hour(t), minute(t), second(t))",
        R"("2021 1 1 3 12 34 56")"},
       {"concat_ws(' ', isoyear(t), week(t), dayofweek(t), isodow(t), dayofyear(t))",
        R"("2020 53 0 7 3")"},
       {"concat_ws(' ', year(old), day(old), hour(old), millisecond(old))",
        R"("1969 31 23 59999")"},
       {"EXTRACT(dow FROM t) + date_part('Years', t)", "2021"},
       {"date_trunc('week', t)", R"("2020-12-28T00:00:00Z")"},
       {"date_trunc('quarter', old)", R"("1969-10-01T00:00:00Z")"},
       {"time_bucket(15m, t)", R"("2021-01-03T12:30:00Z")"},
       {"date_diff('year', old, t) * 100 + date_diff('day', t, t + 12h)", "5201"},
       {"epoch_ms(t)", "1609677296123"},
       {"epoch(1500ms)", "1.5"},
       {"to_timestamp(1305031102.175304)", R"("2011-05-10T12:38:22.175304Z")"},
       {"to_timestamp(1e18)", "null"},
       {"make_timestamp(2020, 2, 29, 1, 2, 3.5)", R"("2020-02-29T01:02:03.5Z")"},
       {"make_date(2021, 2, 29)", "null"},
       {"to_minutes(90) = to_seconds(5400.0)", "true"},
       {"strftime(t, '%a %-d %b %Y, %I:%M:%S.%g %p %%')", R"("Sun 3 Jan 2021, 12:34:56.123 PM %")"},
       {"dayname(t) || monthname(old)", R"("SundayDecember")"},
       {"strptime('3/Feb/21 1:02:03.5 pm -0130', '%d/%b/%y %I:%M:%S.%f %p %z')",
        R"("2021-02-03T14:32:03.5Z")"},
       {"strptime('2021-02-30', '%F')", "null"}});
  rig.CheckErrors(
      {{"date_trunc('dy', t)", "did you mean 'day'?"}, {"strftime(t, '%Q')", "cannot have '%Q'"}});
}

TEST(Functions, EveryOneIsDocumented) {
  std::ifstream file("docs/expressions.md");
  const std::string page(std::istreambuf_iterator<char>(file), {});
  const std::vector<std::string> elsewhere = ArrayFunctionNames();
  for (const std::string& name : BuiltinFunctionNames()) {
    if (testing::Value(elsewhere, testing::Contains(name))) continue;
    EXPECT_TRUE(page.find(Cat("`", name, "(")) != std::string::npos ||
                page.find(Cat("`", name, "`")) != std::string::npos)
        << name;
  }
}

}  // namespace
}  // namespace dquob::expr
