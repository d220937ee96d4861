#ifndef DQUOB_QUERY_EXTENSIONS_LOADER_H_
#define DQUOB_QUERY_EXTENSIONS_LOADER_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "dquob/extension.h"
#include "dquob/plugin.h"

namespace dquob {

struct Extensions {
  std::vector<Function> functions;
  std::vector<Action> actions;
};

// Links each `.so` or `.dylib` that is directly in `folder`, in order of name, for good.
absl::StatusOr<Extensions> LinkPlugins(const std::string& folder);

// Checks what a library's dquob_get_plugin gave, and appends what it offers to `into`.
absl::Status ReadPlugin(const dquob_plugin* plugin, Extensions& into);

}  // namespace dquob

#endif  // DQUOB_QUERY_EXTENSIONS_LOADER_H_
