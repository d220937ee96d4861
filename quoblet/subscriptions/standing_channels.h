#ifndef DQUOB_QUOBLET_SUBSCRIPTIONS_STANDING_CHANNELS_H_
#define DQUOB_QUOBLET_SUBSCRIPTIONS_STANDING_CHANNELS_H_

#include <string>
#include <string_view>
#include <vector>

#include "dquob/report.h"

namespace dquob {

// Script::StandingSources of every query and rule that a node reports.
std::vector<std::string> StandingChannels(const NodeStats& node);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SUBSCRIPTIONS_STANDING_CHANNELS_H_
