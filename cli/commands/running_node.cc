#include "cli/commands/running_node.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "cli/io/console.h"
#include "cli/options/options.h"
#include "dquob/node.h"

namespace dquob::cli {
namespace {

constexpr absl::Duration kFarewell = absl::Seconds(5);

// An upstream that is not there yet is waited for, and the node warns if it refuses later.
absl::Status CheckUpstreamKeys(Node& node, const NodeOptions& options) {
  if (options.security.server_keys.empty()) return absl::OkStatus();
  const absl::Time deadline = absl::Now() + absl::Seconds(2);
  for (const std::string& endpoint : options.upstreams) {
    absl::Status status = node.Channels({endpoint, deadline - absl::Now()}).status();
    if (absl::IsUnauthenticated(status)) return status;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<RunningNode>> RunningNode::Start(NodeOptions options) {
  options.on_warning = Warn;
  const bool has_key_files = !options.security.allow_files.empty();
  if (has_key_files) OutliveHangUps();
  DQUOB_ASSIGN_OR_RETURN(Node node, Node::Create(options));
  DQUOB_RETURN_IF_ERROR(CheckUpstreamKeys(node, options));
  const bool port_was_chosen = std::ranges::any_of(options.listen, [](const std::string& endpoint) {
    return endpoint.ends_with('*') || endpoint.ends_with(":0");
  });
  for (const std::string& endpoint : node.endpoints()) {
    if (port_was_chosen) {
      DQUOB_RETURN_IF_ERROR(Print(Cat(endpoint, "\n")));
    } else {
      Inform(Cat("listening on ", endpoint));
    }
  }
  auto running = std::make_unique<RunningNode>(std::move(node));
  if (has_key_files) running->reload_.emplace([self = running.get()] { self->ReloadKeys(); });
  return running;
}

absl::StatusOr<std::unique_ptr<RunningNode>> RunningNode::Start(
    const NodeOptions& options, const Arguments& arguments,
    std::shared_ptr<const ResultCounts> results) {
  DQUOB_ASSIGN_OR_RETURN(auto metrics, Metrics::Listen(arguments, std::move(results)));
  DQUOB_ASSIGN_OR_RETURN(auto running, Start(options));
  if (metrics != nullptr) {
    const absl::Status following = metrics->Follow(running->node());
    if (!Interrupted()) DQUOB_RETURN_IF_ERROR(following);
  }
  running->metrics_ = std::move(metrics);
  return running;
}

absl::StatusOr<std::unique_ptr<RunningNode>> RunningNode::StartClient(const Arguments& arguments) {
  DQUOB_ASSIGN_OR_RETURN(NodeOptions options, ReadNodeOptions(arguments));
  options.workers = 1;
  return Start(options);
}

RunningNode::RunningNode(Node node) : node_(std::move(node)), stop_([this] { Stop(); }) {}

RunningNode::~RunningNode() { Stop(); }

void RunningNode::ReloadKeys() {
  const absl::Status status = node_.ReloadKeys();
  if (status.ok()) return Announce("read the keys again");
  // Otherwise the node has stopped.
  if (!absl::IsCancelled(status)) Warn(Cat("read only some of the keys again: ", status.message()));
}

void RunningNode::Stop() {
  // A peer that misses the farewell finds out by its lease, so failing to say it is no error.
  std::call_once(stopped_, [this] { node_.Shutdown(kFarewell).IgnoreError(); });
}

}  // namespace dquob::cli
