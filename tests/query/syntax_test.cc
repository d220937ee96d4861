#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "query/script.h"
#include "query/syntax/parser.h"
#include "query/syntax/printer.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using Pair = std::pair<const char*, const char*>;

// The canonical text, or the error.
std::string Reprinted(const std::string& expression) {
  const absl::StatusOr<ast::Expr> tree = ParseExpression({"query", expression});
  return tree.ok() ? Print(*tree) : std::string(tree.status().message());
}

std::string Canonical(const std::string& text) {
  const absl::StatusOr<Script> script = Script::Parse(text, "query");
  return script.ok() ? script->Canonical() : std::string(script.status().message());
}

std::string Repeated(const std::string& piece, size_t times) {
  std::string text;
  for (size_t i = 0; i < times; ++i) text += piece;
  return text;
}

TEST(Syntax, OperatorsHaveThePrecedenceOfDuckDb) {
  // The printer keeps only the parentheses that matter.
  for (const auto& [typed, canonical] : {
           Pair{"a or (b and (not c))", "a OR b AND NOT c"},
           Pair{"(a or b) and not (c and d)", "(a OR b) AND NOT (c AND d)"},
           Pair{"not ((a = b) is null)", "NOT a = b IS NULL"},
           Pair{"(a between 1 and 2) = (b like c || d)", "a BETWEEN 1 AND 2 = b LIKE c || d"},
           Pair{"((a | b) & c) << (d + e)", "a | b & c << d + e"},
           Pair{"(a & 4) > 0", "a & 4 > 0"},
           Pair{"(a - b) - (c - (d // e))", "a - b - (c - d // e)"},
           Pair{"-a ^ 2 ** 3 * 4", "pow(pow(-a, 2), 3) * 4"},
           Pair{"-a.b[1]::int", "-CAST(a.b[1] AS INT)"},
           Pair{"~a + 1 & 2", "~(a + 1) & 2"},
           Pair{"a-1 - -(-b)", "a - 1 - -(-b)"},
       }) {
    EXPECT_EQ(Reprinted(typed), canonical);
  }
}

TEST(Syntax, EachSpellingHasOneCanonicalForm) {
  for (const auto& [typed, canonical] : {
           Pair{"a != b or a == +b", "a <> b OR a = b"},
           Pair{"\"plain\".\"two words\".from", R"(plain."two words"."from")"},
           Pair{"'it''s' not ilike \"a\"\"b\" escape '!'",
                R"('it''s' NOT ILIKE "a""b" ESCAPE '!')"},
           Pair{"[0x1F, 1_000, .5, 1.E+3, -(7)]", "[31, 1000, .5, 1.e+3, -7]"},
           Pair{"x not in [1, 2]", "x NOT IN (1, 2)"},
           Pair{"case a when 1 then b else null end", "CASE a WHEN 1 THEN b END"},
           Pair{"a is not distinct from b", "a IS NOT DISTINCT FROM b"},
           Pair{"try_cast(a as double precision)", "CAST(a AS DOUBLE)"},
           Pair{"date '2020-01-01'", "DATE '2020-01-01'"},
           Pair{"a precedes b within $n step", "a PRECEDES b WITHIN $n STEPS"},
           Pair{"timestamp with time zone 'x' < timestamp", "TIMESTAMP 'x' < timestamp"},
           Pair{"extract(HOUR from t)", "date_part('hour', t)"},
           Pair{"Trim(trailing 'x' from s)", "rtrim(s, 'x')"},
           Pair{"größe\u00A0> $n", "größe > $n"},
       }) {
    EXPECT_EQ(Reprinted(typed), canonical);
  }
}

