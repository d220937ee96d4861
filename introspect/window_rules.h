// The rules that size join windows, and the functions and the action that they call.
#ifndef DQUOB_INTROSPECT_WINDOW_RULES_H_
#define DQUOB_INTROSPECT_WINDOW_RULES_H_

#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "introspect/window_table.h"
#include "query/registry.h"

namespace dquob {

// The text that every node deploys when it starts.
std::string_view WindowRules();

// Adds `window_rows` and `exponential_average`.
absl::Status RegisterWindowFunctions(Registry& registry);

// `resize_window`, which acts on `windows`.
Action ResizeAction(std::shared_ptr<WindowTable> windows);

}  // namespace dquob

#endif  // DQUOB_INTROSPECT_WINDOW_RULES_H_
