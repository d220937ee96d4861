#ifndef DQUOB_CLI_RUNNING_NODE_H_
#define DQUOB_CLI_RUNNING_NODE_H_

#include <memory>
#include <mutex>

#include "absl/status/statusor.h"
#include "cli/command.h"
#include "cli/interrupt.h"
#include "dquob/node.h"

namespace dquob::cli {

// A command's node. It is shut down by a signal, which wakes every call that waits on it, and
// otherwise at the end of the command. Either way its peers get a few seconds to hear of that.
class RunningNode {
 public:
  // If the system chose a port, prints the endpoints. Fails if an upstream refuses its key.
  static absl::StatusOr<std::unique_ptr<RunningNode>> Start(const NodeOptions& options);
  // A node that only asks other nodes. It reads KeyGroup and LimitOption.
  static absl::StatusOr<std::unique_ptr<RunningNode>> StartClient(const Arguments& arguments);

  explicit RunningNode(Node node);
  ~RunningNode();

  Node& node() { return node_; }

 private:
  void Stop();

  Node node_;
  std::once_flag stopped_;
  OnInterrupt stop_;
};

}  // namespace dquob::cli

#endif  // DQUOB_CLI_RUNNING_NODE_H_
