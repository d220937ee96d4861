#ifndef DQUOB_QUERY_EXPR_OPTIMISER_H_
#define DQUOB_QUERY_EXPR_OPTIMISER_H_

#include <algorithm>

#include "query/expr/tree.h"

namespace dquob::expr {

// A tree of the same type and value that is cheaper to run. Constants are folded, and stand on the
// right of comparisons; NOT is pushed down; AND and OR are flat, with their cheap terms first.
//
// No user function is called. One that is impure is called on just the rows that it was before.
NodePtr Optimise(const NodePtr& node);

// Puts cheap items first, but moves none across one that is impure. `facts` gives an item's Facts.
template <typename Items, typename FactsOf>
void SortByCost(Items& items, FactsOf facts) {
  for (auto run = items.begin(); run != items.end();) {
    const auto end = std::find_if(run, items.end(), [&](const auto& i) { return !facts(i).pure; });
    std::stable_sort(run, end,
                     [&](const auto& a, const auto& b) { return facts(a).cost < facts(b).cost; });
    run = end == items.end() ? end : end + 1;
  }
}

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_OPTIMISER_H_
