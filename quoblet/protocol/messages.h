// Between the node's own types and those of the wire. What comes from the wire is not trusted.
#ifndef DQUOB_QUOBLET_PROTOCOL_MESSAGES_H_
#define DQUOB_QUOBLET_PROTOCOL_MESSAGES_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "channels/wire/control.h"
#include "dquob/limits.h"
#include "dquob/report.h"
#include "quoblet/catalog/feed.h"
#include "quoblet/protocol/request.h"

namespace dquob {

std::vector<uint8_t> ToWire(const Schema& schema);

// `sender` is added to the path.
std::unique_ptr<wire::ChannelEntryT> ToWire(const FeedSpec& spec, uint64_t sender,
                                            Instant now = Instant());
absl::StatusOr<FeedSpec> FromWire(const wire::ChannelEntryT& entry, Instant now = Instant());

using WireParameters = std::vector<std::unique_ptr<wire::ParameterT>>;
WireParameters ToWire(const Parameters& parameters);
absl::StatusOr<Parameters> FromWire(const WireParameters& parameters);

std::unique_ptr<wire::QueryT> ToWire(const QueryText& text);
absl::StatusOr<QueryText> FromWire(const wire::QueryT* query, std::string_view origin,
                                   const Limits& limits = {});
absl::Status CheckQueryBytes(size_t text_bytes, const WireParameters& parameters,
                             const Limits& limits);

// `request.overflow` must be set. Without `on_peers_clock`, the peer is not told how long the
// reader has waited.
std::unique_ptr<wire::StreamT> ToWire(
    const QueryRequest& request, uint32_t stream,
    const std::function<int64_t(Instant)>& on_peers_clock = nullptr);
absl::StatusOr<QueryRequest> FromWire(const wire::StreamT& stream, const Limits& limits = {});

// `sender` is added to `via`.
std::unique_ptr<wire::AwaitT> ToWire(const Await& await, uint64_t sender);
Await FromWire(const wire::AwaitT& await);

std::unique_ptr<wire::PlanT> ToWire(const Plan& plan);
absl::StatusOr<Plan> FromWire(const wire::PlanT* plan);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_PROTOCOL_MESSAGES_H_
