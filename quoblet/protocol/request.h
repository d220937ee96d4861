#ifndef DQUOB_QUOBLET_PROTOCOL_REQUEST_H_
#define DQUOB_QUOBLET_PROTOCOL_REQUEST_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "channels/overflow.h"
#include "dquob/parameter.h"
#include "dquob/subscription.h"
#include "query/script.h"

namespace dquob {

class Upstream;

using Upstreams = std::vector<std::shared_ptr<Upstream>>;

// Gets the result of work on the loop: once, unless the node stops first.
template <typename Result = absl::Status>
using Done = std::function<void(Result)>;

struct QueryText {
  Script script;
  Parameters parameters;
};

// A subscription, as asked for by a peer or through the API.
struct QueryRequest {
  QueryText text;
  Placement placement = Placement::kAuto;
  std::optional<Overflow> overflow;  // By default, the best that the producers allow.
  size_t queue_bytes = 0;
  bool progress = false;
  Upstreams from;  // If empty, this node and its own upstreams.
  bool for_peer = false;
  // Under `auto`: it runs on this node, and only its cheap terms go to others.
  bool stays_here = false;
  // For a fetch: the only fields that are needed, and the streams whose place it takes. Those are
  // named by their ids on the wire, and at the node that serves it by the ids of their queries.
  std::optional<std::set<std::string>> columns;
  std::vector<uint64_t> succeeds;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_PROTOCOL_REQUEST_H_
