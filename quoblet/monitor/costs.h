// The cost model's terms, as measured on running rules and subscriptions. For the loop's thread.
#ifndef DQUOB_QUOBLET_MONITOR_COSTS_H_
#define DQUOB_QUOBLET_MONITOR_COSTS_H_

#include <map>
#include <string>
#include <vector>

#include "channels/wire/link_meter.h"
#include "dquob/report.h"
#include "introspect/node_load.h"

namespace dquob {

struct Observed;
class LocalQuery;
class PeerLink;
class RunningRule;

// Has the results that `query` sends to a peer say how old their events were on reaching this node.
void PassAgesOn(const LocalQuery& query);

// Reads a node's load and links once, for any number of rules and subscriptions.
class CostReader {
 public:
  explicit CostReader(const Observed& node);

  Costs Of(const RunningRule& rule, const Counters& counters) const;
  Costs Of(const LocalQuery& query, const Counters& counters) const;
  const std::vector<LinkStats>& links() const { return links_; }

 private:
  NodeLoad load_;
  std::map<const PeerLink*, LinkFigures> figures_;
  std::vector<LinkStats> links_;
};

// Lines for the explanation of a deployed rule; none until it has had an event.
std::string ExplainCosts(const Observed& node, const RunningRule& rule);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_MONITOR_COSTS_H_
