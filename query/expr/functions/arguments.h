// Binding the arguments that a function reads when the query is compiled, if it can.
#ifndef DQUOB_QUERY_EXPR_FUNCTIONS_ARGUMENTS_H_
#define DQUOB_QUERY_EXPR_FUNCTIONS_ARGUMENTS_H_

#include <string_view>

#include "query/expr/coercion.h"
#include "query/expr/optimiser.h"
#include "query/expr/tree.h"

namespace dquob::expr {

// As Expect; but what depends on no row, such as `'^' || $prefix`, becomes a constant.
inline Bound ExpectFolded(const Context& context, const NodePtr& node, Kind wanted,
                          std::string_view who) {
  DQUOB_ASSIGN_OR_RETURN(NodePtr value, Expect(context, node, wanted, who));
  const Facts& facts = value->facts;
  return facts.inputs == 0 && !facts.reads_supplied && !facts.calls_user ? Optimise(value) : value;
}

// Whether `node` is a constant other than NULL.
inline bool IsKnown(const Node& node) { return node.op == Op::kConstant && !node.constant.null(); }

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_FUNCTIONS_ARGUMENTS_H_
