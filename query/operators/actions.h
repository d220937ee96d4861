#ifndef DQUOB_QUERY_OPERATORS_ACTIONS_H_
#define DQUOB_QUERY_OPERATORS_ACTIONS_H_

#include <cstddef>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "channels/filter.h"
#include "dquob/extension.h"
#include "dquob/parameter.h"

namespace dquob {

// Each action of a rule takes a few frames of the stack.
inline constexpr size_t kMaxActions = 256;

// FUNC
struct CallStep {
  Action::Bound bound;  // From a Registry.
  std::vector<Parameter> arguments;
};

// ENABLE RULE or DISABLE RULE
struct SwitchStep {
  std::string rule;
  bool enabled = true;
};

using ActionStep = std::variant<CallStep, SwitchStep>;

// Passes each result of `query` through `steps` in order, and emits what comes out. Rules are
// switched after that. If `query` is null, the results are the events of its one input.
std::unique_ptr<Filter> MakeActions(std::unique_ptr<Filter> query, std::vector<ActionStep> steps);

}  // namespace dquob

#endif  // DQUOB_QUERY_OPERATORS_ACTIONS_H_
