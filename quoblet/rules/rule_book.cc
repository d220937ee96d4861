#include "quoblet/rules/rule_book.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/names.h"
#include "base/status.h"
#include "query/state/until.h"
#include "quoblet/catalog/held_run.h"
#include "quoblet/rules/state_folder.h"

namespace dquob {
namespace {

bool IsSameChannel(const Feed& feed, const FeedSpec& spec) {
  const FeedSpec& own = *feed.spec();
  return !feed.Finishing() && own.allow_blocking == spec.allow_blocking &&
         std::ranges::equal(own.type.schema.binary(), spec.type.schema.binary()) &&
         HasSameClocks(own.type, spec.type);
}

// Why a rule that has a channel gives no more results; empty if it may.
std::string WhyEnded(const RunningRule& rule) {
  const std::optional<absl::Status> end = rule.outputs().front()->channel()->end_status();
  if (!end) return "";
  const auto has_ended = [](const Reader& reader) { return reader.feed->end().has_value(); };
  const auto& readers = rule.readers();
  if (end->ok() && !readers.empty() && std::ranges::none_of(readers, has_ended))
    return "it has reached its LIMIT";
  return end->ok() ? "its input has ended" : Cat("its input has failed: ", end->message());
}

// Such a run cannot be asked for again, so a successor of the rule would get none of it.
bool ReadsHeldRunOnItsWay(const Feed& output) {
  return std::ranges::any_of(output.Lineage(), [](const Feed* feed) {
    return dynamic_cast<const HeldRun*>(feed) != nullptr && !feed->end();
  });
}

// Whether a rule that starts afresh on `feed` lacks rows that its predecessor held.
bool LosesRows(const CompiledInput& input, const Feed& feed) {
  return input.keeps_rows && !(input.standing && feed.spec()->retain);
}

Gap LostRows(const std::string& rule, const std::string& channel) {
  return {.reason = Gap::Reason::kEvicted,
          .detail = Cat("'", rule, "' has started again without the rows of '", channel,
                        "' that it held"),
          .until = kForEver};
}

std::set<uint64_t> RunsOf(Feed& feed) {
  std::set<uint64_t> runs;
  for (const std::shared_ptr<Feed>& member : feed.members()) runs.insert(member->spec()->run);
  return runs;
}

}  // namespace

RuleBook::RuleBook(Engine& engine, Waits& waits, Directory& directory, StartBarrier& barrier,
                   const RuleCompiler& compiler)
    : engine_(engine),
      env_(engine.env),
      settings_(engine.settings),
      waits_(waits),
      directory_(directory),
      barrier_(barrier),
      registry_(compiler.registry()),
      planner_(env_, settings_, directory, compiler, rules_) {
  directory_.OnChange([this](const Directory::Change& change) { OnChannelsChanged(change); });
}

RuleBook::~RuleBook() = default;

std::shared_ptr<InputWatch> RuleBook::NewWatch(std::vector<std::string> channels, bool stays) {
  return std::make_shared<InputWatch>(
      env_, directory_, barrier_,
      InputWatch::Options{.names = std::move(channels),
                          .queue_bytes = settings_.options.queue_bytes,
                          .stays = stays,
                          .patience = settings_.options.lease / 4});
}

void RuleBook::Apply(const std::string& name, Input input) {
  DeployedRule& rule = rules_.at(name);
  const RuleLifecycle::Effects effects = rule.lifecycle.On(input);
  if (effects.withdraw && directory_.Local(name) == rule.running->outputs().front())
    directory_.Remove(name);
  if (effects.wind_up) StandBy(name, rule);
  if (effects.retire)
    rule.running->Retire(absl::AbortedError(Cat("the rule '", name, "' was dropped")));
  if (rule.lifecycle.state() != RuleLifecycle::State::kDropped) return;
  if (rule.unproven) rule.unproven->done(absl::OkStatus());
  graph_.Erase(name);
  if (on_dropped_) on_dropped_(name);
  rules_.erase(std::string(name));
}

void RuleBook::FinishWith(StreamBatch batch, Instant deadline, Texts texts, const Answer& done) {
  std::move(batch).Send(deadline, [this, texts = std::move(texts), done](const absl::Status& fed) {
    Keep([texts, done, fed](const absl::Status& kept) {
      if (!fed.ok() || !kept.ok()) return done(fed.ok() ? kept : fed);
      done(texts);
    });
  });
}

void RuleBook::Deploy(const DeployRequest& request, Instant deadline, const Answer& done) {
  const std::shared_ptr<InputWatch> watch =
      NewWatch(request.text.script.Sources(), /*stays=*/false);
  const auto is_fed = [watch] { return watch->Poll({.needs_every_supplier = true}); };
  if (request.independent && !is_fed()) {
    if (absl::Status refusal = DeployEach(request, deadline, done); !refusal.ok())
      done(std::move(refusal));
    return;
  }
  // The watch's awaits stand until the rules are attached.
  const Answer finish = [done, watch](absl::StatusOr<Texts> names) { done(std::move(names)); };
  const auto deploy = [this, request, deadline, finish, watch](bool /*held*/) {
    DeployRequest claiming = request;
    claiming.claims = watch->claims();
    claiming.unanswered = watch->unanswered();
    DeployWhenFed(claiming, deadline, finish);
  };
  const auto can_deploy = [this, is_fed, request] {
    if (!request.CheckWanted().ok()) return true;
    return (is_fed() && !ReplacesAwaitedResults(request)) || !settings_.IsOpenToTheWorld();
  };
  waits_.Until(can_deploy, deadline, deploy);
}

// A rule whose input has ended gets a new channel, so the old one must first reach its readers.
bool RuleBook::ReplacesAwaitedResults(const DeployRequest& request) {
  const auto is_awaited = [this](const std::string& name) {
    const auto rule = rules_.find(name);
    if (rule == rules_.end() || !rule->second.lifecycle.has_channel()) return false;
    const Feed& output = *rule->second.running->outputs().front();
    return output.Finishing() ? barrier_.Holds(output, /*only_peers=*/true)
                              : ReadsHeldRunOnItsWay(output);
  };
  return is_awaited(request.replaces) ||
         std::ranges::any_of(request.text.script.statements(), [&](const Script::Statement& each) {
           return each.replace && is_awaited(each.name);
         });
}

void RuleBook::DeployWhenFed(const DeployRequest& request, Instant deadline, const Answer& done) {
  if (const absl::Status wanted = request.CheckWanted(); !wanted.ok()) return done(wanted);
  absl::StatusOr<Deployment> plan = planner_.Plan(request);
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
      const Wait& wait = plan->sources.at(input.channel).wait;
      held.insert(held.end(), {feed->second, feed->second->Demand(input.need, &wait, batch)});
    }
  }
  if (batch.empty()) return Commit(*std::move(plan), deadline, done);
  std::move(batch).Send(deadline, [this, request, deadline, done, held,
                                   feeds = plan->feeds](const absl::Status& status) {
    if (!status.ok()) return done(status);
    if (const absl::Status wanted = request.CheckWanted(); !wanted.ok()) return done(wanted);
    // The rule that it replaces may have finished meanwhile.
    if (ReplacesAwaitedResults(request) && env_.Now() < deadline) {
      return waits_.Until([this, request] { return !ReplacesAwaitedResults(request); }, deadline,
                          [this, request, deadline, done](bool /*held*/) {
                            DeployWhenFed(request, deadline, done);
                          });
    }
    // The rules may have changed meanwhile. A run that has gone since is still on its way here.
    DeployRequest again = request;
    for (auto& [name, claim] : again.claims) {
      for (const auto& [own, feed] : feeds) {
        if (!feed->Inputs() && !feed->spec()->path.empty()) claim.held.push_back(feed);
      }
    }
    absl::StatusOr<Deployment> checked = planner_.Plan(again);
    if (!checked.ok()) return done(checked.status());
    Commit(*std::move(checked), deadline, done);
  });
}

