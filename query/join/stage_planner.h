#ifndef DQUOB_QUERY_JOIN_STAGE_PLANNER_H_
#define DQUOB_QUERY_JOIN_STAGE_PLANNER_H_

#include <functional>
#include <span>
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

// Is given terms, and where they are tested.
using MakeCheck = std::function<Check(const Terms& terms, const std::string& place)>;

// The stages for the `count` positions after the first.
absl::StatusOr<std::vector<PlannedStage>> PlanStages(const BoundJoin& join,
                                                     const std::vector<Position>& positions,
                                                     const expr::Scope& scope, size_t count,
                                                     const MakeCheck& make_check);

// Sets each stage's `watched`, given that of the last.
void WatchClocks(std::span<StagePlan> stages, std::vector<Clock> watched);

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_STAGE_PLANNER_H_
