// Deployed rules outlive their inputs. Progress never goes back within a channel, so a rule does
// not carry on into a producer's next run: it is parked, and revived with fresh state and a fresh
// channel.
#include <algorithm>
#include <set>
#include <utility>

#include "base/names.h"
#include "base/status.h"
#include "quoblet/api/core.h"
#include "quoblet/client/remote_stream.h"
#include "quoblet/rules/rule_book.h"

namespace dquob {
namespace {

// A producer may start as soon as a rule subscribes. Its events wait this long in the stream, so
// that the readers of its last run, who may only now be told of its end, can attach again.
constexpr Nanos kReadersHeadStart = std::chrono::milliseconds(150);

// A stream's loss arrives just before the offer of its channel is withdrawn. A rule that started
// again on that offer would fail at once, and cost its readers a second Gap.
constexpr Nanos kWithdrawalWait = std::chrono::seconds(1);

bool IsCopy(const Feed& feed) { return !feed.spec()->path.empty(); }

// One statement of a text may use only some of the text's parameters.
absl::StatusOr<QueryText> TextOf(const std::string& name, const DeployedRule& rule) {
  QueryText text{.parameters = rule.parameters};
  DQUOB_ASSIGN_OR_RETURN(text.script, Script::Parse(rule.text, name));
  const std::vector<std::string> used = text.script.ParameterNames();
  std::erase_if(text.parameters, [&](const auto& entry) { return !FindName(entry.first, used); });
  return text;
}

}  // namespace

void RuleBook::ChannelsChanged() {
  // Not left to Review, by when the node that announced an end may have gone.
  if (!core_.aborted()) EndIdleCopies();
  if (std::exchange(review_is_posted_, true)) return;
  core_.loop().Post([this] {
    review_is_posted_ = false;
    if (!core_.aborted()) Review();
  });
}

void RuleBook::EndIdleCopies() {
  std::set<std::shared_ptr<Feed>> idle;
  for (const auto& [name, running_rule] : running_rules_) {
    for (const Reader& reader : running_rule->readers()) {
      // One that is fetched has a stream, which brings the end after the events.
      if (IsCopy(*reader.feed) && !reader.feed->IsFetched()) idle.insert(reader.feed);
    }
  }
  for (const std::shared_ptr<Feed>& copy : idle) {
    const std::shared_ptr<const FeedSpec> listed = core_.directory().FindRun(*copy->spec());
    if (listed == nullptr) {
      copy->channel()->Forward(End{ProducerGone(copy->name())});
    } else if (listed->end) {
      copy->channel()->Forward(End{*listed->end});
    }
  }
}

void RuleBook::Review() {
  Rewiring rewiring;
  bool changed = false;
  // Each change can outdate the rules that read the one changed, or give them their input.
  for (bool again = true; again; changed |= again) {
    again = false;
    for (auto& [name, rule] : rules_) {
      const auto running = running_rules_.find(name);
      if (running != running_rules_.end() && !HasOutlivedItsInput(*running->second)) continue;
      if (running != running_rules_.end()) {
        Park(name);
        again = true;
      }
      again |= Revive(name, rule, rewiring);
    }
  }
  if (changed) {
    StreamBatch batch;
    Relink(batch);
    std::move(rewiring).Commit();
    batch.Await([this](StreamBatch& /*batch*/, Instant /*deadline*/, const Done<>& done) {
      core_.loop().At(Now() + kReadersHeadStart, [done] { done(absl::OkStatus()); });
    });
    // A refusal ends the input, and the rule with it.
    std::move(batch).Send(Now() + core_.network().lease, [](const absl::Status& /*status*/) {});
    core_.ChannelsChanged();
  }
  WindUp();
}

bool RuleBook::IsEnding(const Feed& feed) const {
  return feed.Finishing() ||
         std::ranges::count(parked_, feed.running_rule(), &Parked::running_rule) > 0;
}

bool RuleBook::HasOutlivedItsInput(const RunningRule& running_rule) const {
  const Feed& output = *running_rule.outputs().front();
  return output.Lost() || std::ranges::any_of(running_rule.readers(), [&](const Reader& reader) {
           const std::optional<Supply> now = core_.directory().FindLoosely(reader.feed->name());
           // A lookup table that has ended and gone still serves, while another input flows.
           if (!now) return output.Finishing();
           return now->spec->run != reader.feed->spec()->run && IsEnding(*reader.feed);
         });
}

void RuleBook::Park(const std::string& name) {
  const std::shared_ptr<RunningRule> running_rule =
      std::move(running_rules_.extract(name).mapped());
  const bool enabled = running_rule->enabled();
  DeployedRule& rule = rules_.at(name);
  rule.standby = std::make_shared<RunningRule>(core_.scheduler(), enabled);
  for (const Reader& reader : running_rule->readers()) {
    if (IsCopy(*reader.feed) && reader.feed->Lost()) rule.stale.push_back(reader.feed->spec());
  }
  if (!rule.stale.empty()) {
    rule.stale_until = Now() + kWithdrawalWait;
    core_.loop().At(rule.stale_until, [this] { ChannelsChanged(); });
  }
  former_tasks_[name] = {running_rule->task(), Now(), enabled};
  parked_.push_back({name, running_rule});
  if (core_.directory().Local(name) == running_rule->outputs().front())
    core_.directory().Remove(name);
}

void RuleBook::WindUp() {
  const auto owes_items = [&](const Reader& reader) {
    return !reader.feed->channel()->ended() && IsEnding(*reader.feed);
  };
  for (const auto& [name, running_rule] : parked_) {
    const Feed& output = *running_rule->outputs().front();
    if (running_rule->readers().empty()) continue;  // It has been retired.
    if (const auto rule = rules_.find(name); rule != rules_.end()) {
      rule->second.counters = running_rule->counters();
    }
    if (output.Finishing() || std::ranges::any_of(running_rule->readers(), owes_items)) continue;
    running_rule->Retire(absl::UnavailableError(Cat("an input of '", name, "' has started again")));
  }
  std::erase_if(parked_, [](const Parked& parked) {
    return std::ranges::all_of(parked.running_rule->outputs(),
                               [](const auto& output) { return output->channel()->ended(); });
  });
  HandOnSwitches();
}

// The last events of a run can switch a rule after it has been parked.
void RuleBook::HandOnSwitches() {
  for (auto& [name, former] : former_tasks_) {
    const bool enabled = former.task->switches().enabled();
    if (std::exchange(former.enabled, enabled) == enabled || !Has(name)) continue;
    RunningRuleOf(rules_, running_rules_, name)
        .task()
        ->switches()
        .Record(former.parked_at, enabled);
  }
  if (parked_.empty()) former_tasks_.clear();
}

bool RuleBook::Revive(const std::string& name, DeployedRule& rule, Rewiring& rewiring) {
  for (const std::string& source : rule.sources) {
    const std::optional<Supply> supply = core_.directory().FindLoosely(source);
    if (supply && (std::ranges::count(rule.stale, supply->spec) == 0 || Now() >= rule.stale_until))
      continue;
    rule.waiting = Cat("there is no channel '", source, "'");
    return false;
  }
  absl::StatusOr<QueryText> text = TextOf(name, rule);
  absl::StatusOr<Deployment> plan =
      text.ok() ? PlanDeployment(core_, rules_, running_rules_,
                                 {.text = *text, .replaces = name, .revives = true})
                : text.status();
  if (!plan.ok()) {
    const std::string why(plan.status().message());
    if (std::exchange(rule.waiting, why) != why) {
      core_.Warn(Cat("the rule '", name, "' cannot run: ", why));
    }
    return false;
  }
  const DeployedRule::Origin origin = rule.origin;
  core_.directory().Add(Install(plan->rules.front(), *plan, rewiring));
  rule.origin = origin;
  return true;
}

}  // namespace dquob
