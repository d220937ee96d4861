#ifndef DQUOB_QUOBLET_SUBSCRIPTIONS_STANDING_CHANNELS_H_
#define DQUOB_QUOBLET_SUBSCRIPTIONS_STANDING_CHANNELS_H_

#include <string>
#include <string_view>
#include <vector>

#include "dquob/report.h"

namespace dquob {

// The channels that the query `text` reads through a [LATEST] window, directly or by way of its own
// views and rules, as it spells them. None if it does not parse.
std::vector<std::string> StandingChannels(std::string_view text);
// Likewise, of every query and rule that a node runs.
std::vector<std::string> StandingChannels(const NodeStats& node);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SUBSCRIPTIONS_STANDING_CHANNELS_H_
