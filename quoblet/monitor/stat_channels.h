// The channels on which a node publishes its statistics. docs/costs.md explains their columns.
#ifndef DQUOB_QUOBLET_MONITOR_STAT_CHANNELS_H_
#define DQUOB_QUOBLET_MONITOR_STAT_CHANNELS_H_

#include <vector>

#include "quoblet/monitor/system_channel.h"

namespace dquob {

struct Observed;

// `sys.node`, `sys.channels`, `sys.rules`, `sys.subscribers` and `sys.links`.
std::vector<SystemChannelSpec> StatChannels(const Observed& node);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_MONITOR_STAT_CHANNELS_H_
