// Checks a text of rules against those that are deployed, and changes nothing.
#ifndef DQUOB_QUOBLET_RULES_DEPLOYMENT_H_
#define DQUOB_QUOBLET_RULES_DEPLOYMENT_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "quoblet/dataflow/running_rule.h"
#include "quoblet/subscriptions/explain.h"
#include "quoblet/subscriptions/route.h"

namespace dquob {

struct DeployRequest {
  QueryText text;
  // If given, the rule that the text must replace. The text may then be a bare SELECT.
  std::string replaces;
  // Whether it comes from this process, which is apt to deploy the same text at every start.
  bool is_local = false;
  // Whether it is a deployed rule's own text. The rules that it switches may have been dropped.
  bool revives = false;
};

// A rule that is deployed, whether it runs or waits for its inputs.
struct DeployedRule {
  enum class Origin : uint8_t { kDeployed, kRestored, kNode };

  std::string text;  // One statement.
  Parameters parameters;
  std::vector<std::string> sources;
  RunningPlan plan;
  Origin origin = Origin::kDeployed;
  // While it waits.
  std::shared_ptr<RunningRule> standby;  // Reads nothing yet, but can be switched.
  std::string waiting;
  Counters counters;
  // The offers of the inputs that it has lost, which are not believed until then.
  std::vector<std::shared_ptr<const FeedSpec>> stale;
  Instant stale_until;
};

using DeployedRules = std::map<std::string, DeployedRule>;

struct PlannedRule {
  CompiledRule rule;
  std::string name;  // As the rule that it replaces spells it, if there is one.
  std::shared_ptr<RunningRule> replaced;
  // The old rule's channels that others still read.
  std::vector<std::shared_ptr<Feed>> still_read;
};

struct Deployment {
  std::vector<PlannedRule> rules;  // Each after those that it reads.
  Sources sources;
  Feeds feeds;  // For each of `sources`.
  Parameters parameters;
};

absl::StatusOr<Deployment> PlanDeployment(Core& core, const DeployedRules& known,
                                          const RunningRules& deployed,
                                          const DeployRequest& request);

// The deployed rule's own spelling of `name`. The second explains a miss, which takes far longer.
std::optional<std::string> MatchRuleName(const DeployedRules& known, std::string_view name);
absl::StatusOr<std::string> FindRuleName(const DeployedRules& known, std::string_view name);

// The running_rule that runs the rule, or that stands by for it.
RunningRule& RunningRuleOf(const DeployedRules& known, const RunningRules& deployed,
                           const std::string& name);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_RULES_DEPLOYMENT_H_