TEST(Syntax, DurationsAreExact) {
  EXPECT_EQ(Reprinted("[1000ms, 1.5h, 90d, 1h30m, 0.000000001s, -20us, 0ns]"),
            "[1s, 90m, 90d, 90m, 1ns, -20us, 0s]");
  EXPECT_EQ(Reprinted("[INTERVAL '20' MILLISECOND, INTERVAL 2 days, INTERVAL '1 day -1 hour']"),
            "[20ms, 2d, 23h]");
  EXPECT_EQ(Reprinted("t + INTERVAL (n + 1) SECOND"), "t + (n + 1) * 1s");
  EXPECT_EQ(Reprinted("9223372036.854775807s"), "9223372036854775807ns");
  EXPECT_THAT(Reprinted("9223372036.854775808s"), testing::HasSubstr("292 years"));
  EXPECT_THAT(Reprinted("0.5ns"), testing::HasSubstr("whole number of nanoseconds"));
  EXPECT_THAT(Reprinted("INTERVAL '1' MONTH"), testing::HasSubstr("no fixed length"));
}

TEST(Syntax, ColonsInASubscriptMakeASlice) {
  EXPECT_EQ(Reprinted("v[a:1] + C:1.x"), "v[a:1] + \"C:1\".x");
  EXPECT_EQ(Reprinted("v[:, ::-1, 1::2, a::b, 1:2:, -10:, $i:$j]"),
            "v[:, ::-1, 1::2, a::b, 1:2, -10:, $i:$j]");
  EXPECT_EQ(Reprinted("v[a::int:b]"), "v[CAST(a AS INT):b]");
  EXPECT_EQ(Reprinted("v[a::ubyte, b::ulong]"), "v[CAST(a AS UBYTE), CAST(b AS ULONG)]");
  EXPECT_EQ(Reprinted("v[a: :long]"), "v[a: :long]");
}

TEST(Syntax, CanonicalStatementsPrintAsTheyParse) {
  for (const char* text : {
           "CREATE OR REPLACE VIEW sys.v AS SELECT a.*, b AS c FROM x AS a UNION ALL SELECT * FROM "
           "y",
           "CREATE RULE C:1 ON a, \"b-c\" DISABLED IF SELECT a FROM a, \"b-c\" "
           "THEN FUNC f(1, 'x'), ENABLE RULE C:2, DISABLE RULE r",
           "SELECT * FROM a [AUTO 30s], b [ROWS 5], c [RANGE 1m], d [LATEST], e [LATEST BY k, j] "
           "AS r",
           "SELECT * FROM a JOIN b ON a MEETS b LEFT JOIN c ON b PRECEDES c WITHIN 3h",
           "SELECT * FROM a ASOF LEFT JOIN b ON a._time >= b._time NEAREST JOIN c WITHIN 20ms",
           "SELECT * FROM a NEAREST LEFT JOIN b ON (a PRECEDES b) WITHIN 1s",
           "SELECT PERIOD(s, e) OVERLAPS PERIOD(1, 2) FROM a",
           "SELECT count(*) FROM a GROUP BY TUMBLE(12 STEPS), k HAVING count(*) > 1",
           "SELECT sum(x) FROM a GROUP BY HOP(1h, 5m)",
       }) {
    EXPECT_EQ(Canonical(text), text);
  }
}

TEST(Syntax, ARuleInThePapersStyleParses) {
  EXPECT_EQ(Canonical("CREATE RULE C:1 ON Data_Ev, Request_Ev\r\nIF\r\n  SELECT Data_Ev\r\n"
                      "  FROM Data_Ev as d, Request_Ev as r\r\n  WHERE\r\n"
                      "    ((d.lat >= r.south or d.lat <= r.north) and (d.lon > 0)) or\r\n\r\n"
                      "    d.level >= 30 and d.timestep % 12 = 0\r\nTHEN\r\n  FUNC ppm2ppb\r\n"),
            "CREATE RULE C:1 ON Data_Ev, Request_Ev IF SELECT Data_Ev "
            "FROM Data_Ev AS d, Request_Ev AS r WHERE (d.lat >= r.south OR d.lat <= r.north) "
            "AND d.lon > 0 OR d.level >= 30 AND d.timestep % 12 = 0 THEN FUNC ppm2ppb");
}

