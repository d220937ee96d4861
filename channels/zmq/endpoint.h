// Checking endpoints before ZeroMQ sees them, as its own errors say little.
#ifndef DQUOB_CHANNELS_ZMQ_ENDPOINT_H_
#define DQUOB_CHANNELS_ZMQ_ENDPOINT_H_

#include <string>

#include "absl/status/statusor.h"

namespace dquob {

struct DialTarget {
  std::string endpoint;   // The spelling to hand to ZeroMQ, unless there is a `host_name`.
  std::string host_name;  // Empty unless it must be looked up.
  std::string port;
  std::string path;  // Empty unless the socket is a file.
};

absl::StatusOr<DialTarget> EndpointToDial(const std::string& endpoint);

// Gives the spelling to hand to ZeroMQ. Refuses an address beyond loopback unless `anywhere`, and
// an ipc path that may be in use.
absl::StatusOr<std::string> EndpointToBind(const std::string& endpoint, bool anywhere);

}  // namespace dquob

#endif  // DQUOB_CHANNELS_ZMQ_ENDPOINT_H_
