// Binding comparisons. Their operands may be open; see coercion.h.
#ifndef DQUOB_QUERY_EXPR_COMPARISON_H_
#define DQUOB_QUERY_EXPR_COMPARISON_H_

#include "query/expr/coercion.h"
#include "query/expr/tree.h"

namespace dquob::expr {

Bound BindComparison(const Context& context, Comparison comparison, NodePtr left, NodePtr right,
                     Span span);
// IS DISTINCT FROM, under which NULL equals NULL and NaN equals NaN.
Bound BindDistinct(const Context& context, NodePtr left, NodePtr right, Span span);
// `value IN (choices)`, where each choice is a constant or a parameter. It takes one look-up.
Bound BindInSet(const Context& context, const NodePtr& value, const Nodes& choices, Span span);

// For operands that are known to be comparable with each other.
NodePtr MakeComparison(Comparison comparison, NodePtr left, NodePtr right, Span span);

// Whether `node` may be computed twice: it is pure and small, or an open field of a union.
bool MayRepeat(const Node& node);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_COMPARISON_H_
