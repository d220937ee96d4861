// Checking endpoints before ZeroMQ sees them, as its own errors say little.
#ifndef DQUOB_CHANNELS_ZMQ_ENDPOINT_H_
#define DQUOB_CHANNELS_ZMQ_ENDPOINT_H_

#include <string>

#include "absl/status/statusor.h"

namespace dquob {

// Each gives the spelling to hand to ZeroMQ.
absl::StatusOr<std::string> EndpointToDial(const std::string& endpoint);
// Refuses an address beyond loopback unless `anywhere`, and an ipc path that is in use.
absl::StatusOr<std::string> EndpointToBind(const std::string& endpoint, bool anywhere);

}  // namespace dquob

#endif  // DQUOB_CHANNELS_ZMQ_ENDPOINT_H_