TEST(Syntax, UnsupportedSqlIsRefusedByName) {
  for (const auto& [text, reason] : {
           Pair{"SELECT DISTINCT ON (a) b FROM t", "DISTINCT ON is not supported"},
           Pair{"SELECT a FROM t ORDER BY ALL", "ORDER BY ALL is not supported"},
           Pair{"SELECT sum(a) OVER (ORDER BY a GROUPS 1 PRECEDING) FROM t",
                "GROUPS is not supported"},
           Pair{"SELECT * RENAME (a AS b) FROM t", "RENAME is not supported"},
           Pair{"WITH RECURSIVE v AS (SELECT a FROM v) SELECT a FROM v",
                "RECURSIVE is not supported"},
           Pair{"SELECT a FROM t WHERE a IN (SELECT a FROM u)", "a subquery can only follow FROM"},
           Pair{"SELECT a FROM t WHERE EXISTS (SELECT a FROM u)",
                "a subquery can only follow FROM"},
           Pair{"SELECT a FROM t NATURAL JOIN u", "NATURAL JOIN is not supported"},
           Pair{"SELECT a FROM t EXCEPT SELECT a FROM u", "EXCEPT is not supported"},
           Pair{"SELECT a FROM t GROUP BY ROLLUP (a)", "GROUP BY ROLLUP is not supported"},
           Pair{"SELECT a FROM read_csv('x')", "table functions are not supported"},
       }) {
    EXPECT_TRUE(FailsWith(Script::Parse(text, "q"), StatusCode::kInvalidArgument, reason)) << text;
  }
}

TEST(Syntax, AMistakeIsExplainedWhereItIs) {
  for (const auto& [text, message] : {
           Pair{"-- nothing", "q:1:1: expected SELECT, CREATE RULE or CREATE VIEW, found the end"},
           Pair{"SELEC a FROM t", "found 'SELEC'; did you mean 'SELECT'?"},
           Pair{"SELECT a FORM t", "q:1:10: unexpected 'FORM'; did you mean 'FROM'?"},
           Pair{"SELECT a FROM t WHER a > 1", "q:1:17: unexpected 'WHER'; did you mean 'WHERE'?"},
           Pair{"SELECT a FROM t WHERE", "q:1:22: expected an expression, found the end"},
           Pair{"SELECT a FROM t SELECT b FROM u", "q:1:17: expected ';'"},
           Pair{"SELECT (a FROM t", "q:1:11: expected ')', found 'FROM'"},
           Pair{"SELECT 'a FROM t", "q:1:8: this string has no closing quote"},
           Pair{"SELECT a /* FROM t", "q:1:10: this comment has no closing"},
           Pair{"SELECT \u2018a\u2019 FROM t", "q:1:8: use straight quotes"},
           Pair{"SELECT '\xFF' FROM t", "q:1:9: the text is not UTF-8"},
           Pair{"SELECT 2x FROM t", "q:1:8: this is not a number"},
           Pair{"SELECT a FROM my-feed", "q:1:17: a name with '-' needs"},
           Pair{"SELECT a FROM \"(select)\"", "cannot begin with '('"},
           Pair{"SELECT 1 < a < 5 FROM t", "q:1:14: comparisons cannot be chained"},
           Pair{"SELECT t.* + 1 FROM t", "q:1:10: * can only be a whole column"},
           Pair{"SELECT PERIOD(a, b) FROM t", "q:1:8: PERIOD can only be used with"},
           Pair{"SELECT a OVERLAPS b FROM t", "q:1:10: OVERLAPS needs PERIOD"},
           Pair{"SELECT v[] FROM t", "q:1:10: expected an index or a slice"},
           Pair{"SELECT a FROM t JOIN u", "expected ON"},
           Pair{"SELECT a FROM t THEN FUNC f", "q:1:17: only a rule has actions"},
           Pair{"CREATE RULE r IF SELECT a FROM t THEN f", "expected FUNC, ENABLE RULE or"},
       }) {
    EXPECT_TRUE(FailsWith(Script::Parse(text, "q"), StatusCode::kInvalidArgument, message)) << text;
  }
}

