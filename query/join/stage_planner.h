#ifndef DQUOB_QUERY_JOIN_STAGE_PLANNER_H_
#define DQUOB_QUERY_JOIN_STAGE_PLANNER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "query/expr/scope.h"
#include "query/join/bind.h"
#include "query/join/placement.h"
#include "query/join/plan.h"

namespace dquob::join {

struct PlannedStage {
  StagePlan plan;  // All but `watched`.
  // For `explain`: the terms that became keys, and those that are tested.
  std::string keys;
  std::string tests;
};

// The stage for each position but the first.
absl::StatusOr<std::vector<PlannedStage>> PlanStages(const BoundJoin& join,
                                                     const std::vector<Position>& positions,
                                                     const expr::Scope& scope);

// The AND of `terms`, or null if there are none.
expr::NodePtr ConditionOf(const Terms& terms);

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_STAGE_PLANNER_H_
