#ifndef DQUOB_CHANNELS_ZMQ_NAME_LOOKUP_H_
#define DQUOB_CHANNELS_ZMQ_NAME_LOOKUP_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace dquob {

// Numeric hosts, such as 127.0.0.1 or [::1], in the order in which to try them.
using HostAddresses = std::vector<std::string>;

// Finds the addresses of a host's name. It may take long, is called on several threads at once, and
// may still be running when its node has gone.
using Resolver = std::function<absl::StatusOr<HostAddresses>(const std::string& host)>;

// The system's. IPv4 comes first, since a node that listens on * has only that.
absl::StatusOr<HostAddresses> ResolveHost(const std::string& host);

// One call of a Resolver, on a thread of its own. Nothing waits for it, not even the destructor.
class NameLookup {
 public:
  NameLookup(const Resolver& resolver, const std::string& host);

  // Nothing until the lookup has finished. Then an error, or at least one address.
  std::optional<absl::StatusOr<HostAddresses>> Result() const;

 private:
  struct Outcome;

  std::shared_ptr<Outcome> outcome_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_ZMQ_NAME_LOOKUP_H_
