#ifndef DQUOB_QUOBLET_RULES_RUNNING_PLAN_H_
#define DQUOB_QUOBLET_RULES_RUNNING_PLAN_H_

#include <memory>
#include <string>
#include <vector>

#include "dquob/report.h"
#include "quoblet/catalog/feed.h"
#include "quoblet/catalog/settings.h"

namespace dquob {

// A rule's plan as it was compiled, and the parts of it that can have changed since.
struct RunningPlan {
  // The plan as it is now, and then the figures of each ordering.
  std::string ToText() const;

  Plan compiled;
  std::vector<std::shared_ptr<Ordering>> orderings;
};

// For a rule that is deployed here, and reads `feeds`.
RunningPlan ExplainRule(const NodeSettings& settings, const CompiledRule& rule, const Feeds& feeds);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_RULES_RUNNING_PLAN_H_
