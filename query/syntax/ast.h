// The query language as written: plain data, with no name resolved and no type known.
#ifndef DQUOB_QUERY_SYNTAX_AST_H_
#define DQUOB_QUERY_SYNTAX_AST_H_

#include <cstdint>
#include <memory>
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
             // `integer` holds kDistinctValues and kIgnoreNulls.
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

  // What may be added to a call. Each wraps the call, or one of those before it in this list.
  kOrdered,  // (call, kSortKey, ...) for f(x ORDER BY ...)
  kFilter,   // (call, condition)
  kOver,     // (call, kList of partition keys, kList of kSortKey, kFrame or kOmitted)

  kSortKey,   // (value). `negated` is DESC, and `integer` is 1 for NULLS FIRST.
  kFrame,     // (kFrameEnd, kFrameEnd). `text` is "ROWS" or "RANGE".
  kFrameEnd,  // `integer` is a FrameEnd. (distance) for kPreceding and kFollowing.

  kNamed,  // (value) for `text => value`, with `text` in lower case. Only as an argument.
};

inline constexpr int64_t kDistinctValues = 1;  // count(DISTINCT x)
inline constexpr int64_t kIgnoreNulls = 2;     // last_value(x IGNORE NULLS)

enum class FrameEnd : uint8_t { kFirstRow, kPreceding, kCurrentRow, kFollowing, kLastRow };

constexpr bool IsTemporal(Kind kind) { return kind >= Kind::kPrecedes && kind <= Kind::kContains; }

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
  // Of a star. Each replacement has an alias, which names the field.
  std::vector<Name> excluded;
  std::vector<Column> replaced;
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
  kSemi,
  kAnti,
};

struct Query;

struct Input {
  // The text is empty for a subquery. With `query` set, any other is a name that WITH gave.
  Name channel;
  // What it reads, if that is no channel. The inputs that use one name of a WITH share it.
  std::shared_ptr<const Query> query;
  std::optional<Window> window;
  std::optional<Name> alias;
  Join join = Join::kCross;
  bool left = false;   // LEFT or FULL JOIN, of kInner, kAsOf or kNearest.
  bool right = false;  // RIGHT or FULL JOIN, of kInner.
  std::optional<Expr> on;
  std::vector<Name> using_fields;  // In place of `on`.
  std::optional<Expr> within;      // Of kNearest.
  bool within_steps = false;       // Logical steps, not a duration.
  bool one_to_one = false;         // Of kNearest.
  Span span;                       // From the comma or JOIN words to the alias.
};

// TUMBLE, HOP or SESSION in GROUP BY, or EMIT EVERY after it.
struct GroupWindow {
  enum class Kind : uint8_t { kTumble, kHop, kSession, kEvery };

  Kind kind = Kind::kTumble;
  Expr size;
  std::optional<Expr> slide;      // Of HOP.
  std::optional<Expr> alignment;  // An offset, or the name of a time zone.
  bool steps = false;             // Logical steps, not a duration.
  int64_t months = 0;             // If not 0, `size` counts units of that many months.
  Span span;
};

struct Select {
  bool distinct = false;
  std::vector<Column> columns;
  std::vector<Input> inputs;  // At least one.
  std::optional<Expr> where;
  std::optional<GroupWindow> group_window;
  std::vector<Expr> group_keys;
  bool group_all = false;
  std::optional<Expr> having;
  std::optional<Expr> qualify;
  std::vector<Expr> order;  // Each is a kSortKey.
  std::optional<Expr> limit;
  std::optional<Expr> offset;
  Span span;
};

struct NamedQuery {
  Name name;
  std::shared_ptr<const Query> query;
};

// The parser makes `a UNION ALL b ORDER BY x` a select of `*` from a subquery.
struct Query {
  std::vector<NamedQuery> with;
  std::vector<Select> selects;  // Several for UNION ALL.
};

// No statement has more subqueries and WITH names than this, so they are safe to walk by recursion.
inline constexpr size_t kMaxSubqueries = 200;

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
  Query query;
  std::vector<Action> actions;
  Span span;
};

struct Script {
  Source source;
  std::vector<Statement> statements;  // At least one.
};

}  // namespace dquob::ast

#endif  // DQUOB_QUERY_SYNTAX_AST_H_
