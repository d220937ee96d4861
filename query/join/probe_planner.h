#ifndef DQUOB_QUERY_JOIN_PROBE_PLANNER_H_
#define DQUOB_QUERY_JOIN_PROBE_PLANNER_H_

#include <optional>
#include <vector>

#include "query/expr/scope.h"
#include "query/join/bind.h"
#include "query/join/checks.h"
#include "query/join/placement.h"
#include "query/join/plan.h"

namespace dquob::join {

// Nothing unless two or more stages of `plan`, which was made from `positions`, can change places.
// The result refers to none of the arguments.
std::optional<ProbePlan> PlanProbes(const BoundJoin& join, const std::vector<Position>& positions,
                                    const expr::Scope& scope, const JoinPlan& plan, Checks checks);

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_PROBE_PLANNER_H_
