// Says what would run where. For the loop's thread only.
#ifndef DQUOB_QUOBLET_SUBSCRIPTIONS_EXPLAIN_H_
#define DQUOB_QUOBLET_SUBSCRIPTIONS_EXPLAIN_H_

#include <memory>
#include <string>
#include <vector>

#include "dquob/report.h"
#include "quoblet/catalog/feed.h"
#include "quoblet/protocol/request.h"

namespace dquob {

class Core;

// Asks the nodes that would take part, and starts nothing.
void ExplainQuery(Core& core, const QueryRequest& request, Instant deadline,
                  const Done<absl::StatusOr<Plan>>& done);

// A rule's plan as it was compiled, and the parts of it that can have changed since.
struct RunningPlan {
  // The plan as it is now, and then the figures of each ordering.
  std::string ToText() const;

  Plan compiled;
  std::vector<std::shared_ptr<Ordering>> orderings;
};

// For a rule that is deployed here, and reads `feeds`.
RunningPlan ExplainRule(Core& core, const CompiledRule& rule, const Feeds& feeds);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SUBSCRIPTIONS_EXPLAIN_H_
