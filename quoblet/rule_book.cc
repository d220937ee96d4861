#include "quoblet/rule_book.h"

#include <algorithm>
#include <utility>

#include "quoblet/core.h"
#include "quoblet/explain.h"
#include "quoblet/housekeeping.h"
#include "quoblet/remote_stream.h"
#include "schemas/status.h"

namespace dquob {
namespace {

bool IsSameChannel(const Feed& feed, const FeedSpec& spec) {
  const FeedSpec& own = *feed.spec();
  return !feed.Finishing() && own.allow_blocking == spec.allow_blocking &&
         own.type.schema.fingerprint() == spec.type.schema.fingerprint() &&
         own.type.time_field == spec.type.time_field && own.type.step_field == spec.type.step_field;
}

// Gives `texts` once the streams are in place.
void FinishWith(StreamBatch batch, Instant deadline, Texts texts,
                const Done<absl::StatusOr<Texts>>& done) {
  std::move(batch).Send(deadline, [texts = std::move(texts), done](const absl::Status& status) {
    if (!status.ok()) return done(status);
    done(texts);
  });
}

}  // namespace

void RuleBook::Deploy(const DeployRequest& request, Instant deadline,
                      const Done<absl::StatusOr<Texts>>& done) {
  AwaitSources(core_, request.text.script, {}, deadline,
               [this, request, deadline, done] { DeployWhenFed(request, deadline, done); });
}

void RuleBook::DeployWhenFed(const DeployRequest& request, Instant deadline,
                             const Done<absl::StatusOr<Texts>>& done) {
  absl::StatusOr<Deployment> plan = PlanDeployment(core_, stages_, request);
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
      held.insert(held.end(), {feed->second, feed->second->Demand(batch)});
    }
  }
  if (batch.empty()) return Commit(*std::move(plan), deadline, done);
  std::move(batch).Send(
      deadline, [this, request, deadline, done, held](const absl::Status& status) {
        if (!status.ok()) return done(status);
        // The rules may have changed meanwhile.
        absl::StatusOr<Deployment> checked = PlanDeployment(core_, stages_, request);
        if (!checked.ok()) return done(checked.status());
        Commit(*std::move(checked), deadline, done);
      });
}

void RuleBook::Commit(Deployment deployment, Instant deadline,
                      const Done<absl::StatusOr<Texts>>& done) {
  Rewiring rewiring;
  Texts names(deployment.rules.size());
  for (PlannedRule& planned : deployment.rules) {
    const std::shared_ptr<Feed> output = Install(planned, deployment.feeds, rewiring);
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

std::shared_ptr<Feed> RuleBook::Install(PlannedRule& planned, const Feeds& feeds,
                                        Rewiring& rewiring) {
  CompiledRule& rule = planned.rule;
  FeedSpec spec{.type = rule.output, .allow_blocking = true, .origin = core_.options().name};
  spec.type.name = planned.name;
  std::vector<Stage::Input> inputs;
  for (const CompiledInput& input : rule.inputs) {
    const std::shared_ptr<Feed>& feed = feeds.at(input.channel);
    const bool blocks = feed->spec()->allow_blocking;
    inputs.push_back(
        {feed, {blocks ? Overflow::kBlock : Overflow::kDrop, core_.options().queue_bytes}});
    spec.allow_blocking = spec.allow_blocking && blocks;
  }
  core_.housekeeping().reoptimiser().WatchRule(planned.name, rule);
  descriptions_[planned.name] = {rule.text, ExplainRule(core_, rule, feeds)};

  std::shared_ptr<Stage>& stage = stages_[planned.name];
  if (stage == nullptr) stage = std::make_shared<Stage>(core_.scheduler(), rule.enabled);
  stage->SetEnabled(rule.enabled);
  // Those who read the old type keep their channel. New readers get one with the new type.
  const bool same = !stage->outputs().empty() && IsSameChannel(*stage->outputs().front(), spec);
  std::vector<std::shared_ptr<Feed>> outputs = {same ? stage->outputs().front()
                                                     : stage->NewOutput(std::move(spec))};
  for (const std::shared_ptr<Feed>& old : planned.still_read) {
    if (old != outputs.front()) outputs.push_back(old);
  }
  stage->Install(rule, inputs, std::move(outputs), /*inherits=*/false, rewiring);
  core_.housekeeping().WatchRule(planned.name, stage);
  return stage->outputs().front();
}

void RuleBook::Relink(StreamBatch& batch) {
  Stage::Link(stages_);
  for (const auto& [name, stage] : stages_) stage->Listen(batch);
}

void RuleBook::Command(wire::RuleVerb verb, std::string_view name,
                       const Done<absl::StatusOr<Texts>>& done) {
  const absl::StatusOr<std::string> rule = FindRuleName(stages_, name);
  if (!rule.ok()) return done(rule.status());
  StreamBatch batch;
  if (verb == wire::RuleVerb::Explain) return done(Texts{descriptions_[*rule].plan.ToText()});
  if (verb == wire::RuleVerb::Enable || verb == wire::RuleVerb::Disable) {
    stages_[*rule]->SetEnabled(verb == wire::RuleVerb::Enable);
    stages_[*rule]->Listen(batch);
  } else if (verb == wire::RuleVerb::Remove) {
    if (const absl::Status removed = Remove(*rule); !removed.ok()) return done(removed);
    Relink(batch);
  } else if (verb != wire::RuleVerb::Find) {
    return done(absl::UnimplementedError("the other node does not know this command"));
  }
  FinishWith(std::move(batch), Now() + core_.network().lease, {*rule}, done);
}

absl::Status RuleBook::Remove(const std::string& name) {
  const std::shared_ptr<Stage> stage = stages_[name];
  for (const auto& [other_name, other] : stages_) {
    for (const Reader& reader : other->readers()) {
      if (reader.feed->stage() != stage) continue;
      return absl::FailedPreconditionError(
          Cat("the rule '", other_name, "' reads '", name, "'; drop that first"));
    }
  }
  stage->Retire(absl::AbortedError(Cat("the rule '", name, "' was dropped")));
  stages_.erase(name);
  descriptions_.erase(name);
  core_.directory().Remove(name);
  core_.ChannelsChanged();
  return absl::OkStatus();
}

std::vector<RuleStats> RuleBook::Stats() const {
  std::vector<RuleStats> stats;
  stats.reserve(stages_.size());
  for (const auto& [name, stage] : stages_) {
    stats.push_back({name, descriptions_.at(name).text, stage->enabled(), stage->counters()});
  }
  return stats;
}

void RuleBook::Clear() {
  stages_.clear();
  descriptions_.clear();
}

}  // namespace dquob
