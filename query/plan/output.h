#ifndef DQUOB_QUERY_PLAN_OUTPUT_H_
#define DQUOB_QUERY_PLAN_OUTPUT_H_

#include <cstddef>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "query/compiler.h"
#include "query/operators/project.h"
#include "query/plan/select.h"

namespace dquob {

// How a select's rows become results, whichever operator finds the rows.
struct Output {
  Project project;
  ChannelType type;  // With no name.
  std::string step;  // For `explain`.
};

// `envelope_input` is the input whose `_time` and `_step` every result keeps, if there is one.
absl::StatusOr<Output> PlanOutput(const BoundSelect& select, std::optional<size_t> envelope_input);

}  // namespace dquob

#endif  // DQUOB_QUERY_PLAN_OUTPUT_H_