TEST(Syntax, TheCaretCountsCharacters) {
  const Source source{"ozone.sql", "SELECT *\r\n\tWHERE 'é' = levl\r\n"};
  EXPECT_EQ(source.Error({24, 28}, "no such field").message(),
            "ozone.sql:2:14: no such field\n"
            "  WHERE 'é' = levl\n"
            "              ^^^^");
}

TEST(Syntax, ALongLineIsCutAroundThePlace) {
  const Source source{"q", Repeated("é", 500) + "here" + Repeated("z", 500)};
  EXPECT_EQ(source.Error({1000, 1004}, "look").message(),
            "q:1:501: look\n  ..." + Repeated("é", 30) + "here" + Repeated("z", 56) + "...\n" +
                Repeated(" ", 35) + "^^^^");
}

TEST(Syntax, DeepTextIsRefusedWithItsLimit) {
  for (const char* opening :
       {"(", "-  ", "NOT ", "f(", "[", "v[", "CASE WHEN ", "a + ", "a IN (", "INTERVAL (", "~"}) {
    EXPECT_TRUE(FailsWith(Script::Parse("SELECT " + Repeated(opening, 20'000), "q"),
                          StatusCode::kResourceExhausted, "the limit is"))
        << opening;
  }
  for (const char* suffix : {".a", "[0]", "::int", " IS NULL", " ^ 2"}) {
    EXPECT_TRUE(FailsWith(Script::Parse("SELECT a" + Repeated(suffix, 20'000), "q"),
                          StatusCode::kResourceExhausted, "the limit is 1000"))
        << suffix;
  }
  EXPECT_TRUE(FailsWith(Script::Parse(Repeated("(", 20'000), "q"), StatusCode::kResourceExhausted));
  EXPECT_TRUE(FailsWith(Script::Parse(std::string(Limits().query_bytes + 1, ' '), "q", {}),
                        StatusCode::kResourceExhausted, "the limit is 4MiB"));
}

TEST(Syntax, LongChainsStayFlat) {
  for (const std::string& text :
       {"a" + Repeated(" OR b = 1", 20'000), "a" + Repeated(" AND b", 20'000),
        "a IN (0" + Repeated(", 1", 20'000) + ")"}) {
    const ast::Expr tree = Must(ParseExpression({"q", text}));
    EXPECT_LE(tree.height, 3);
    EXPECT_TRUE(Print(tree) == text);
  }
}

TEST(Script, ListsWhatItNeeds) {
  const Script script = Must(Script::Parse(
      "CREATE VIEW Ozone AS SELECT $a FROM ozone [ROWS $b] JOIN Late ON $c;"
      "CREATE RULE late IF SELECT $a FROM sys.windows, Ozone WHERE $d THEN FUNC f($e);"
      "SELECT 1 FROM sys.windows GROUP BY TUMBLE($f) HAVING $g",
      "q"));
  EXPECT_THAT(script.Sources(), ElementsAre("ozone", "sys.windows"));
  EXPECT_THAT(script.ParameterNames(), ElementsAre("a", "b", "c", "d", "e", "f", "g"));
}

TEST(Script, AQuotedNameServesAsAChannelAndAsAField) {
  EXPECT_EQ(QuoteName("time"), "time");
  for (const std::string name : {"time", "select", "a.b", "C:1", "2nd", "say \"hi\"", "order"}) {
    const Script script =
        Must(Script::Parse("SELECT " + QuoteName(name) + " FROM " + QuoteName(name), "q"));
    EXPECT_THAT(script.Sources(), ElementsAre(name));
    EXPECT_EQ(script.tree().statements[0].query.selects[0].columns[0].value.text, name);
  }
}

}  // namespace
}  // namespace dquob
