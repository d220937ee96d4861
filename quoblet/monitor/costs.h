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

class Core;
class LocalQuery;
class PeerLink;
class RunningRule;

// Has the results that `run` sends to a peer say how old their events were on reaching this node.
void PassAgesOn(const LocalQuery& run);

// Reads a node's load and links once, for any number of rules and subscriptions.
class CostReader {
 public:
  explicit CostReader(Core& core);

  Costs Of(const RunningRule& rule, const Counters& counters) const;
  Costs Of(const LocalQuery& run, const Counters& counters) const;
  const std::vector<LinkStats>& links() const { return links_; }

 private:
  NodeLoad load_;
  std::map<const PeerLink*, LinkFigures> figures_;
  std::vector<LinkStats> links_;
};

// Lines for the explanation of a deployed rule; none until it has had an event.
std::string ExplainCosts(Core& core, const RunningRule& rule);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_MONITOR_COSTS_H_
