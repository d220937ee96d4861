// A join's plan, in words.
#ifndef DQUOB_QUERY_JOIN_EXPLAIN_H_
#define DQUOB_QUERY_JOIN_EXPLAIN_H_

#include <span>
#include <string>

#include "query/expr/scope.h"
#include "query/join/plan.h"
#include "query/join/stage_planner.h"

namespace dquob::join {

// "a._time"
std::string NameOf(Clock clock, const expr::Scope& scope);
// "20ms", as a query would spell it.
std::string SpellDuration(Wide nanoseconds);

// What an explicit or enforced window holds; empty for any other.
std::string DescribeWindow(const WindowPlan& window);
// `left` lists the inputs of the stage's left side.
std::string DescribeStage(const PlannedStage& stage, std::span<const size_t> left,
                          const expr::Scope& scope);
// Empty unless the stage has a side that nothing but the end of the other would empty.
std::string WarnOfGrowth(const StagePlan& stage, std::span<const size_t> left,
                         std::span<const InputPlan> inputs, const expr::Scope& scope);

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_EXPLAIN_H_
