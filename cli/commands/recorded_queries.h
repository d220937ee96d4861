#ifndef DQUOB_CLI_COMMANDS_RECORDED_QUERIES_H_
#define DQUOB_CLI_COMMANDS_RECORDED_QUERIES_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/options/options.h"

namespace dquob::cli {

struct RecordedQuery {
  std::string topic;
  Query query;  // Its last statement gives the topic's events.
};

// What `record` keeps of a script: its last statement, and each other that no statement
// reads and that switches no rule. `last_topic` renames the last.
absl::StatusOr<std::vector<RecordedQuery>> RecordedQueries(
    const Query& query, const std::optional<std::string>& last_topic);

}  // namespace dquob::cli

#endif  // DQUOB_CLI_COMMANDS_RECORDED_QUERIES_H_
