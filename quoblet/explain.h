// Says what would run where. For the loop's thread only.
#ifndef DQUOB_QUOBLET_EXPLAIN_H_
#define DQUOB_QUOBLET_EXPLAIN_H_

#include "dquob/report.h"
#include "quoblet/feed.h"
#include "quoblet/request.h"

namespace dquob {

class Core;

// Asks the nodes that would take part, and starts nothing.
void ExplainQuery(Core& core, const QueryRequest& request, Instant deadline,
                  const Done<absl::StatusOr<Plan>>& done);

// For a rule that is deployed here, and reads `feeds`.
Plan ExplainRule(Core& core, const CompiledRule& rule, const Feeds& feeds);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_EXPLAIN_H_
