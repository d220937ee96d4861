// The options that several commands share. Each group is declared beside the function that reads
// it.
#ifndef DQUOB_CLI_OPTIONS_OPTIONS_H_
#define DQUOB_CLI_OPTIONS_OPTIONS_H_

#include <cstddef>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "cli/options/command.h"
#include "cli/options/keys.h"
#include "dquob/node.h"
#include "dquob/parameter.h"
#include "dquob/rule.h"
#include "dquob/subscription.h"

namespace dquob::cli {

struct Query {
  std::string text;
  std::string text_name;
  Parameters parameters;
};

OptionGroup QueryGroup();
bool HasQuery(const Arguments& arguments);
absl::StatusOr<Query> ReadQuery(const Arguments& arguments);

OptionGroup NodeGroup();
Option ListenOption();
Option InsecureOption();
Option LimitOption();
// Reads the group, those options and KeyGroup.
absl::StatusOr<NodeOptions> ReadNodeOptions(const Arguments& arguments);

Option TimeoutOption();
OptionGroup SubscribeGroup();
absl::StatusOr<SubscribeOptions> ReadSubscribeOptions(const Arguments& arguments,
                                                      const Query& query);

Option RejoinOption();
absl::Status ReadRejoin(const Arguments& arguments, SubscribeOptions& options);

Option FollowOption();
absl::Status ReadFollow(const Arguments& arguments, SubscribeOptions& options);

Option JsonOption();

// The node that the first word names, and TimeoutOption.
absl::StatusOr<Target> ReadTarget(const Arguments& arguments);

// Refuses any word after the first `count`.
absl::Status CheckWordCount(const Arguments& arguments, size_t count);

}  // namespace dquob::cli

#endif  // DQUOB_CLI_OPTIONS_OPTIONS_H_
