// Deciding where a subscription's query runs. For the loop's thread only.
#ifndef DQUOB_QUOBLET_SUBSCRIPTIONS_ROUTE_H_
#define DQUOB_QUOBLET_SUBSCRIPTIONS_ROUTE_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "quoblet/catalog/directory.h"
#include "quoblet/protocol/request.h"

namespace dquob {

class Core;

// By the channels' own spelling.
using Sources = std::map<std::string, Supply>;

// Null unless one other node supplies them all.
std::shared_ptr<Upstream> SoleUpstream(const Sources& sources);

struct Route {
  Sources sources;
  QueueLimits limits;

  // The node that is to run the whole query, or null for this one.
  std::shared_ptr<Upstream> ship_to;
  // Empty only if the query is shipped and calls something that this node lacks.
  std::vector<CompiledRule> rules;

  // If it runs here: whether it reads other nodes' channels from the relay's shared copies, and
  // whether they are asked for only what it needs.
  bool shares_copies = false;
  bool narrows = true;
};

// Calls `done` when all that `script` reads can be found, or at the deadline.
void AwaitSources(Core& core, const Script& script, const Upstreams& from, Instant deadline,
                  std::function<void()> done);

absl::StatusOr<Route> PlanRoute(Core& core, const QueryRequest& request, bool may_ship);

// What to send to `route.ship_to`.
QueryRequest ShippedRequest(const QueryRequest& request, const Route& route);

// For a query that runs here: what it alone would have other nodes asked for, by channel.
absl::StatusOr<std::map<std::string, QueryRequest>> FetchesOf(const Route& route);

using SwitchCheck = decltype(CompileOptions::check_switch);

// Compiles against the channels that `from` leads to, and adds those that it finds to `sources`.
absl::StatusOr<std::vector<CompiledRule>> CompileAt(Core& core, const QueryText& text,
                                                    const Upstreams& from,
                                                    const SwitchCheck& check_switch,
                                                    Sources& sources);

// Refuses a value for a parameter that the script does not have.
absl::Status CheckParameterNames(const Script& script, const Parameters& parameters);
// Replaces the values that `changes` names, in whatever case, and keeps the others.
void Overwrite(Parameters& values, const Parameters& changes);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SUBSCRIPTIONS_ROUTE_H_
