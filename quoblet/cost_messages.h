// Between the cost model's types and those of the wire. What comes from the wire is not trusted.
#ifndef DQUOB_QUOBLET_COST_MESSAGES_H_
#define DQUOB_QUOBLET_COST_MESSAGES_H_

#include <memory>

#include "absl/status/statusor.h"
#include "channels/wire/control.h"
#include "dquob/report.h"

namespace dquob {

struct Findings;

std::unique_ptr<wire::FindingsT> ToWire(const Findings& findings);
absl::StatusOr<Findings> FromWire(const wire::FindingsT* findings);

// These add the costs and the links to statistics that have all their other parts.
void CopyCostsAndLinks(const NodeStats& from, wire::StatsT& to);
void CopyCostsAndLinks(const wire::StatsT& from, NodeStats& to);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_COST_MESSAGES_H_
