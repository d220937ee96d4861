#include "quoblet/rules/rule_book.h"

#include <algorithm>
#include <utility>

#include "base/names.h"
#include "base/status.h"
#include "quoblet/api/core.h"
#include "quoblet/client/remote_stream.h"
#include "quoblet/monitor/costs.h"
#include "quoblet/monitor/housekeeping.h"
#include "quoblet/rules/state_folder.h"
#include "quoblet/subscriptions/explain.h"

namespace dquob {
namespace {

bool IsSameChannel(const Feed& feed, const FeedSpec& spec) {
  const FeedSpec& own = *feed.spec();
  return !feed.Finishing() && own.allow_blocking == spec.allow_blocking &&
         own.type.schema.fingerprint() == spec.type.schema.fingerprint() &&
         own.type.time_field == spec.type.time_field && own.type.step_field == spec.type.step_field;
}

// Why a rule that has a running_rule gives no more results; empty if it may.
std::string WhyEnded(const RunningRule& running_rule) {
  const std::optional<absl::Status> end = running_rule.outputs().front()->channel()->end_status();
  if (!end) return "";
  return end->ok() ? "its input has ended" : Cat("its input has failed: ", end->message());
}

}  // namespace

RuleBook::RuleBook(Core& core) : core_(core) {}

RuleBook::~RuleBook() = default;

void RuleBook::FinishWith(StreamBatch batch, Instant deadline, Texts texts,
                          const Done<absl::StatusOr<Texts>>& done) {
  std::move(batch).Send(deadline, [this, texts = std::move(texts), done](const absl::Status& fed) {
    Keep([texts, done, fed](const absl::Status& kept) {
      if (!fed.ok() || !kept.ok()) return done(fed.ok() ? kept : fed);
      done(texts);
    });
  });
}

void RuleBook::Deploy(const DeployRequest& request, Instant deadline,
                      const Done<absl::StatusOr<Texts>>& done) {
  const Done<absl::StatusOr<Texts>> finish =
      [done, expectations = core_.directory().ExpectSourcesOf(request.text.script, {})](
          absl::StatusOr<Texts> names) { done(std::move(names)); };
  AwaitSources(core_, request.text.script, {}, deadline,
               [this, request, deadline, finish] { DeployWhenFed(request, deadline, finish); });
}

void RuleBook::DeployWhenFed(const DeployRequest& request, Instant deadline,
                             const Done<absl::StatusOr<Texts>>& done) {
  absl::StatusOr<Deployment> plan = PlanDeployment(core_, rules_, running_rules_, request);
  if (!plan.ok()) return done(plan.status());

  // Upstreams may still refuse, so they are asked before anything changes here.
  StreamBatch batch;
  std::vector<std::shared_ptr<void>> held;
  for (const PlannedRule& planned : plan->rules) {
    const bool is_switched = std::ranges::any_of(plan->rules, [&](const PlannedRule& other) {
      return std::ranges::count(other.rule.switches, planned.rule.output.name) > 0;
    });
    for (const CompiledInput& input : planned.rule.inputs) {
      const auto feed = plan->feeds.find(input.channel);
      if (feed == plan->feeds.end() || !(planned.rule.enabled || is_switched)) continue;
      held.insert(held.end(), {feed->second, feed->second->Demand(input.need, batch)});
    }
  }
  if (batch.empty()) return Commit(*std::move(plan), deadline, done);
  std::move(batch).Send(
      deadline, [this, request, deadline, done, held](const absl::Status& status) {
        if (!status.ok()) return done(status);
        // The rules may have changed meanwhile.
        absl::StatusOr<Deployment> checked = PlanDeployment(core_, rules_, running_rules_, request);
        if (!checked.ok()) return done(checked.status());
        Commit(*std::move(checked), deadline, done);
      });
}

void RuleBook::Commit(Deployment deployment, Instant deadline,
                      const Done<absl::StatusOr<Texts>>& done) {
  Rewiring rewiring;
  Texts names(deployment.rules.size());
  for (PlannedRule& planned : deployment.rules) {
    const std::shared_ptr<Feed> output = Install(planned, deployment, rewiring);
    running_rules_.at(planned.name)->SetEnabled(planned.rule.enabled);
    deployment.feeds[planned.rule.output.name] = output;
    core_.directory().Add(output);
    names[planned.rule.position] = planned.name;
  }
  StreamBatch batch;
  Relink(batch);
  std::move(rewiring).Commit();
  core_.ChannelsChanged();
  FinishWith(std::move(batch), deadline, std::move(names), done);
}

std::shared_ptr<Feed> RuleBook::Install(PlannedRule& planned, const Deployment& deployment,
                                        Rewiring& rewiring) {
  CompiledRule& rule = planned.rule;
  const Feeds& feeds = deployment.feeds;
  DeployedRule entry{.text = rule.text, .parameters = deployment.parameters};
  FeedSpec spec{.type = rule.output, .allow_blocking = true, .origin = core_.options().name};
  spec.type.name = planned.name;
  std::vector<RunningRule::Input> inputs;
  for (const CompiledInput& input : rule.inputs) {
    const std::shared_ptr<Feed>& feed = feeds.at(input.channel);
    const bool blocks = feed->spec()->allow_blocking;
    inputs.push_back(
        {feed, {blocks ? Overflow::kBlock : Overflow::kDrop, core_.options().queue_bytes}});
    spec.allow_blocking = spec.allow_blocking && blocks;
    entry.sources.push_back(feed->name());
    core_.directory().Watch(*feed);
  }
  core_.housekeeping().reoptimiser().WatchRule(planned.name, rule);
  entry.plan = ExplainRule(core_, rule, feeds);
  const DeployedRule before = std::exchange(rules_[planned.name], std::move(entry));

  std::shared_ptr<RunningRule>& running_rule = running_rules_[planned.name];
  if (running_rule == nullptr) running_rule = before.standby;
  if (running_rule == nullptr)
    running_rule = std::make_shared<RunningRule>(core_.scheduler(), rule.enabled);
  // Those who read the old type keep their channel. New readers get one with the new type.
  const bool same =
      !running_rule->outputs().empty() && IsSameChannel(*running_rule->outputs().front(), spec);
  std::vector<std::shared_ptr<Feed>> outputs = {same ? running_rule->outputs().front()
                                                     : running_rule->NewOutput(std::move(spec))};
  for (const std::shared_ptr<Feed>& old : planned.still_read) {
    if (old != outputs.front()) outputs.push_back(old);
  }
  if (!same && core_.awaited().Has(planned.name)) {
    running_rule->task()->Hold();
    core_.awaited().WhenServed(planned.name, [task = running_rule->task()] { task->Release(); });
  }
  running_rule->Install(rule, inputs, std::move(outputs), /*inherits=*/false, rewiring);
  core_.housekeeping().WatchRule(planned.name, running_rule);
  return running_rule->outputs().front();
}

void RuleBook::Relink(StreamBatch& batch) {
  RunningRules all = running_rules_;
  for (const auto& [name, rule] : rules_) {
    if (rule.standby != nullptr) all.emplace(name, rule.standby);
  }
  RunningRule::Link(all);
  Listen(batch);
}

void RuleBook::Listen(StreamBatch& batch) {
  for (const auto& [name, running_rule] : running_rules_) running_rule->Listen(batch);
  // A rule that has stopped listening may have left its input's end unread.
  ChannelsChanged();
}

void RuleBook::Command(wire::RuleVerb verb, std::string_view name,
                       const Done<absl::StatusOr<Texts>>& done) {
  const absl::StatusOr<std::string> found = FindRuleName(rules_, name);
  if (!found.ok()) return done(found.status());
  const DeployedRule& rule = rules_.at(*found);
  const auto running_rule = running_rules_.find(*found);
  if (verb == wire::RuleVerb::Find) return done(Texts{*found});
  if (verb == wire::RuleVerb::Explain) {
    if (running_rule == running_rules_.end())
      return done(Texts{Cat("waiting: ", rule.waiting, "\n")});
    return done(Texts{Cat(rule.plan.ToText(), ExplainCosts(core_, *running_rule->second))});
  }
  StreamBatch batch;
  if (verb == wire::RuleVerb::Enable || verb == wire::RuleVerb::Disable) {
    RunningRuleOf(rules_, running_rules_, *found).SetEnabled(verb == wire::RuleVerb::Enable);
    Listen(batch);
  } else if (verb == wire::RuleVerb::Remove) {
    if (const absl::Status removed = Remove(*found); !removed.ok()) return done(removed);
    Relink(batch);
  } else {
    return done(absl::UnimplementedError("the other node does not know this command"));
  }
  FinishWith(std::move(batch), Now() + core_.network().lease, {*found}, done);
}

absl::Status RuleBook::Remove(const std::string& name) {
  for (const auto& [other_name, other] : rules_) {
    const auto is_this_rule = [&](const std::string& source) {
      return FindName(source, {&name, 1}) && MatchRuleName(rules_, source) == name;
    };
    if (std::ranges::none_of(other.sources, is_this_rule)) continue;
    return absl::FailedPreconditionError(
        Cat("the rule '", other_name, "' reads '", name, "'; drop that first"));
  }
  if (const auto running_rule = running_rules_.extract(name)) {
    running_rule.mapped()->Retire(absl::AbortedError(Cat("the rule '", name, "' was dropped")));
    core_.directory().Remove(name);
  }
  rules_.erase(name);
  core_.ChannelsChanged();
  return absl::OkStatus();
}

std::vector<RuleStats> RuleBook::Stats() const {
  std::vector<RuleStats> stats;
  stats.reserve(rules_.size());
  for (const auto& [name, rule] : rules_) {
    stats.push_back({name, rule.text, IsEnabled(name), rule.counters, rule.waiting});
    if (const auto running_rule = running_rules_.find(name); running_rule != running_rules_.end()) {
      stats.back().counters = running_rule->second->counters();
      stats.back().waiting = WhyEnded(*running_rule->second);
    }
  }
  return stats;
}

void RuleBook::Clear() {
  CloseFolder();
  running_rules_.clear();
  parked_.clear();
  former_tasks_.clear();
  rules_.clear();
}

}  // namespace dquob
