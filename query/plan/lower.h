#ifndef DQUOB_QUERY_PLAN_LOWER_H_
#define DQUOB_QUERY_PLAN_LOWER_H_

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "query/compiler.h"
#include "query/logical/plan.h"
#include "query/push/flow.h"

namespace dquob {

// Compiles the plan of a statement into a rule with no name or actions. If the options ask for
// cuts, it fills in the streams of `flow`, which says already whether the results are private.
absl::StatusOr<CompiledRule> Lower(const logical::Node& plan, const CompileOptions& options,
                                   NeedFlow& flow);

// The same for a Project or Union alone. The rule has an input for each stream that it reads, even
// if that is a subquery, and those are added to `streams`. With `carries`, the results keep the
// values of cuts for their readers.
absl::StatusOr<CompiledRule> LowerOne(const logical::Node& plan, const CompileOptions& options,
                                      bool carries, std::vector<const logical::Node*>& streams);

// Moves what the parts of a rule each add to it: their gauges, orderings and warnings. The steps of
// `part` get `prefix`.
void AbsorbReports(CompiledRule& part, std::string_view prefix, CompiledRule& rule);

}  // namespace dquob

#endif  // DQUOB_QUERY_PLAN_LOWER_H_
