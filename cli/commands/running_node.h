#ifndef DQUOB_CLI_COMMANDS_RUNNING_NODE_H_
#define DQUOB_CLI_COMMANDS_RUNNING_NODE_H_

#include <memory>
#include <mutex>
#include <optional>

#include "absl/status/statusor.h"
#include "cli/io/interrupt.h"
#include "cli/options/command.h"
#include "cli/watch/metrics.h"
#include "dquob/node.h"

namespace dquob::cli {

// A command's node. It is shut down by a signal, which wakes every call that waits on it, and
// otherwise at the end of the command. Either way its peers get a few seconds to hear of that.
class RunningNode {
 public:
  // The node warns on standard error. If the system chose a port, prints the endpoints. Fails if an
  // upstream refuses its key. If it has files of allowed keys, SIGHUP reads them again.
  static absl::StatusOr<std::unique_ptr<RunningNode>> Start(NodeOptions options);
  // Likewise, and serves its figures as MetricsGroup says, with those of any `results`.
  static absl::StatusOr<std::unique_ptr<RunningNode>> Start(
      const NodeOptions& options, const Arguments& arguments,
      std::shared_ptr<const ResultCounts> results = nullptr);
  // A node that only asks other nodes. It reads KeyGroup and LimitOption.
  static absl::StatusOr<std::unique_ptr<RunningNode>> StartClient(const Arguments& arguments);

  explicit RunningNode(Node node);
  ~RunningNode();

  Node& node() { return node_; }

 private:
  void Stop();
  void ReloadKeys();

  Node node_;
  std::unique_ptr<Metrics> metrics_;
  std::once_flag stopped_;
  OnInterrupt stop_;
  std::optional<OnHangUp> reload_;
};

}  // namespace dquob::cli

#endif  // DQUOB_CLI_COMMANDS_RUNNING_NODE_H_
