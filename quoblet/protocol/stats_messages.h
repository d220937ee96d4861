// Between what a node has measured and the wire. What comes from the wire is not trusted.
#ifndef DQUOB_QUOBLET_PROTOCOL_STATS_MESSAGES_H_
#define DQUOB_QUOBLET_PROTOCOL_STATS_MESSAGES_H_

#include <memory>

#include "absl/status/statusor.h"
#include "channels/wire/control.h"
#include "dquob/report.h"

namespace dquob {

struct Findings;
struct Workload;

std::unique_ptr<wire::WorkloadT> ToWire(const Workload& load);
Workload FromWire(const wire::WorkloadT& load);

std::unique_ptr<wire::FindingsT> ToWire(const Findings& findings);
absl::StatusOr<Findings> FromWire(const wire::FindingsT* findings);

std::unique_ptr<wire::StatsT> ToWire(const NodeStats& stats);
absl::StatusOr<NodeStats> FromWire(const wire::StatsT* stats);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_PROTOCOL_STATS_MESSAGES_H_
