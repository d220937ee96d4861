#ifndef DQUOB_QUERY_JOIN_PLANNER_H_
#define DQUOB_QUERY_JOIN_PLANNER_H_

#include <cstddef>
#include <optional>

#include "absl/status/statusor.h"
#include "query/compiler.h"
#include "query/expr/scope.h"
#include "query/join/bind.h"
#include "query/join/plan.h"

namespace dquob::join {

// Adds the join's inputs, gauges, steps and warnings to `rule`; MakeJoin then makes its filter.
// `forwarded` is the input whose records are the results, if they are.
absl::StatusOr<JoinPlan> PlanJoin(const BoundJoin& join, const expr::Scope& scope,
                                  std::optional<size_t> forwarded, CompiledRule& rule);

// The input whose envelope the join's rows will have.
absl::StatusOr<size_t> LeadOf(const BoundJoin& join, const expr::Scope& scope,
                              std::optional<size_t> forwarded);

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_PLANNER_H_