void RuleBook::Commit(Deployment deployment, Instant deadline, const Answer& done) {
  for (const PlannedRule& planned : deployment.rules) {
    if (planned.replaced != nullptr && ReadsHeldRunOnItsWay(*planned.replaced->outputs().front()) &&
        Compare(rules_.at(planned.name), planned.rule.text, deployment.parameters) ==
            Difference::kMore) {
      return done(absl::DeadlineExceededError(
          Cat(RuleNamed(planned.name), " is still receiving a run that has ended; try again")));
    }
  }
  Rewiring rewiring;
  Watches attaching;
  Texts names(deployment.rules.size());
  for (PlannedRule& planned : deployment.rules) {
    const std::shared_ptr<Feed> output = Define(planned, deployment, rewiring, attaching);
    deployment.feeds[planned.rule.output.name] = output;
    deployment.sources[planned.rule.output.name] = {.spec = output->spec(),
                                                    .runs = {{output->spec(), output}}};
    names[planned.rule.position] = planned.name;
  }
  StreamBatch batch;
  Relink(batch);
  std::move(rewiring).Commit();
  batch.Then([attaching] { std::ranges::for_each(attaching, &InputWatch::Attached); });
  directory_.Changed();
  FinishWith(std::move(batch), deadline, std::move(names), done);
}

