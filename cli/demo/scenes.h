// The parts of the demo.
#ifndef DQUOB_CLI_DEMO_SCENES_H_
#define DQUOB_CLI_DEMO_SCENES_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "dquob/node.h"

namespace dquob::demo {

// Runs one filter at the source and then at the sink, and compares events, bytes and latency.
absl::Status ShowPlacement(int days);

// Deploys a rule that cuts a region out and converts it, and moves the region while it runs.
absl::Status ShowRegion(const std::string& actions_dir);

// Publishes the model as `atmosphere`, a day each second: for `days`, or until a signal.
absl::Status Broadcast(Node& node, std::optional<uint64_t> days);

}  // namespace dquob::demo

#endif  // DQUOB_CLI_DEMO_SCENES_H_
