// Binding arithmetic and bitwise operators. Their operands may be open; see coercion.h.
#ifndef DQUOB_QUERY_EXPR_ARITHMETIC_H_
#define DQUOB_QUERY_EXPR_ARITHMETIC_H_

#include <cstdint>
#include <string_view>

#include "query/expr/coercion.h"
#include "query/expr/tree.h"

namespace dquob::expr {

enum class Arithmetic : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kIntegerDivide,
  kModulo,
  kBitAnd,
  kBitOr,
  kBitXor,
  kShiftLeft,
  kShiftRight,
};

std::string_view SymbolOf(Arithmetic op);

Bound BindArithmetic(const Context& context, Arithmetic op, NodePtr left, NodePtr right, Span span);
Bound BindNegate(const Context& context, NodePtr value, Span span);
Bound BindBitNot(const Context& context, NodePtr value, Span span);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_ARITHMETIC_H_
