// Deciding where a subscription's query runs. For the loop's thread only.
#ifndef DQUOB_QUOBLET_SUBSCRIPTIONS_ROUTE_H_
#define DQUOB_QUOBLET_SUBSCRIPTIONS_ROUTE_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "quoblet/catalog/directory.h"
#include "quoblet/client/upstream.h"
#include "quoblet/dataflow/rule_compiler.h"
#include "quoblet/protocol/request.h"

namespace dquob {

struct Route {
  QueryText text;  // As it was compiled, and as it is shipped.
  Sources sources;
  QueueLimits limits;
  // The node that is to run the whole query, or null for this one.
  std::shared_ptr<Upstream> ship_to;
  // Empty only if the query is shipped and calls something that this node lacks.
  std::vector<CompiledRule> rules;
  // If it runs here: how it gets other nodes' channels.
  CopyOptions copies;
};

absl::StatusOr<Route> PlanRoute(const RuleCompiler& compiler, const Optimisations& optimisations,
                                const QueryRequest& request, bool may_ship);

// What to send to `route.ship_to`.
QueryRequest ShippedRequest(const QueryRequest& request, const Route& route);

// For a query that runs here: what it alone would have another node asked for.
struct PlannedFetch {
  Offering run;
  QueryRequest request;
};
absl::StatusOr<std::vector<PlannedFetch>> FetchesOf(const Route& route);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SUBSCRIPTIONS_ROUTE_H_
