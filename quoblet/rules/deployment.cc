#include "quoblet/rules/deployment.h"

#include <algorithm>
#include <utility>

#include "base/names.h"
#include "base/status.h"
#include "schemas/compatible.h"

namespace dquob {
namespace {

// The compiler has refused a cycle within the text. One can also close through deployed rules.
absl::Status CheckForCycles(const DeployedRules& deployed, const std::vector<PlannedRule>& rules) {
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
      } else if (const auto rule = deployed.find(name); rule != deployed.end()) {
        for (const Reader& reader : rule->second.running->readers())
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

std::optional<std::string> MatchRuleName(const DeployedRules& deployed, std::string_view name) {
  if (deployed.contains(std::string(name))) return std::string(name);
  const auto alike = Alike(deployed, name);
  return std::ranges::distance(alike) == 1 ? std::optional(alike.front().first) : std::nullopt;
}

absl::StatusOr<std::string> FindRuleName(const DeployedRules& deployed, std::string_view name) {
  if (std::optional<std::string> own = MatchRuleName(deployed, name)) return *std::move(own);
  std::vector<std::string> names;
  for (const auto& [own, rule] : deployed) names.push_back(own);
  return absl::NotFoundError(Cat("there is no rule '", name, "'", Suggestion(name, names)));
}

std::string RuleNamed(std::string_view name) { return Cat("the rule '", name, "'"); }

absl::Status BareSelectRefused() {
  return Invalid("a bare SELECT cannot be deployed; write CREATE RULE name IF SELECT ...");
}

absl::StatusOr<QueryText> StatementText(std::string_view text, std::string_view origin,
                                        Parameters parameters) {
  DQUOB_ASSIGN_OR_RETURN(const Script script, Script::Parse(text, origin));
  const std::vector<std::string> used = script.ParameterNames();
  std::erase_if(parameters, [&](const auto& entry) { return !FindName(entry.first, used); });
  return QueryText{script, std::move(parameters)};
}

Difference Compare(const DeployedRule& rule, const std::string& text,
                   const Parameters& parameters) {
  const absl::StatusOr<QueryText> before = StatementText(rule.text, "rule", rule.parameters);
  const absl::StatusOr<QueryText> after = StatementText(text, "rule", parameters);
  if (!before.ok() || !after.ok() || before->parameters != after->parameters)
    return Difference::kMore;
  if (before->script.Definition(0) != after->script.Definition(0)) return Difference::kMore;
  return before->script.statements()[0].disabled == after->script.statements()[0].disabled
             ? Difference::kNone
             : Difference::kOnlyDisabled;
}

// Gives a lone bare SELECT the name of the rule that it replaces.
absl::StatusOr<std::vector<CompiledRule>> DeploymentPlanner::Compile(const DeployRequest& request,
                                                                     Sources& sources) const {
  const auto is_deployed = [&](std::string_view rule) {
    return request.revives ? absl::OkStatus() : FindRuleName(deployed_, rule).status();
  };
  DQUOB_ASSIGN_OR_RETURN(std::vector<CompiledRule> rules,
                         compiler_.Compile(request.text, {}, request.claims, is_deployed, sources));
  if (request.replaces.empty()) return rules;
  DQUOB_ASSIGN_OR_RETURN(const std::string name, FindRuleName(deployed_, request.replaces));
  if (rules.size() == 1 && !rules[0].named) {
    const bool disabled = !deployed_.at(name).running->enabled();
    const QueryText named{request.text.script.AsRule(name, disabled), request.text.parameters};
    DQUOB_ASSIGN_OR_RETURN(rules,
                           compiler_.Compile(named, {}, request.claims, is_deployed, sources));
  }
  if (rules.size() != 1 || !FindName(rules[0].output.name, {&name, 1})) {
    return Invalid("the text must be one SELECT, or one statement that creates '", name, "'");
  }
  rules[0].replace = true;
  return rules;
}

absl::StatusOr<std::string> DeploymentPlanner::Place(const std::string& name, bool replaces,
                                                     bool is_local) const {
  if (!FindName(name, system_names_)) DQUOB_RETURN_IF_ERROR(CheckChannelName(name));
  std::optional<std::string> own;
  if (const std::vector<Offering> channel = directory_.Offerings(name); !channel.empty()) {
    own = channel.front().spec->type.name;
    if (!deployed_.contains(*own) || !deployed_.at(*own).lifecycle.has_channel()) {
      return absl::AlreadyExistsError(Cat("there is already a channel named '", *own, "'"));
    }
  } else {
    own = MatchRuleName(deployed_, name);
  }
  if (!own) return name;
  if (replaces || (is_local && deployed_.at(*own).origin == DeployedRule::Origin::kRestored))
    return *own;
  return absl::AlreadyExistsError(
      Cat("there is already a rule named '", *own, "'; use CREATE OR REPLACE"));
}

absl::StatusOr<PlannedRule> DeploymentPlanner::PlaceRule(CompiledRule rule, bool is_local) const {
  if (!rule.named) return BareSelectRefused();
  DQUOB_ASSIGN_OR_RETURN(std::string name, Place(rule.output.name, rule.replace, is_local));
  const auto old = deployed_.find(name);
  const bool runs = old != deployed_.end() && old->second.lifecycle.has_channel();
  return PlannedRule{std::move(rule), std::move(name), runs ? old->second.running : nullptr};
}

absl::StatusOr<std::shared_ptr<Feed>> DeploymentPlanner::Open(const std::string& name,
                                                              const Supply& supply) {
  if (const auto known = merged_.find(name); known != merged_.end()) {
    std::shared_ptr<MergedFeed> merged = known->second.lock();
    const auto has = [&](const Offering& run) { return merged->Has(run); };
    if (merged != nullptr && !merged->end() && std::ranges::all_of(supply.runs, has) &&
        merged->spec()->type.schema.fingerprint() == supply.spec->type.schema.fingerprint()) {
      return merged;
    }
    merged_.erase(known);
  }
  const CopyOptions copies{.is_shared = true,
                           .limits = {Overflow::kBlock, settings_.options.queue_bytes}};
  DQUOB_ASSIGN_OR_RETURN(std::shared_ptr<Feed> feed,
                         OpenSupply(supply, copies, /*for_rule=*/true, env_));
  if (const auto merged = std::dynamic_pointer_cast<MergedFeed>(feed)) {
    merged_[name] = merged;
    for (const std::shared_ptr<Feed>& member : merged->members()) directory_.Watch(*member);
  }
  return feed;
}

absl::StatusOr<Deployment> DeploymentPlanner::Plan(const DeployRequest& request) {
  Deployment plan{.parameters = request.text.parameters, .author = request.author};
  DQUOB_ASSIGN_OR_RETURN(std::vector<CompiledRule> rules, Compile(request, plan.sources));
  for (CompiledRule& rule : rules) {
    DQUOB_ASSIGN_OR_RETURN(plan.rules.emplace_back(), PlaceRule(std::move(rule), request.is_local));
  }
  DQUOB_RETURN_IF_ERROR(CheckForCycles(deployed_, plan.rules));
  for (PlannedRule& planned : plan.rules) {
    if (planned.replaced != nullptr) DQUOB_RETURN_IF_ERROR(KeepReaders(planned, plan.rules));
  }
  for (const auto& [name, source] : plan.sources) {
    DQUOB_ASSIGN_OR_RETURN(plan.feeds[name], Open(name, source));
  }
  for (auto& [name, source] : plan.sources) {
    if (!source.is_local() && !source.missed) source.missed = request.unanswered;
  }
  return plan;
}

}  // namespace dquob
