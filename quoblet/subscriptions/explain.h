// Says what would run where. For the loop's thread only.
#ifndef DQUOB_QUOBLET_SUBSCRIPTIONS_EXPLAIN_H_
#define DQUOB_QUOBLET_SUBSCRIPTIONS_EXPLAIN_H_

#include <memory>
#include <string>
#include <vector>

#include "dquob/report.h"
#include "quoblet/catalog/feed.h"
#include "quoblet/dataflow/rule_compiler.h"
#include "quoblet/protocol/request.h"

namespace dquob {

// Asks the nodes that would take part, and starts nothing.
void ExplainQuery(const RuleCompiler& compiler, const NodeSettings& settings,
                  const QueryRequest& request, Instant deadline,
                  const Done<absl::StatusOr<Plan>>& done);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SUBSCRIPTIONS_EXPLAIN_H_
