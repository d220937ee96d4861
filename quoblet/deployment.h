// Checks a text of rules against those that are deployed, and changes nothing.
#ifndef DQUOB_QUOBLET_DEPLOYMENT_H_
#define DQUOB_QUOBLET_DEPLOYMENT_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "quoblet/route.h"
#include "quoblet/stage.h"

namespace dquob {

struct DeployRequest {
  QueryText text;
  // If given, the rule that the text must replace. The text may then be a bare SELECT.
  std::string replaces;
};

struct PlannedRule {
  CompiledRule rule;
  std::string name;  // As the rule that it replaces spells it, if there is one.
  std::shared_ptr<Stage> replaced;
  // The old rule's channels that others still read.
  std::vector<std::shared_ptr<Feed>> still_read;
};

struct Deployment {
  std::vector<PlannedRule> rules;  // Each after those that it reads.
  Sources sources;
  Feeds feeds;  // For each of `sources`.
};

absl::StatusOr<Deployment> PlanDeployment(Core& core, const Stages& deployed,
                                          const DeployRequest& request);

// The deployed rule's own spelling of `name`, or NotFound.
absl::StatusOr<std::string> FindRuleName(const Stages& deployed, std::string_view name);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_DEPLOYMENT_H_
