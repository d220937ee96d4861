#ifndef DQUOB_QUERY_OPERATORS_UNION_ALL_H_
#define DQUOB_QUERY_OPERATORS_UNION_ALL_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "channels/filter.h"

namespace dquob {

struct UnionBranch {
  std::unique_ptr<Filter> filter;  // Null to take the events of its one input as they are.
  size_t inputs = 1;
};

// Emits the results of every branch as they come. Its inputs are those of each branch in turn, and
// its progress is the least among the branches that have not ended.
std::unique_ptr<Filter> MakeUnionAll(std::vector<UnionBranch> branches);

}  // namespace dquob

#endif  // DQUOB_QUERY_OPERATORS_UNION_ALL_H_