bool RuleBook::RunsAlready(const PlannedRule& planned, const Feeds& feeds) const {
  if (planned.replaced == nullptr) return false;
  const Feed& output = *planned.replaced->outputs().front();
  // A rule that has finished would only give a new, empty run of the same inputs, and so restart
  // the rules that read it. One that has failed is tried again.
  const bool has_finished = output.Finishing();
  if (has_finished && !output.channel()->end_status().value_or(absl::OkStatus()).ok()) return false;
  if (!has_finished && ReadsHeldRunOnItsWay(output)) return true;
  const auto is_same = [&](const CompiledInput& input, const Reader& reader) {
    Feed& offered = *feeds.at(input.channel);
    const bool is_held = dynamic_cast<const HeldRun*>(reader.feed.get()) != nullptr;
    if (is_held) return offered.spec()->run == reader.feed->spec()->run;
    if (has_finished) return std::ranges::includes(RunsOf(*reader.feed), RunsOf(offered));
    return offered.channel() == reader.feed->channel();
  };
  return std::ranges::equal(planned.rule.inputs, planned.replaced->readers(), is_same);
}

std::shared_ptr<Feed> RuleBook::Define(PlannedRule& planned, Deployment& deployment,
                                       Rewiring& rewiring, Watches& attaching) {
  const CompiledRule& compiled = planned.rule;
  const auto [entry, is_new] = rules_.try_emplace(planned.name);
  DeployedRule& rule = entry->second;
  const Difference difference =
      is_new ? Difference::kMore : Compare(rule, compiled.text, deployment.parameters);
  if (is_new)
    rule.running =
        std::make_shared<RunningRule>(engine_, compiled.enabled, RuleNamed(planned.name));
  rule.author = deployment.author;
  if (difference != Difference::kNone) {
    // A saved rule may spell the same text as the first version of the stored formats did.
    const bool is_respelt =
        rule.origin == DeployedRule::Origin::kRestored &&
        Compare(rule, StoredSpelling(compiled.text), deployment.parameters) == Difference::kNone;
    if (!is_respelt) rule.running->SetEnabled(compiled.enabled);
    rule.text = compiled.text;
    rule.parameters = deployment.parameters;
  }
  if (difference != Difference::kNone || rule.origin != DeployedRule::Origin::kNode) {
    rule.origin = DeployedRule::Origin::kDeployed;
  }
  if (difference != Difference::kMore && rule.edition == registry_.EditionOf(compiled.calls) &&
      RunsAlready(planned, deployment.feeds)) {
    graph_.Set(planned.name, rule.sources, rule.switches);  // It may have to begin to listen.
    return rule.running->outputs().front();
  }

  Sources read;
  for (const CompiledInput& input : compiled.inputs) {
    read.emplace(deployment.feeds.at(input.channel)->name(), deployment.sources.at(input.channel));
  }
  rule.sources.clear();
  for (const auto& [name, supply] : read) rule.sources.push_back(name);
  rule.lost_rows_of.clear();
  rule.watch = attaching.emplace_back(NewWatch(rule.sources, /*stays=*/true));
  rule.watch->Trying(read);
  return Install(planned, deployment, rewiring);
}

std::shared_ptr<Feed> RuleBook::Install(PlannedRule& planned, const Deployment& deployment,
                                        Rewiring& rewiring) {
  CompiledRule& compiled = planned.rule;
  DeployedRule& rule = rules_.at(planned.name);
  FeedSpec spec{.type = compiled.output, .allow_blocking = true, .origin = settings_.options.name};
  spec.type.name = planned.name;
  rule.holds_rows_of.clear();
  std::vector<RunningRule::Input> inputs;
  for (const CompiledInput& input : compiled.inputs) {
    const std::shared_ptr<Feed>& feed = deployment.feeds.at(input.channel);
    const Supply& supply = deployment.sources.at(input.channel);
    inputs.push_back(
        {feed, QueueFor(*feed->spec(), settings_.options.queue_bytes), supply.wait, supply.missed});
    if (LosesRows(input, *feed)) rule.holds_rows_of.insert(feed->name());
    if (supply.wait.since == kNever && rule.lost_rows_of.erase(feed->name()) > 0) {
      inputs.back().missed = LostRows(planned.name, feed->name());
    }
    spec.allow_blocking &= feed->spec()->allow_blocking;
    directory_.Watch(*feed);
  }
  engine_.observer->OnRuleCompiled(planned.name, compiled);
  rule.plan = ExplainRule(settings_, compiled, deployment.feeds);

  // Those who read the old type keep their channel. New readers get one with the new type.
  RunningRule& running = *rule.running;
  const std::shared_ptr<Feed> old = running.outputs().empty() ? nullptr : running.outputs().front();
  if (old != nullptr && !old->Finishing()) spec.family = old->spec()->family;
  std::vector<std::shared_ptr<Feed>> outputs = {
      old != nullptr && IsSameChannel(*old, spec) ? old : running.NewOutput(std::move(spec))};
  for (const std::shared_ptr<Feed>& read : planned.still_read) {
    if (read != outputs.front()) outputs.push_back(read);
  }
  const std::set<std::string> heard = running.ChannelsHeard();
  running.Install(compiled, inputs, std::move(outputs), /*inherits=*/false, rewiring);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Feed& feed = *inputs[i].feed;
    if (compiled.inputs[i].standing && !feed.spec()->retain && heard.contains(feed.name())) {
      running.readers()[i].queue->PutMark(LostRows(planned.name, feed.name()));
    }
  }
  Apply(planned.name, Input::kInstalled);
  rule.switches = compiled.switches;
  rule.edition = registry_.EditionOf(compiled.calls);
  graph_.Set(planned.name, rule.sources, rule.switches);
  rule.waiting.clear();
  rule.lost_rows_of.clear();
  if (rule.unproven) std::exchange(rule.unproven, std::nullopt)->done(absl::OkStatus());
  engine_.observer->OnRuleInstalled(planned.name, rule.running);
  directory_.Add(running.outputs().front());
  return running.outputs().front();
}

