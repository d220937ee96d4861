#ifndef DQUOB_QUERY_EXTENSIONS_LOADER_H_
#define DQUOB_QUERY_EXTENSIONS_LOADER_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "dquob/extension.h"
#include "dquob/plugin.h"

namespace dquob {

struct Extensions {
  struct Unlink {
    void operator()(void* library) const;
  };

  // Leaves the libraries linked for good. Until then they go with this object, so that a second
  // try reads a corrected file and not the image of the first.
  void KeepLinked();

  std::vector<std::unique_ptr<void, Unlink>> libraries;
  std::vector<Function> functions;
  std::vector<Action> actions;
};

// Links each `.so` or `.dylib` that is directly in `folder`, in order of name.
absl::StatusOr<Extensions> LinkPlugins(const std::string& folder);

// Checks what a library's dquob_get_plugin gave, and appends what it offers to `into`.
absl::Status ReadPlugin(const dquob_plugin* plugin, Extensions& into);

}  // namespace dquob

#endif  // DQUOB_QUERY_EXTENSIONS_LOADER_H_
