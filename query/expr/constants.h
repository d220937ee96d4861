// Reading a literal or a parameter as the type that its context asks for; see coercion.h.
#ifndef DQUOB_QUERY_EXPR_CONSTANTS_H_
#define DQUOB_QUERY_EXPR_CONSTANTS_H_

#include <string_view>

#include "query/expr/coercion.h"
#include "query/expr/tree.h"

namespace dquob::expr {

Bound LiteralBeside(const Context& context, const NodePtr& literal, const ValueType& other);
Bound ParameterBeside(const Context& context, const Node& parameter, const ValueType& other);

// TIMESTAMP 'text' or DATE 'text'.
Bound MakeTimeLiteral(const Context& context, std::string_view text, bool is_date, Span span);

// The kind that a parameter's value has by itself. Text that spells a number counts as one.
Kind NaturalKind(const Node& parameter);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_CONSTANTS_H_
