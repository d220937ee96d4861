// How a relay offers stored channels as its own. For the loop's thread.
#ifndef DQUOB_QUOBLET_STORES_STORED_RELAY_H_
#define DQUOB_QUOBLET_STORES_STORED_RELAY_H_

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "quoblet/catalog/feed.h"

namespace dquob {

struct StoreContext;

// Adds each channel of the nats:// endpoint to the directory, as it appears.
absl::Status RelayStored(StoreContext& context, const std::string& endpoint);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_STORES_STORED_RELAY_H_
