#ifndef DQUOB_QUOBLET_RULES_DEPLOYMENT_H_
#define DQUOB_QUOBLET_RULES_DEPLOYMENT_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "quoblet/catalog/input_watch.h"
#include "quoblet/catalog/merged_feed.h"
#include "quoblet/dataflow/rule_compiler.h"
#include "quoblet/dataflow/running_rule.h"
#include "quoblet/rules/rule_lifecycle.h"
#include "quoblet/rules/running_plan.h"

namespace dquob {

struct DeployRequest {
  absl::Status CheckWanted() const { return still_wanted ? still_wanted() : absl::OkStatus(); }

  QueryText text;
  // If given, the rule that the text must replace. The text may then be a bare SELECT.
  std::string replaces;
  // Whether it comes from this process, which is apt to deploy the same text at every start.
  bool is_local = false;
  // Whether it is a deployed rule's own text. The rules that it switches may have been dropped.
  bool revives = false;
  bool independent = false;  // As in DeployOptions.
  Claims claims;
  std::optional<Gap> unanswered;  // As InputWatch's.
  // If set, it is asked whenever the node's Waits are reviewed. An error ends the request's wait.
  std::function<absl::Status()> still_wanted;
  std::optional<PublicKey> author;  // The key of the peer that asks for it.
};

// A rule that is deployed, whether it runs or waits for its inputs.
struct DeployedRule {
  enum class Origin : uint8_t { kDeployed, kRestored, kNode };
  // For a rule that was deployed before it could be compiled, until it first is.
  struct Unproven {
    Script script;  // The whole text that it came in, for errors to point into.
    size_t statement = 0;
    Done<> done;
  };

  std::string text;  // One statement.
  Parameters parameters;
  std::vector<std::string> sources;
  std::vector<std::string> switches;  // As of its last installation.
  uint64_t edition = 0;               // Likewise: Registry::EditionOf its text.
  RunningPlan plan;
  Origin origin = Origin::kDeployed;
  std::optional<PublicKey> author;  // Of the request that last defined it.

  RuleLifecycle lifecycle;
  // While the rule waits, this reads nothing, but can be switched.
  std::shared_ptr<RunningRule> running;
  std::shared_ptr<InputWatch> watch;
  // The channels whose rows it holds for later matches, and would not be given again.
  std::set<std::string> holds_rows_of;

  // These are for while it waits.
  std::string waiting;
  Counters counters;
  std::set<std::string> lost_rows_of;
  size_t unconfirmed = 0;  // Suppliers that may still be offering an input that it has lost.
  std::optional<Unproven> unproven;
};

using DeployedRules = std::map<std::string, DeployedRule, ByLetters>;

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
  std::optional<PublicKey> author;
};

// Checks texts against the rules that are deployed, and changes none. For the loop's thread only.
class DeploymentPlanner {
 public:
  DeploymentPlanner(Env& env, const NodeSettings& settings, Directory& directory,
                    const RuleCompiler& compiler, const DeployedRules& deployed)
      : env_(env),
        settings_(settings),
        directory_(directory),
        compiler_(compiler),
        deployed_(deployed) {}

  // Lets a rule have this name, although it begins with `sys.`.
  void AllowSystemName(std::string name) { system_names_.push_back(std::move(name)); }

  absl::StatusOr<Deployment> Plan(const DeployRequest& request);
  // The name under which a statement that creates `name` would be deployed, if it can be.
  absl::StatusOr<std::string> Place(const std::string& name, bool replaces, bool is_local) const;

 private:
  absl::StatusOr<std::vector<CompiledRule>> Compile(const DeployRequest& request,
                                                    Sources& sources) const;
  absl::StatusOr<PlannedRule> PlaceRule(CompiledRule rule, bool is_local) const;
  absl::StatusOr<std::shared_ptr<Feed>> Open(const std::string& name, const Supply& supply);

  Env& env_;
  const NodeSettings& settings_;
  Directory& directory_;
  const RuleCompiler& compiler_;
  const DeployedRules& deployed_;
  std::vector<std::string> system_names_;
  // Rules share these, so that a replacement falls between two events of each.
  std::map<std::string, std::weak_ptr<MergedFeed>> merged_;
};

absl::Status BareSelectRefused();
std::string RuleNamed(std::string_view name);

// The deployed rule's own spelling of `name`. The second explains a miss, which takes far longer.
std::optional<std::string> MatchRuleName(const DeployedRules& deployed, std::string_view name);
absl::StatusOr<std::string> FindRuleName(const DeployedRules& deployed, std::string_view name);

// One statement, with just those of the parameters that it uses.
absl::StatusOr<QueryText> StatementText(std::string_view text, std::string_view origin,
                                        Parameters parameters);
// How a statement differs from a deployed rule's. OR REPLACE, and RULE or VIEW, make no difference.
enum class Difference : uint8_t { kNone, kOnlyDisabled, kMore };
Difference Compare(const DeployedRule& rule, const std::string& text, const Parameters& parameters);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_RULES_DEPLOYMENT_H_
