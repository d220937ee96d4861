// The options for nats:// endpoints.
#ifndef DQUOB_CLI_OPTIONS_STORED_OPTIONS_H_
#define DQUOB_CLI_OPTIONS_STORED_OPTIONS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "cli/options/command.h"
#include "dquob/jetstream.h"
#include "dquob/subscription.h"

namespace dquob::cli {

// They are part of the KeyGroup of every command that connects.
std::vector<Option> NatsAccessOptions();
absl::StatusOr<NatsAccess> ReadNatsAccess(const Arguments& arguments);

OptionGroup StoreGroup(bool can_partition);
absl::StatusOr<StoreOptions> ReadStoreOptions(const Arguments& arguments);

Option PartitionOption();
absl::StatusOr<Partition> ReadPartition(const Arguments& arguments);

OptionGroup HistoryGroup();
absl::Status ReadHistory(const Arguments& arguments, SubscribeOptions& options);

}  // namespace dquob::cli

#endif  // DQUOB_CLI_OPTIONS_STORED_OPTIONS_H_
