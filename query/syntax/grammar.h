// The words and operators of the language, on which the parser and printer must agree.
#ifndef DQUOB_QUERY_SYNTAX_GRAMMAR_H_
#define DQUOB_QUERY_SYNTAX_GRAMMAR_H_

#include <cstdint>
#include <string_view>

#include "query/syntax/ast.h"

namespace dquob {

// From the loosest to the tightest, as in DuckDB.
enum class Precedence : uint8_t {
  kOr,
  kAnd,
  kNot,
  kIs,
  kComparison,
  kMatch,  // BETWEEN, IN, LIKE and the temporal operators.
  kBits,   // Also ||.
  kSum,
  kProduct,
  kPower,
  kSign,
  kPrimary,
};

constexpr Precedence Tighter(Precedence level) {
  return static_cast<Precedence>(static_cast<uint8_t>(level) + 1);
}

// An operator that follows its first operand.
struct Infix {
  std::string_view spelling;
  ast::Kind kind;
  Precedence precedence;
};

// Null if there is none. By kind, it is the canonical spelling.
const Infix* FindInfix(std::string_view spelling);
const Infix* FindInfix(ast::Kind kind);

// None of these minds case.

// A word that needs quotes to be a name. There are few, so that fields seldom do.
bool IsReserved(std::string_view word);
// A word that can follow a column or channel, so is taken for an alias only after AS.
bool NeedsAs(std::string_view word);
// A word that makes the `::` before it, in a subscript, a cast and not part of a slice.
bool IsTypeName(std::string_view word);
// Why the SQL that `word` introduces is refused; empty if it introduces none that is.
std::string_view Refusal(std::string_view word);

}  // namespace dquob

#endif  // DQUOB_QUERY_SYNTAX_GRAMMAR_H_
