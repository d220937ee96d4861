#ifndef DQUOB_QUOBLET_MONITOR_STATS_H_
#define DQUOB_QUOBLET_MONITOR_STATS_H_

#include <vector>

#include "dquob/report.h"

namespace dquob {

class Core;
class CostReader;

// For the loop's thread only.
NodeStats CollectStats(Core& core);
std::vector<ChannelStats> CollectChannels(Core& core);
std::vector<RuleStats> CollectRules(Core& core, const CostReader& costs);
std::vector<SubscriberStats> CollectSubscribers(Core& core, const CostReader& costs);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_MONITOR_STATS_H_
