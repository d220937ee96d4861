// What `pub` and `replay` share.
#ifndef DQUOB_CLI_COMMANDS_PUBLISHING_H_
#define DQUOB_CLI_COMMANDS_PUBLISHING_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "cli/options/command.h"
#include "dquob/node.h"

namespace dquob::cli {

struct Publishing {
  NodeOptions node;
  ChannelOptions channel;
  uint64_t wait = 0;  // For so many subscribers.
};

OptionGroup PublishingGroup();
// Reads that group, and the node's.
absl::StatusOr<Publishing> ReadPublishing(const Arguments& arguments);

// On a terminal, says how many there are so far whenever that changes.
absl::Status AwaitSubscribers(Node& node, uint64_t count);

}  // namespace dquob::cli

#endif  // DQUOB_CLI_COMMANDS_PUBLISHING_H_
