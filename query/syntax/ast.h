// The query language as written: plain data, with no name resolved and no type known.
#ifndef DQUOB_QUERY_SYNTAX_AST_H_
#define DQUOB_QUERY_SYNTAX_AST_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "query/syntax/source.h"

namespace dquob::ast {

// What an Expr is. Each comment lists its children, and says what its other members hold.
//
// Some spellings have no kind of their own, as the parser turns them into calls:
//   EXTRACT(year FROM t)            date_part('year', t)
//   a ^ b, a ** b                   pow(a, b)
//   SUBSTRING(s FROM a FOR n)       substring(s, a, n)
//   POSITION(a IN s)                strpos(s, a)
//   TRIM(LEADING c FROM s)          ltrim(s, c), and likewise rtrim and trim
// `INTERVAL (n) SECOND` is `n * 1s`, and unary `+` leaves no trace.
enum class Kind : uint8_t {
  kNull,
  kBool,       // `integer` is 0 or 1.
  kInteger,    // `text` is decimal digits, perhaps after '-'. It may be too large for 64 bits.
  kReal,       // `text` has a '.' or an exponent, perhaps after '-'.
  kString,     // `text` is the value.
  kTimestamp,  // TIMESTAMP 'text'. The text is not checked.
  kDate,       // DATE 'text', likewise.
  kDuration,   // 20ms or INTERVAL '20' MILLISECOND. `integer` is nanoseconds.
  kParameter,  // `text` is the name, without the `$`.
  kList,       // [element, ...]

  kName,     // `text` is a field, alias, channel or envelope name. Quotes leave no trace.
  kField,    // (base).text
  kIndex,    // (base, subscript, ...) for base[subscript, ...]. Any subscript may be a kSlice.
  kSlice,    // (start, stop, step), each of which may be kOmitted. Only as a subscript.
  kOmitted,  // Only in a kSlice.
  kStar,     // `*`, or (base).* Only as a whole column, or as the argument of count(*).
  kCall,     // (argument, ...). `text` is the function's name, in the case it was typed.
  kCast,     // (value). `text` is the type's name in upper case, unchecked: "DOUBLE", "INTEGER".

  kNegate,  // (value). Never of a number or duration literal, which holds its own sign.
  kBitNot,  // (value)
  kNot,     // (condition)
  kAnd,     // (term, term, ...): two or more, none of them a kAnd.
  kOr,      // (term, term, ...): two or more, none of them a kOr.

  // (left, right)
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kIntegerDivide,
  kModulo,
  kConcat,
  kBitAnd,
  kBitOr,
  kShiftLeft,
  kShiftRight,
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,

  // These take `negated`, for their spelling with NOT.
  kBetween,     // (value, low, high)
  kIn,          // (value, choice, ...)
  kLike,        // (value, pattern) or (value, pattern, escape)
  kIlike,       // As kLike.
  kIsNull,      // (value)
  kIsTrue,      // (value)
  kIsFalse,     // (value)
  kIsDistinct,  // (left, right)

  kCase,    // (when, then, ..., else). An `else` that was not written is kNull.
  kCaseOf,  // (value, when, then, ..., else), for CASE value WHEN ...

  // The operands of a temporal operator are both kPeriod, or both kName (of inputs).
  kPeriod,    // (start, end). Only as such an operand.
  kPrecedes,  // (left, right), or for names perhaps (left, right, within). `integer` is 1 for
              // STEPS.
  kMeets,     // (left, right)
  kOverlaps,  // (left, right); periods only.
  kContains,  // (left, right); periods only.
};

// No parsed expression is taller than this, so it is safe to walk by recursion.
inline constexpr uint32_t kMaxHeight = 1000;

struct Expr {
  Kind kind = Kind::kNull;
  bool negated = false;
  uint16_t height = 1;  // The most nodes on a path from here to a leaf. Kept by the parser.
  // All of it, children included.
  Span span;
  // Its own word or symbol: the name of a kField or kCall, the type of a kCast, an operator.
  Span token;
  std::string text;
  int64_t integer = 0;
  std::vector<Expr> children;
};

// A name outside an expression. That of a channel, rule or action may hold `.` and `:`.
struct Name {
  std::string text;
  Span span;
};

struct Column {
  Expr value;
  std::optional<Name> alias;
};

// What `[...]` after a channel's name asks a join to hold.
struct Window {
  enum class Kind : uint8_t { kAuto, kRows, kRange, kLatest };

  Kind kind = Kind::kAuto;
  std::optional<Expr> size;  // The horizon, count or duration; nothing for kLatest.
  std::vector<Expr> keys;    // LATEST BY.
  Span span;
};

// How an input is combined with those before it.
enum class Join : uint8_t {
  kCross,  // The first input, a comma, or CROSS JOIN.
  kInner,
  kAsOf,
  kNearest,
};

struct Input {
  Name channel;
  std::optional<Window> window;
  std::optional<Name> alias;
  Join join = Join::kCross;
  bool left = false;  // LEFT JOIN, of any kind but kCross.
  std::optional<Expr> on;
  std::optional<Expr> within;  // Of kNearest.
  bool within_steps = false;   // Logical steps, not a duration.
  Span span;                   // From the comma or JOIN words to the alias.
};

// TUMBLE(size) or HOP(size, slide) in GROUP BY.
struct GroupWindow {
  Expr size;
  std::optional<Expr> slide;  // Of HOP.
  bool steps = false;         // Logical steps, not a duration.
  Span span;
};

struct Select {
  std::vector<Column> columns;
  std::vector<Input> inputs;  // At least one.
  std::optional<Expr> where;
  std::optional<GroupWindow> group_window;
  std::vector<Expr> group_keys;
  std::optional<Expr> having;
  Span span;
};

// One item after THEN.
struct Action {
  enum class Kind : uint8_t { kFunc, kEnable, kDisable };

  Kind kind = Kind::kFunc;
  Name name;                    // Of the action or rule.
  std::vector<Expr> arguments;  // Of kFunc.
};

struct Statement {
  enum class Kind : uint8_t { kSelect, kView, kRule };

  Kind kind = Kind::kSelect;
  Name name;  // Empty for kSelect.
  bool replace = false;
  bool disabled = false;
  std::vector<Name> on;
  std::vector<Select> selects;  // Several for UNION ALL.
  std::vector<Action> actions;
  Span span;
};

struct Script {
  Source source;
  std::vector<Statement> statements;  // At least one.
};

}  // namespace dquob::ast

#endif  // DQUOB_QUERY_SYNTAX_AST_H_
