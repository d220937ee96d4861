#include "quoblet/rules/deployment.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/names.h"
#include "base/status.h"
#include "quoblet/api/core.h"
#include "quoblet/client/upstream.h"
#include "quoblet/monitor/housekeeping.h"
#include "quoblet/stores/stored_relay.h"
#include "schemas/compatible.h"

namespace dquob {
namespace {

// Gives a lone bare SELECT the name of the rule that it replaces.
absl::StatusOr<std::vector<CompiledRule>> CompileRules(Core& core, const DeployedRules& known,
                                                       const RunningRules& deployed,
                                                       const DeployRequest& request,
                                                       Sources& sources) {
  const auto is_deployed = [&](std::string_view rule) {
    return request.revives ? absl::OkStatus() : FindRuleName(known, rule).status();
  };
  DQUOB_ASSIGN_OR_RETURN(std::vector<CompiledRule> rules,
                         CompileAt(core, request.text, {}, is_deployed, sources));
  if (request.replaces.empty()) return rules;
  DQUOB_ASSIGN_OR_RETURN(const std::string name, FindRuleName(known, request.replaces));
  if (rules.size() == 1 && !rules[0].named) {
    const std::string_view state =
        RunningRuleOf(known, deployed, name).enabled() ? "" : " DISABLED";
    QueryText named{.parameters = request.text.parameters};
    DQUOB_ASSIGN_OR_RETURN(
        named.script,
        Script::Parse(Cat("CREATE RULE ", QuoteName(name), state, " IF ", rules[0].text), "query"));
    DQUOB_ASSIGN_OR_RETURN(rules, CompileAt(core, named, {}, is_deployed, sources));
  }
  if (rules.size() != 1 || !FindName(rules[0].output.name, {&name, 1})) {
    return Invalid("the text must be one SELECT, or one statement that creates '", name, "'");
  }
  rules[0].replace = true;
  return rules;
}

absl::StatusOr<PlannedRule> PlaceRule(Core& core, const DeployedRules& known,
                                      const RunningRules& deployed, bool is_local,
                                      CompiledRule rule) {
  if (!rule.named) {
    return Invalid("a bare SELECT cannot be deployed; write CREATE RULE name IF SELECT ...");
  }
  std::string name = rule.output.name;
  if (!core.housekeeping().IsOwnRule(name)) DQUOB_RETURN_IF_ERROR(CheckChannelName(name));
  if (const std::optional<Supply> channel = core.directory().FindLoosely(name)) {
    name = channel->spec->type.name;
    if (!deployed.contains(name)) {
      return absl::AlreadyExistsError(Cat("there is already a channel named '", name, "'"));
    }
  } else if (const std::optional<std::string> waiting = MatchRuleName(known, name)) {
    name = *waiting;
  } else {
    return PlannedRule{std::move(rule), std::move(name)};
  }
  const DeployedRule& old = known.at(name);
  const bool redeploys = is_local && old.origin == DeployedRule::Origin::kRestored;
  if (!rule.replace && !redeploys) {
    return absl::AlreadyExistsError(
        Cat("there is already a rule named '", name, "'; use CREATE OR REPLACE"));
  }
  if (redeploys && rule.text == old.text)
    rule.enabled = RunningRuleOf(known, deployed, name).enabled();
  const auto running_rule = deployed.find(name);
  return PlannedRule{std::move(rule), std::move(name),
                     running_rule != deployed.end() ? running_rule->second : nullptr};
}

// The compiler has refused a cycle within the text. One can also close through deployed rules.
absl::Status CheckForCycles(const RunningRules& deployed, const std::vector<PlannedRule>& rules) {
  std::map<std::string, std::string> spelling;
  for (const PlannedRule& planned : rules) spelling[planned.rule.output.name] = planned.name;
  std::map<std::string, std::vector<std::string>> planned_inputs;
  for (const PlannedRule& planned : rules) {
    for (const CompiledInput& input : planned.rule.inputs) {
      const auto own = spelling.find(input.channel);
      planned_inputs[planned.name].push_back(own != spelling.end() ? own->second : input.channel);
    }
  }
  for (const PlannedRule& planned : rules) {
    if (planned.replaced == nullptr) continue;
    std::vector<std::string> frontier = planned_inputs[planned.name];
    for (std::set<std::string> seen; !frontier.empty();) {
      const std::string name = std::move(frontier.back());
      frontier.pop_back();
      if (name == planned.name) {
        return Invalid("'", name, "' would read its own results: a cycle of channels is refused");
      }
      if (!seen.insert(name).second) continue;
      if (const auto inputs = planned_inputs.find(name); inputs != planned_inputs.end()) {
        frontier.insert(frontier.end(), inputs->second.begin(), inputs->second.end());
      } else if (const auto running_rule = deployed.find(name); running_rule != deployed.end()) {
        for (const Reader& reader : running_rule->second->readers())
          frontier.push_back(reader.feed->name());
      }
    }
  }
  return absl::OkStatus();
}

// Readers that the same text replaces do not count: they are compiled against the new type.
absl::Status KeepReaders(PlannedRule& planned, const std::vector<PlannedRule>& rules) {
  for (const std::shared_ptr<Feed>& output : planned.replaced->outputs()) {
    size_t leaving = 0;
    for (const PlannedRule& other : rules) {
      if (other.replaced == nullptr) continue;
      leaving += std::ranges::count(other.replaced->readers(), output, &Reader::feed);
    }
    if (output->channel()->ended() || output->channel()->tap_count() <= leaving) continue;
    DQUOB_RETURN_IF_ERROR(
        Prefixed(Cat("the new '", planned.name, "' would break its current readers"),
                 CheckExtends(planned.rule.output.schema, output->spec()->type.schema)));
    planned.still_read.push_back(output);
  }
  return absl::OkStatus();
}

}  // namespace

std::optional<std::string> MatchRuleName(const DeployedRules& known, std::string_view name) {
  if (known.contains(std::string(name))) return std::string(name);
  std::vector<std::string> alike;
  for (const auto& [own, rule] : known) {
    if (own.size() == name.size() && CompareLetters(own, name) == 0) alike.push_back(own);
  }
  return alike.size() == 1 ? std::optional(alike.front()) : std::nullopt;
}

absl::StatusOr<std::string> FindRuleName(const DeployedRules& known, std::string_view name) {
  if (std::optional<std::string> own = MatchRuleName(known, name)) return *std::move(own);
  std::vector<std::string> names;
  for (const auto& [own, rule] : known) names.push_back(own);
  return absl::NotFoundError(Cat("there is no rule '", name, "'", Suggestion(name, names)));
}

RunningRule& RunningRuleOf(const DeployedRules& known, const RunningRules& deployed,
                           const std::string& name) {
  const auto running_rule = deployed.find(name);
  return running_rule != deployed.end() ? *running_rule->second : *known.at(name).standby;
}

absl::StatusOr<Deployment> PlanDeployment(Core& core, const DeployedRules& known,
                                          const RunningRules& deployed,
                                          const DeployRequest& request) {
  Deployment plan{.parameters = request.text.parameters};
  DQUOB_ASSIGN_OR_RETURN(std::vector<CompiledRule> rules,
                         CompileRules(core, known, deployed, request, plan.sources));
  for (CompiledRule& rule : rules) {
    DQUOB_ASSIGN_OR_RETURN(plan.rules.emplace_back(),
                           PlaceRule(core, known, deployed, request.is_local, std::move(rule)));
  }
  DQUOB_RETURN_IF_ERROR(CheckForCycles(deployed, plan.rules));
  for (PlannedRule& planned : plan.rules) {
    if (planned.replaced != nullptr) DQUOB_RETURN_IF_ERROR(KeepReaders(planned, plan.rules));
  }
  for (const auto& [name, source] : plan.sources) {
    plan.feeds[name] = FeedForRules(source.local);
    if (source.local != nullptr) continue;
    DQUOB_ASSIGN_OR_RETURN(plan.feeds[name], source.upstream->SharedCopy(source.spec));
  }
  return plan;
}

}  // namespace dquob
