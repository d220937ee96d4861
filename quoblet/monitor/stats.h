#ifndef DQUOB_QUOBLET_MONITOR_STATS_H_
#define DQUOB_QUOBLET_MONITOR_STATS_H_

#include <vector>

#include "dquob/report.h"

namespace dquob {

struct Observed;
class CostReader;

// For the loop's thread only.
NodeStats CollectStats(const Observed& node, std::vector<WindowStats> windows);
std::vector<ChannelStats> CollectChannels(const Observed& node);
std::vector<RuleStats> CollectRules(const Observed& node, const CostReader& costs);
std::vector<SubscriberStats> CollectSubscribers(const Observed& node, const CostReader& costs);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_MONITOR_STATS_H_
