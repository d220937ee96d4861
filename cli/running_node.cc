#include "cli/running_node.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "cli/console.h"
#include "dquob/node.h"
#include "schemas/status.h"

namespace dquob::cli {
namespace {

constexpr absl::Duration kFarewell = absl::Seconds(5);

}  // namespace

absl::StatusOr<std::unique_ptr<RunningNode>> RunningNode::Start(const NodeOptions& options) {
  DQUOB_ASSIGN_OR_RETURN(Node node, Node::Create(options));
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
  return std::make_unique<RunningNode>(std::move(node));
}

absl::StatusOr<std::unique_ptr<RunningNode>> RunningNode::StartClient() {
  return Start({.workers = 1});
}

RunningNode::RunningNode(Node node) : node_(std::move(node)), stop_([this] { Stop(); }) {}

RunningNode::~RunningNode() { Stop(); }

void RunningNode::Stop() {
  // A peer that misses the farewell finds out by its lease, so failing to say it is no error.
  std::call_once(stopped_, [this] { node_.Shutdown(kFarewell).IgnoreError(); });
}

}  // namespace dquob::cli
