#include "query/syntax/grammar.h"

#include <algorithm>
#include <span>
#include <string_view>

#include "absl/strings/match.h"
#include "base/status.h"

namespace dquob {
namespace {

using ast::Kind;

constexpr Infix kInfixes[] = {
    {"OR", Kind::kOr, Precedence::kOr},
    {"AND", Kind::kAnd, Precedence::kAnd},
    {"IS", Kind::kIsNull, Precedence::kIs},
    {"IS", Kind::kIsTrue, Precedence::kIs},
    {"IS", Kind::kIsFalse, Precedence::kIs},
    {"IS", Kind::kIsDistinct, Precedence::kIs},
    {"=", Kind::kEqual, Precedence::kComparison},
    {"==", Kind::kEqual, Precedence::kComparison},
    {"<>", Kind::kNotEqual, Precedence::kComparison},
    {"!=", Kind::kNotEqual, Precedence::kComparison},
    {"<", Kind::kLess, Precedence::kComparison},
    {"<=", Kind::kLessEqual, Precedence::kComparison},
    {">", Kind::kGreater, Precedence::kComparison},
    {">=", Kind::kGreaterEqual, Precedence::kComparison},
    {"BETWEEN", Kind::kBetween, Precedence::kMatch},
    {"IN", Kind::kIn, Precedence::kMatch},
    {"LIKE", Kind::kLike, Precedence::kMatch},
    {"ILIKE", Kind::kIlike, Precedence::kMatch},
    {"PRECEDES", Kind::kPrecedes, Precedence::kMatch},
    {"MEETS", Kind::kMeets, Precedence::kMatch},
    {"OVERLAPS", Kind::kOverlaps, Precedence::kMatch},
    {"CONTAINS", Kind::kContains, Precedence::kMatch},
    {"||", Kind::kConcat, Precedence::kBits},
    {"&", Kind::kBitAnd, Precedence::kBits},
    {"|", Kind::kBitOr, Precedence::kBits},
    {"<<", Kind::kShiftLeft, Precedence::kBits},
    {">>", Kind::kShiftRight, Precedence::kBits},
    {"+", Kind::kAdd, Precedence::kSum},
    {"-", Kind::kSubtract, Precedence::kSum},
    {"*", Kind::kMultiply, Precedence::kProduct},
    {"/", Kind::kDivide, Precedence::kProduct},
    {"//", Kind::kIntegerDivide, Precedence::kProduct},
    {"%", Kind::kModulo, Precedence::kProduct},
    {"^", Kind::kCall, Precedence::kPower},
    {"**", Kind::kCall, Precedence::kPower},
};

constexpr std::string_view kReserved[] = {
    "ALL",  "AND",    "AS",     "BETWEEN", "CASE", "CREATE", "DISTINCT", "ELSE",  "FALSE",
    "FROM", "HAVING", "ILIKE",  "IN",      "IS",   "JOIN",   "LIKE",     "NOT",   "NULL",
    "ON",   "OR",     "SELECT", "THEN",    "TRUE", "UNION",  "WHEN",     "WHERE",
};

constexpr std::string_view kClauseWords[] = {
    "ANTI",  "ASOF",  "CROSS",   "END",    "EXCLUDE", "FULL",   "GROUP", "INNER",
    "LEFT",  "LIMIT", "NEAREST", "OFFSET", "ORDER",   "OUTER",  "OVER",  "QUALIFY",
    "RIGHT", "SEMI",  "USING",   "WINDOW", "WITH",    "WITHIN",
};

constexpr std::string_view kTypeNames[] = {
    "BIGINT",   "BOOL",   "BOOLEAN", "BYTE",      "CHAR",        "DATE",         "DATETIME",
    "DECIMAL",  "DOUBLE", "FLOAT",   "FLOAT4",    "FLOAT8",      "FLOAT32",      "FLOAT64",
    "HUGEINT",  "INT",    "INT1",    "INT2",      "INT4",        "INT8",         "INT16",
    "INT32",    "INT64",  "INTEGER", "LONG",      "NUMERIC",     "REAL",         "SHORT",
    "SMALLINT", "STRING", "TEXT",    "TIMESTAMP", "TIMESTAMPTZ", "TIMESTAMP_NS", "TINYINT",
    "UBIGINT",  "UBYTE",  "UINT",    "UINT8",     "UINT16",      "UINT32",       "UINT64",
    "UINTEGER", "ULONG",  "USHORT",  "USMALLINT", "UTINYINT",    "VARCHAR",
};

struct Refused {
  std::string_view word;
  std::string_view reason;
};

constexpr Refused kRefused[] = {
    {"COLLATE", "COLLATE is not supported; text is compared byte by byte"},
    {"EXCEPT", "EXCEPT is not supported; use ANTI JOIN"},
    {"FETCH", "FETCH is not supported; use LIMIT"},
    {"GLOB", "GLOB is not supported; use LIKE"},
    {"INTERSECT", "INTERSECT is not supported; use SEMI JOIN"},
    {"INTO", "SELECT INTO is not supported; use CREATE VIEW name AS SELECT"},
    {"ISNULL", "ISNULL is not supported; write IS NULL"},
    {"NATURAL", "NATURAL JOIN is not supported; use JOIN ... USING"},
    {"NOTNULL", "NOTNULL is not supported; write IS NOT NULL"},
    {"POSITIONAL", "POSITIONAL JOIN is not supported; join on _seq"},
    {"SIMILAR", "SIMILAR TO is not supported; use regexp_full_match"},
    {"TABLESAMPLE", "TABLESAMPLE is not supported; use a condition such as _seq % 10 = 0"},
};

bool Same(std::string_view a, std::string_view b) {
  return a.size() == b.size() && absl::EqualsIgnoreCase(ToAbsl(a), ToAbsl(b));
}

bool Among(std::string_view word, std::span<const std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view one) { return Same(word, one); });
}

}  // namespace

const Infix* FindInfix(std::string_view spelling) {
  for (const Infix& infix : kInfixes) {
    if (Same(infix.spelling, spelling)) return &infix;
  }
  return nullptr;
}

const Infix* FindInfix(ast::Kind kind) {
  if (kind == Kind::kCall) return nullptr;  // A power is printed as the call that it becomes.
  for (const Infix& infix : kInfixes) {
    if (infix.kind == kind) return &infix;
  }
  return nullptr;
}

bool IsReserved(std::string_view word) { return Among(word, kReserved); }

bool NeedsAs(std::string_view word) {
  return IsReserved(word) || Among(word, kClauseWords) || !Refusal(word).empty();
}

bool IsTypeName(std::string_view word) { return Among(word, kTypeNames); }

std::string_view Refusal(std::string_view word) {
  for (const Refused& refused : kRefused) {
    if (Same(refused.word, word)) return refused.reason;
  }
  return {};
}

}  // namespace dquob
