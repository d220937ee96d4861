// The rules that size join windows, and the functions and the action that they call.
#ifndef DQUOB_INTROSPECT_WINDOW_RULES_H_
#define DQUOB_INTROSPECT_WINDOW_RULES_H_

#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "introspect/window_table.h"
#include "query/registry.h"
#include "query/script.h"

namespace dquob {

// The text that every node deploys when it starts.
std::string_view WindowRules();

// Whether WindowRules defines `name`, in any case.
bool IsWindowRule(std::string_view name);

// Adds `window_rows`, `exponential_average` and `resize_window`, which acts on `windows`.
absl::Status RegisterWindowExtensions(Registry& registry, std::shared_ptr<WindowTable> windows);

// Refuses a subscription that would resize windows: they serve other users too.
absl::Status CheckResizesNothing(const Script& script);

}  // namespace dquob

#endif  // DQUOB_INTROSPECT_WINDOW_RULES_H_