void RuleBook::Relink(StreamBatch& batch) {
  const auto is_tied = [this](const std::string& name) {
    return rules_.at(name).running->is_tied();
  };
  RunningRules affected;
  for (const std::string& name : graph_.TakeAffected(is_tied))
    affected[name] = rules_.at(name).running;
  RunningRule::Link(affected);
  for (const auto& [name, running] : affected) running->Listen(batch);
  // Only now, since a review ends the copies that no rule is listening to.
  for (const auto& [name, running] : affected) ReviewSoon(name);
}

void RuleBook::Listen(const std::string& name, StreamBatch& batch) {
  rules_.at(name).running->Listen(batch);
  // A rule that has stopped listening may have left its input's end unread.
  ReviewSoon(name);
}

void RuleBook::Command(wire::RuleVerb verb, std::string_view name, const Answer& done) {
  const absl::StatusOr<std::string> found = FindRuleName(rules_, name);
  if (!found.ok()) return done(found.status());
  const DeployedRule& rule = rules_.at(*found);
  if (verb == wire::RuleVerb::Find) return done(Texts{*found});
  if (verb == wire::RuleVerb::Explain) {
    if (!rule.lifecycle.has_channel()) return done(Texts{Cat("waiting: ", rule.waiting, "\n")});
    return done(Texts{Cat(rule.plan.ToText(), engine_.observer->ExplainCosts(*rule.running))});
  }
  StreamBatch batch;
  if (verb == wire::RuleVerb::Enable || verb == wire::RuleVerb::Disable) {
    rule.running->SetEnabled(verb == wire::RuleVerb::Enable);
    Listen(*found, batch);
  } else if (verb == wire::RuleVerb::Remove) {
    if (const absl::Status removed = Remove(*found); !removed.ok()) return done(removed);
    Relink(batch);
  } else {
    return done(absl::UnimplementedError("the other node does not know this command"));
  }
  FinishWith(std::move(batch), LeaseFromNow(), {*found}, done);
}

absl::Status RuleBook::Remove(const std::string& name) {
  for (const std::string& other_name : graph_.ReadersOf(name)) {
    const DeployedRule& other = rules_.at(other_name);
    const auto is_this_rule = [&](const std::string& source) {
      return FindName(source, {&name, 1}) && MatchRuleName(rules_, source) == name;
    };
    if (std::ranges::none_of(other.sources, is_this_rule)) continue;
    return absl::FailedPreconditionError(
        Cat("the rule '", other_name, "' reads '", name, "'; drop that first"));
  }
  Apply(name, Input::kDrop);
  directory_.Changed();
  return absl::OkStatus();
}

const DeployedRule* RuleBook::Find(std::string_view name) const {
  const std::optional<std::string> own = MatchRuleName(rules_, name);
  return own ? &rules_.at(*own) : nullptr;
}

std::vector<RuleStats> RuleBook::Stats() const {
  std::vector<RuleStats> stats;
  stats.reserve(rules_.size());
  for (const auto& [name, rule] : rules_) {
    const bool runs = rule.lifecycle.has_channel();
    stats.push_back({name, rule.text, rule.running->enabled(),
                     runs ? rule.running->counters() : rule.counters,
                     runs ? WhyEnded(*rule.running) : rule.waiting});
  }
  return stats;
}

void RuleBook::Clear() {
  CloseFolder();
  rules_.clear();
  graph_ = {};
  to_review_.clear();
  former_.clear();
  former_tasks_.clear();
}

}  // namespace dquob
