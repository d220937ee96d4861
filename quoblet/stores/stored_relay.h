// How a relay offers stored channels as its own. For the loop's thread.
#ifndef DQUOB_QUOBLET_STORES_STORED_RELAY_H_
#define DQUOB_QUOBLET_STORES_STORED_RELAY_H_

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "quoblet/catalog/feed.h"

namespace dquob {

class Core;

// Adds each channel of the nats:// endpoint to the directory, as it appears.
absl::Status RelayStored(Core& core, const std::string& endpoint);

// What to read for `listed`, which is that itself unless it is a stored channel. A subscriber gets
// its own copy of one, from the beginning to the last End. Rules share a copy that never ends.
std::shared_ptr<Feed> FeedForSubscriber(const std::shared_ptr<Feed>& listed);
std::shared_ptr<Feed> FeedForRules(const std::shared_ptr<Feed>& listed);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_STORES_STORED_RELAY_H_
