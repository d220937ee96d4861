#ifndef DQUOB_QUERY_EXPR_OPTIMISER_H_
#define DQUOB_QUERY_EXPR_OPTIMISER_H_

#include <cstddef>
#include <vector>

#include "query/expr/tree.h"

namespace dquob::expr {

// A tree of the same type and value that is cheaper to run. Constants are folded, and stand on the
// right of comparisons; NOT is pushed down; AND and OR are flat, with their cheap terms first.
//
// No user function is called. One that is impure is called on just the rows that it was before.
NodePtr Optimise(const NodePtr& node);

// The positions of `terms` in the order in which to test them: cheap ones first, but none moved
// across one that is impure. The cheapest, which test one root scalar in one step, keep the order
// in which they were written, since their author may know which of them rejects most.
std::vector<size_t> CheapFirst(const Nodes& terms);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_OPTIMISER_H_
