#ifndef DQUOB_CLI_STANDING_CHANNELS_H_
#define DQUOB_CLI_STANDING_CHANNELS_H_

#include <string>
#include <string_view>
#include <vector>

namespace dquob::cli {

// The channels that the query `text` reads through a [LATEST] window, directly or by way of its own
// views and rules, as it spells them. None if it does not parse.
std::vector<std::string> StandingChannels(std::string_view text);

}  // namespace dquob::cli

#endif  // DQUOB_CLI_STANDING_CHANNELS_H_
