// The part of `dquob stats` that says where the time goes.
#ifndef DQUOB_CLI_COMMANDS_COST_STATS_H_
#define DQUOB_CLI_COMMANDS_COST_STATS_H_

#include <string>
#include <vector>

#include "cli/io/format.h"
#include "dquob/report.h"

namespace dquob::cli {

JsonObject WithCosts(JsonObject json, const Costs& costs);
std::vector<JsonObject> LinksAsJson(const NodeStats& stats);

// A table of the rules and subscribers that have had events, and one of the links that have
// streams. Each is left out if it would be empty.
std::string CostsAsText(const NodeStats& stats);

}  // namespace dquob::cli

#endif  // DQUOB_CLI_COMMANDS_COST_STATS_H_
