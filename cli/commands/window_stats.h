// The part of `dquob stats` that says why a join is silent.
#ifndef DQUOB_CLI_COMMANDS_WINDOW_STATS_H_
#define DQUOB_CLI_COMMANDS_WINDOW_STATS_H_

#include <string>
#include <vector>

#include "cli/io/format.h"
#include "dquob/report.h"

namespace dquob::cli {

std::vector<JsonObject> WindowsAsJson(const NodeStats& stats);

// A table, the join memory in use and any warnings; empty on a node with nothing of the kind.
std::string WindowsAsText(const NodeStats& stats);

}  // namespace dquob::cli

#endif  // DQUOB_CLI_COMMANDS_WINDOW_STATS_H_
