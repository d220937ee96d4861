#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <span>
#include <string>
#include <string_view>

#include "absl/strings/match.h"
#include "query/script.h"
#include "query/syntax/parser.h"
#include "query/syntax/printer.h"
#include "tests/support/status_matchers.h"

namespace dquob {
namespace {

constexpr std::string_view kLeaves[] = {
    "a",    "end",  "long", "interval", "date", "\"not\"",  "\"a b\"",  "C:1",       "1",
    "-1",   "2.5",  "1e3",  "1.",       "20ms", "-1h",      "'x'",      "''''",      "$p",
    "NULL", "TRUE", "[]",   "f()",      "both", "count(*)", "DATE 'd'", "a MEETS b", "a PRECEDES b",
};

// Each `_` stands for an expression.
constexpr std::string_view kForms[] = {
    "_ OR _",
    "_ AND _",
    "NOT _",
    "_ = _",
    "_ <= _",
    "_ + _",
    "_ - _",
    "_ * _",
    "_ // _",
    "_ ^ _",
    "- _",
    "~ _",
    "_ || _",
    "_ & _",
    "_ << _",
    "_ IS NULL",
    "_ IS NOT TRUE",
    "_ IS DISTINCT FROM _",
    "_ NOT BETWEEN _ AND _",
    "_ IN (_, _)",
    "_ LIKE _",
    "_ ILIKE _ ESCAPE _",
    "_ .x",
    "_[_]",
    "_[_ : _]",
    "_[_ : : _, :]",
    "_::int",
    "CAST(_ AS text)",
    "F(_, _)",
    "trim(_)",
    "f(DISTINCT _ ORDER BY _ DESC NULLS FIRST, _) FILTER (WHERE _)",
    "f(_ IGNORE NULLS) OVER (PARTITION BY _ ORDER BY _ ROWS (_) PRECEDING)",
    "f() OVER (ORDER BY _ RANGE BETWEEN CURRENT ROW AND (_) FOLLOWING)",
    "[_, _]",
    "INTERVAL (_) DAY",
    "CASE WHEN _ THEN _ END",
    "CASE _ WHEN _ THEN _ ELSE _ END",
    "a PRECEDES b WITHIN _",
    "a PRECEDES b WITHIN n + _ STEPS",
    "PERIOD(_, _) CONTAINS PERIOD(_, _)",
};

constexpr std::string_view kStatements[] = {
    "SELECT _, _ AS c FROM t WHERE _",
    "CREATE RULE C:1 ON a.b, c DISABLED IF SELECT t.* FROM a.b [ROWS _] t, c THEN FUNC f(_), "
    "ENABLE "
    "RULE r:2; SELECT * FROM C:1",
    "CREATE OR REPLACE VIEW v AS (SELECT _ FROM a ASOF LEFT JOIN b [LATEST BY _] ON _) UNION ALL "
    "SELECT * FROM a NEAREST JOIN b ON (_) WITHIN _",
    "SELECT _ FROM t GROUP BY HOP(_ STEPS, _ STEPS), _ HAVING _",
    "WITH v AS (SELECT DISTINCT _ FROM t LIMIT _) SELECT * EXCLUDE (a) REPLACE (_ AS b) FROM v "
    "FULL "
    "JOIN (SELECT _ FROM u) USING (k) UNION ALL (SELECT a FROM v OFFSET 2) ORDER BY _ LIMIT _",
    "SELECT f() OVER w FROM t GROUP BY SESSION(1m), (session(_)) WINDOW w AS (ORDER BY _) QUALIFY "
    "_",
    "SELECT _ FROM t GROUP BY ALL EMIT EVERY 2 MONTHS; SELECT _ FROM t GROUP BY TUMBLE(1 YEAR, _)",
};

std::string_view Pick(std::span<const std::string_view> choices, std::mt19937& random) {
  return choices[random() % choices.size()];
}

std::string Fill(std::string_view form, int depth, std::mt19937& random) {
  std::string text;
  for (const char c : form) {
    if (c != '_') {
      text += c;
    } else if (depth == 0 || random() % 4 == 0) {
      text += Pick(kLeaves, random);
    } else {
      const std::string inner = Fill(Pick(kForms, random), depth - 1, random);
      text += random() % 4 == 0 ? inner : "(" + inner + ")";
    }
  }
  return text;
}

bool SameTree(const ast::Expr& a, const ast::Expr& b) {
  const bool same_text =
      a.kind == ast::Kind::kCall ? absl::EqualsIgnoreCase(a.text, b.text) : a.text == b.text;
  return a.kind == b.kind && a.negated == b.negated && same_text && a.integer == b.integer &&
         std::ranges::equal(a.children, b.children, SameTree);
}

TEST(SyntaxProperty, APrintedExpressionParsesToTheSameTree) {
  std::mt19937 random(1);
  int parsed = 0;
  for (int i = 0; i < 6000; ++i) {
    const std::string text = Fill(Pick(kForms, random), 2, random);
    const absl::StatusOr<ast::Expr> tree = ParseExpression({"q", text});
    if (!tree.ok()) continue;
    ++parsed;
    const absl::StatusOr<ast::Expr> again = ParseExpression({"q", Print(*tree)});
    ASSERT_TRUE(again.ok() && SameTree(*tree, *again)) << text << "\n" << Print(*tree);
  }
  EXPECT_GT(parsed, 3000);
}

TEST(SyntaxProperty, MutatedTextIsRefusedAtAPlaceOrHasAStableCanonicalForm) {
  constexpr std::string_view kNoise = "()[],;.:'\"-*/$ \n0e_\xC3\xFF";
  std::mt19937 random(2);
  int parsed = 0;
  for (int i = 0; i < 6000; ++i) {
    std::string text = Fill(Pick(kStatements, random), 1, random);
    for (auto changes = random() % 3; changes > 0 && !text.empty(); --changes) {
      const size_t at = random() % text.size();
      const std::string piece = random() % 2 == 0
                                    ? std::string(random() % 2, kNoise[random() % kNoise.size()])
                                    : text.substr(random() % text.size(), random() % 12);
      text.replace(at, random() % 4, piece);
    }
    const absl::StatusOr<Script> script = Script::Parse(text, "q");
    if (!script.ok()) {
      const absl::string_view message = script.status().message();
      ASSERT_TRUE(absl::StartsWith(message, "q:") && absl::EndsWith(message, "^")) << message;
      continue;
    }
    ++parsed;
    const absl::StatusOr<Script> again = Script::Parse(script->Canonical(), "q");
    ASSERT_OK(again) << text;
    ASSERT_EQ(again->Canonical(), script->Canonical()) << text;
  }
  EXPECT_GT(parsed, 1200);
}

}  // namespace
}  // namespace dquob
