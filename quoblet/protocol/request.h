#ifndef DQUOB_QUOBLET_PROTOCOL_REQUEST_H_
#define DQUOB_QUOBLET_PROTOCOL_REQUEST_H_

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "channels/overflow.h"
#include "channels/seam.h"
#include "dquob/parameter.h"
#include "dquob/subscription.h"
#include "query/need.h"
#include "query/script.h"
#include "quoblet/catalog/done.h"
#include "quoblet/catalog/supply.h"

namespace dquob {

struct QueryText {
  Script script;
  Parameters parameters;
  // Whether each call means the built-in function, even if the node has one of that name.
  bool is_built_in = false;
  // The calls that mean a user's function on the subscriber's node, in lower case. A node that
  // lacks one cannot run the query, even if it has a built-in function of that name.
  std::vector<std::string> user_functions;
  bool has_private_views = false;  // As in CompileOptions.
};

// A subscription, as asked for by a peer or through the API.
struct QueryRequest {
  // As wire::Purpose.
  enum class Purpose : uint8_t { kQuery, kFetch, kSharedFetch };

  QueryText text;
  Placement placement = Placement::kAuto;
  std::optional<Overflow> overflow;  // By default, the best that the producers allow.
  size_t queue_bytes = 0;
  // These two are as in QueueLimits.
  bool yields = false;
  size_t window_bytes = SIZE_MAX;
  bool progress = false;
  Suppliers from;  // If empty, this node and its own upstreams.
  bool for_peer = false;
  // Under `auto`: it runs on this node, and only its cheap terms go to others.
  bool stays_here = false;
  bool follows = false;  // As SubscribeOptions::follow.

  Purpose purpose = Purpose::kQuery;
  Claims claims;
  // For a fetch: the only fields that are needed, and the streams that this one replaces. Those are
  // named by their ids on the wire, and at the node that serves it by the ids of their parts.
  std::optional<std::set<std::string>> columns;
  std::set<Cut> cuts;  // Needed besides `columns`.
  std::vector<uint64_t> succeeds;
  bool continues = false;  // Its reader is not new to the channel.

  // These two are as in wire::Stream.
  uint64_t seam_key = 0;
  std::string moved;
};

// As QueueLimits::seam_key.
inline uint64_t SeamsOf(const QueryRequest& request) {
  return request.purpose == QueryRequest::Purpose::kSharedFetch ? kEverySeam : request.seam_key;
}

// Those of the stream that carries its results between two nodes.
inline QueueLimits StreamLimits(const QueryRequest& request) {
  return {request.overflow.value_or(Overflow::kDrop), request.queue_bytes, request.yields,
          request.window_bytes, SeamsOf(request)};
}

// No producer waits for room on behalf of a reader that has asked not to block it.
inline Await::Urgency UrgencyOf(std::optional<Overflow> overflow) {
  return overflow.value_or(Overflow::kBlock) == Overflow::kBlock ? Await::Urgency::kBlocks
                                                                 : Await::Urgency::kWaits;
}

}  // namespace dquob

#endif  // DQUOB_QUOBLET_PROTOCOL_REQUEST_H_
