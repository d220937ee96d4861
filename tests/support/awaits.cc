#include "tests/support/awaits.h"

#include "quoblet/api/create_node.h"
#include "quoblet/api/handles.h"
#include "quoblet/api/node_root.h"

namespace dquob {

bool IsAwaited(Node& node, const std::string& channel) {
  NodeRoot& root = RootOf(node);
  return root.caller
      .Ask<absl::StatusOr<bool>>([&](const auto& done) { done(root.barrier.IsAwaited(channel)); })
      .value();
}

}  // namespace dquob
