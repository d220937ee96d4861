// tests/differential compares these functions' values with DuckDB's. This holds the rest.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <re2/re2.h>

#include <random>
#include <span>
#include <string>
#include <vector>

#include "base/status.h"
#include "dquob/extension.h"
#include "query/expr/event_budget.h"
#include "tests/expr/rig.h"
#include "tests/support/status_matchers.h"

namespace dquob::expr {
namespace {

using testing::HasSubstr;

class TextLibrary : public testing::Test, public Rig {
 protected:
  TextLibrary()
      : Rig("enum Gas: byte { O3, CH4 } table T { n: int; s: string; bad: string; gas: Gas; "
            "t: long (timestamp); bytes: [ubyte]; tags: [string]; v: [float]; }",
            R"({"n": 3, "s": "a1,b22", "bad": "({%\\", "gas": "CH4", "t": 1706695200000000000,
                "bytes": [97, 98, 99], "tags": ["x1", "y"], "v": [0.1, 2]})") {}

  std::string Within(const Limits& limits, const std::string& expression) {
    const EventBudget budget(limits);
    return std::string(Select(expression).status().message());
  }
};

TEST_F(TextLibrary, ABadConstantPatternIsRefusedAndABadComputedOneIsNull) {
  parameters = {{"p", "[a"}};
  CheckErrors({{"regexp_matches(s, 'a(')", "1:26: this is not a regular expression: missing )"},
               {"regexp_matches(s, '^' || $p)", "missing ]"},
               {"regexp_matches(s, '(?=a)')", "RE2 has no look-around"},
               {R"(regexp_matches(s, '(a)\1'))", "no back-references"},
               {R"(regexp_matches(s, '\pL{1000}'))", "needs more than 2 MiB"},
               {"regexp_matches(s, 'a', 'x')", "there is no option 'x'"},
               {"regexp_matches(s, 'a', 'g')", "only for regexp_replace()"},
               {"regexp_matches(s, 'a', s)", "needs constant options"},
               {"regexp_matches(s)", "takes 2 to 3 arguments, not 1"},
               {"regexp_extract(s, 'a', 10)", "from 0 to 9"},
               {"regexp_extract(s, 'a', 'i')", "a group's number here"},
               {R"(regexp_replace(s, 'a', '\1'))", "the pattern has no group 1"},
               {R"(regexp_replace(s, 'a', '\q'))", "for a backslash"}});
  EXPECT_THAT(Value(Cat("regexp_matches(s, '", std::string(20'000, 'a'), "')")),
              HasSubstr("16384 bytes"));
  Check({{"regexp_matches(s, bad)", "null"},
         {"regexp_matches(s, NULL)", "null"},
         {"regexp_matches(s, repeat(s, 5000))", "null"},
         {"regexp_replace(s, 'a', bad)", "null"},
         {"regexp_extract(s, '(a)', n * 4)", "null"},
         {R"(regexp_extract(s, '(a)(1),(b\d)', n))", R"("b2")"},
         {"regexp_matches(gas, '^CH')", "true"},
         {R"(tags[regexp_matches(tags, '\d')])", R"(["x1"])"}});
}

TEST_F(TextLibrary, ReplacingAgreesWithTheLibrarysOwn) {
  std::mt19937 random(3);
  const auto joined = [&](std::vector<std::string> pieces, size_t most) {
    std::string text;
    for (size_t count = random() % most; count > 0; --count)
      text += pieces[random() % pieces.size()];
    return text;
  };
  for (int round = 0; round < 400; ++round) {
    const std::string text = joined({"a", "b", "é", " "}, 7);
    const std::string pattern =
        Cat("(", joined({"a", "b*", "a?", "|", ".", "^", "$", "é+", "a*?"}, 4), ")");
    const bool global = round % 3 != 0;
    std::string wanted = text;
    if (global) {
      RE2::GlobalReplace(&wanted, pattern, R"(<\1>)");
    } else {
      RE2::Replace(&wanted, pattern, R"(<\1>)");
    }
    // Every other pattern is computed, and so passes through the thread's cache.
    const std::string call =
        Cat("regexp_replace('", text, "', '", pattern, "'", round % 2 == 0 ? "" : " || left(s, 0)",
            R"(, '<\1>', ')", global ? "g" : "", "')");
    EXPECT_EQ(Value(call), Cat("\"", wanted, "\"")) << call;
  }
}

TEST_F(TextLibrary, EachKeepsToTheLimitsOfAnEvent) {
  for (const char* costly :
       {"regexp_matches(repeat(s, 500), '(a|b){100}x')", "regexp_matches(s, repeat(s, 9) || 'new')",
        "regexp_replace(repeat('a', n * 1000), 'a.*b|a', '', 'g')",
        "json_extract(repeat(s, 5000), 'a')", "printf('%100000d%100000d', n, n)",
        "string_split(repeat(s, 5000), '')", "md5(repeat(s, 20000))", "hash(repeat(s, 20000))"}) {
    EXPECT_THAT(Within({.work = 100'000}, costly), HasSubstr("steps of work")) << costly;
    EXPECT_EQ(Within({}, costly), "") << costly;
  }
  // A run of one kind of character is never searched twice.
  EXPECT_EQ(Within({.work = 100'000}, R"(regexp_replace(repeat(s, 500), '\d+', '', 'g'))"), "");
  for (const char* large : {"regexp_replace(repeat(s, 50), '', repeat(s, 50), 'g')",
                            "format('{:20000}', n)", "hex(repeat(s, 1000))",
                            "string_split(repeat(s, 500), '')", "json_extract(repeat(s, 99), 0)"}) {
    EXPECT_THAT(Within({.work_memory = 10'000}, large), HasSubstr("too many bytes")) << large;
  }
}

TEST_F(TextLibrary, AClauseHasALimitedNumberOfPatterns) {
  for (const char* text : {"s", "tags"}) {
    std::string condition;
    for (int i = 0; i < 1000; ++i) condition += Cat("regexp_matches(", text, ", '", i, "') OR ");
    // The limit is met before the last pattern is compiled.
    EXPECT_THAT(Value(condition + "regexp_matches(s, '(')"), HasSubstr("passes the limit"));
  }
}

TEST_F(TextLibrary, TermsCanRunAtTheSource) {
  for (const char* term : {R"(regexp_matches(s, '\d''', 'i'))", "hash(n) % 10 = 0",
                           "json_extract(s, '$.a') = printf('%d', n)",
                           "list_contains(string_split(s, ','), md5(s))"}) {
    EXPECT_EQ(Must(Terms(term))[0].pushdown, term);
  }
  EXPECT_TRUE(Must(Bind("hash(n, t) % 10 = 0"))->facts.inline_safe);
  EXPECT_FALSE(Must(Bind("hash(s)"))->facts.inline_safe);
}

TEST_F(TextLibrary, FormatsSuitTheirValuesOrAreRefused) {
  parameters = {{"p", "007"}};
  Check(
      {{"format('{} {:d} {} {}', gas, gas, t, 90m)", "\"CH4 1 2024-01-31 10:00:00 90m\""},
       {"printf('%s %s %.1f %c', n, 1.5, n, 233)", "\"3 1.5 3.0 é\""},
       {"printf('%s %d %.1f', $p, $p, $p)", "\"007 7 7.0\""},
       {"format('{:é^5}|{:>10,.2f}|{:_}', n, 1234.5, -1234567)", "\"éé3éé|  1,234.50|-1_234_567\""},
       {"printf('%-05d|%05f|%a', n, 'inf'::DOUBLE, 1.5)", "\"3    |  inf|0x1.8p+0\""},
       {"format('{}', NULL)", "null"},
       {"printf('%c', -n)", "null"},
       {"format(bad, n)", "null"},
       {"printf(left(s, 0) || '%d', s)", "null"}});
  CheckErrors({{"format('{} {}', n)", "more values than the 1 given"},
               {"format('{0} {}', n)", "number all of them, or none"},
               {"format('{', n)", "ends inside a field"},
               {"format('}')", "write }}"},
               {"format('{name}', n)", "cannot have 'n'"},
               {"format('{:.2d}', n)", "gives an integer a precision"},
               {"printf('%*d', 5, n)", "cannot have '*'"},
               {"printf('%99999999999999999999d', n)", "at most 100000"},
               {"printf('%d', 1.5)", "'d' needs an integer, but this is a double"},
               {"printf('%f', t)", "'f' needs a number, but this is a timestamp"},
               {"format('{}', v)", "this is a vector"}});
}

TEST_F(TextLibrary, JsonPathsAreCheckedAndDeepDocumentsAreNull) {
  Check({{R"(json_extract('{"a/b": {"~": 1}}', '/a~1b/~0'))", R"("1")"},
         {R"(json_extract('{"a\"b": [4]}', '$."a\"b"[#-1]'))", R"("4")"},
         {"json_extract('[1]', '$[#]')", "null"},
         {"json_extract('[1]', '$' || bad)", "null"},
         {"len(json_extract(repeat('[', 256) || repeat(']', 256), 0))", "510"},
         {"json_extract(repeat('[', 100000) || repeat(']', 100000), 0)", "null"},
         {"json_extract('[' || repeat('0,', 200000) || '7]', -1)", R"("7")"}});
  CheckErrors({{"json_extract(s, '$.a[x]')", "goes wrong at '[x]'"},
               {"json_extract(s, '$a')", "goes wrong at 'a'"},
               {"json_extract(s, '$.\"a')", "goes wrong"},
               {"json_extract(s, '$.a[*]')", "wildcard"}});
}

TEST_F(TextLibrary, HashesNeverChange) {
  Check({{"hash(1)", "4717996019076358352"},
         {"hash('abcdefghijklmnopq')", "4399121459888203634"},
         {"hash(1, NULL)", "17970267147294058266"},
         {"hash(t) = hash(t + 1ns)", "false"},
         {"md5(bytes)", R"("900150983cd24fb0d6963f7d28e17f72")"},
         {"hex(bytes[::-1])", R"("636261")"}});
  CheckErrors({{"hash(v)", "give it the fields or elements"}, {"md5(n)", "md5() needs text"}});
}

TEST_F(TextLibrary, ListsAreArrays) {
  Check({{"string_split(s, ',')", R"(["a1","b22"])"},
         {"split(s, ',')[0]", R"("a1")"},
         {"split(s, '')[split(s, '') > '9']", R"(["a","b"])"},
         {"list_contains(tags, 'y') AND array_has(v, 0.1)", "true"},
         {"list_contains(v, NULL)", "null"},
         {"list_sum(bytes)", "294"},
         {"list_bool_or(v > 1) AND NOT list_bool_and(v > 1)", "true"}});
  CheckErrors({{"list_contains(s, 'a')", "needs a vector or an array"},
               {"list_contains(v, v)", "looks for one value"},
               {"list_contains(tags, 1)", "cannot compare"}});
}

TEST_F(TextLibrary, AddingMonthsKeepsToTheMonth) {
  Check({{"date_add('month', 1, t)", R"("2024-02-29T10:00:00Z")"},
         {"date_add('months', -14, t)", R"("2022-11-30T10:00:00Z")"},
         {"date_add('year', 1, DATE '2024-02-29')", R"("2025-02-28T00:00:00Z")"},
         {"date_add('week', n, t)", R"("2024-02-21T10:00:00Z")"},
         {"date_add('2024-01-01', 1h)", R"("2024-01-01T01:00:00Z")"},
         {"date_add('century', 3, t)", "null"},
         {"date_add('year', 9223372036854775807, t)", "null"},
         {"last_day(t) - DATE '2024-01-01'", "30"}});
  CheckErrors({{"date_add('mnth', 1, t)", "did you mean 'month'"}});
}

TEST_F(TextLibrary, AUsersFunctionOfSuchANameIsStillCalled) {
  const auto mine = [](std::span<const Function::Argument>) {
    return Function::Result(int64_t{42});
  };
  for (const char* name : {"hash", "split", "lower"}) {
    ASSERT_OK(registry->Add(Function{.name = name,
                                     .arguments = {Function::Type::kString},
                                     .result = Function::Type::kInteger,
                                     .call = mine}));
  }
  Check({{"hash(s)", "42"}, {"split(s)", "42"}, {"lower('A')", R"("a")"}});
}

}  // namespace
}  // namespace dquob::expr
