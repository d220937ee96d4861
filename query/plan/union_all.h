#ifndef DQUOB_QUERY_PLAN_UNION_ALL_H_
#define DQUOB_QUERY_PLAN_UNION_ALL_H_

#include <vector>

#include "absl/status/statusor.h"
#include "query/compiler.h"
#include "query/plan/select.h"

namespace dquob {

// A rule with no name or actions, for two or more selects. If all forward records of one type, so
// does the rule. Otherwise columns are matched by position, and take the names of the first select.
absl::StatusOr<CompiledRule> PlanUnionAll(std::vector<BoundSelect> selects);

}  // namespace dquob

#endif  // DQUOB_QUERY_PLAN_UNION_ALL_H_
