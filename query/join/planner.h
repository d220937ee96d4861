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

// The inputs whose envelopes the join's rows will have: its lead, and then those that stand in
// where that is absent.
absl::StatusOr<std::vector<size_t>> EnvelopeInputs(const BoundJoin& join, const expr::Scope& scope,
                                                   std::optional<size_t> forwarded);

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_PLANNER_H_
