// The two parts of the demo. Each prints its own account.
#ifndef DQUOB_CLI_DEMO_SCENES_H_
#define DQUOB_CLI_DEMO_SCENES_H_

#include <string>

#include "absl/status/status.h"

namespace dquob::demo {

// Runs one filter at the source and then at the sink, and compares events, bytes and latency.
absl::Status ShowPlacement(int days);

// Deploys a rule that cuts a region out and converts it, and moves the region while it runs.
absl::Status ShowRegion(const std::string& actions_dir);

}  // namespace dquob::demo

#endif  // DQUOB_CLI_DEMO_SCENES_H_
