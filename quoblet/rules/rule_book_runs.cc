// How deployed rules follow their inputs from one run to the next.
#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "base/names.h"
#include "base/status.h"
#include "quoblet/client/channel_copy.h"
#include "quoblet/rules/rule_book.h"

namespace dquob {
namespace {

// The copies of other nodes' channels that `rule` reads.
std::vector<std::shared_ptr<ChannelCopy>> CopiesReadBy(const RunningRule& rule) {
  std::vector<std::shared_ptr<ChannelCopy>> copies;
  for (const Reader& reader : rule.readers()) {
    for (const std::shared_ptr<Feed>& feed : reader.feed->members()) {
      if (auto copy = std::dynamic_pointer_cast<ChannelCopy>(feed))
        copies.push_back(std::move(copy));
    }
  }
  return copies;
}

}  // namespace

void RuleBook::OnChannelsChanged(const Directory::Change& change) {
  if (change.is_total) {
    for (const auto& [name, rule] : rules_) ReviewSoon(name);
  }
  for (const std::string& channel : change.names) {
    for (const auto& [name, rule] : Alike(rules_, channel)) ReviewSoon(name);
    for (const std::string& name : graph_.ReadersOf(channel)) ReviewSoon(name);
  }
  if (!former_.empty()) PostReview();
}

void RuleBook::ReviewSoon(const std::string& name) {
  if (settings_.is_stopping) return;
  // Not left to Review, by when the node that announced an end may have gone.
  if (!directory_.upstreams().empty()) EndIdleCopies(rules_.at(name));
  to_review_.insert(name);
  PostReview();
}

void RuleBook::PostReview() {
  if (std::exchange(review_is_posted_, true)) return;
  env_.loop().Post([this] {
    review_is_posted_ = false;
    if (!settings_.is_stopping) Review();
  });
}

// A copy that no rule is listening to has no stream, so only the catalog can tell it of its end.
void RuleBook::EndIdleCopies(const DeployedRule& rule) {
  for (const std::shared_ptr<ChannelCopy>& copy : CopiesReadBy(*rule.running)) {
    if (copy->IsFetched()) continue;
    const Catalog& catalog = copy->upstream()->catalog();
    const auto listed = catalog.find({copy->name(), copy->spec()->family});
    if (listed == catalog.end()) {
      copy->channel()->Forward(End{ProducerGone(copy->name())});
    } else if (const std::optional<absl::Status>& end = listed->second->end) {
      copy->channel()->Forward(End{*end});
    }
  }
}

void RuleBook::Review() {
  Rewiring rewiring;
  Watches attaching;
  absl::flat_hash_set<const DeployedRule*> revived;
  bool changed = false;
  while (!to_review_.empty()) {
    const std::string name = std::move(to_review_.extract(to_review_.begin()).value());
    const auto found = rules_.find(name);
    // The taps of a revived rule are not attached until the rewiring is committed.
    if (found == rules_.end() || revived.contains(&found->second)) continue;
    DeployedRule& rule = found->second;
    const bool ran = rule.lifecycle.has_channel();
    if (ran && !StopIfOutlived(name, rule)) continue;
    if (Revive(name, rule, rewiring)) {
      attaching.push_back(rule.watch);
      revived.insert(&rule);
    } else if (!ran) {
      continue;
    }
    // The change can outdate the rules that read this one, or give them their input.
    changed = true;
    to_review_.insert(graph_.ReadersOf(name).begin(), graph_.ReadersOf(name).end());
  }
  if (changed) {
    StreamBatch batch;
    Relink(batch);
    std::move(rewiring).Commit();
    batch.Then([attaching] { std::ranges::for_each(attaching, &InputWatch::Attached); });
    // A refusal ends the input, and the rule with it.
    std::move(batch).Send(kNever, [](const absl::Status& /*status*/) {});
    directory_.Changed();
  }
  WindUp();
}

bool RuleBook::IsEnding(const Feed& feed) const {
  return feed.Finishing() || std::ranges::count(former_, RuleOf(feed), &Former::running) > 0;
}

bool RuleBook::StopIfOutlived(const std::string& name, DeployedRule& rule) {
  Feed& output = *rule.running->outputs().front();
  Feeds feeds;
  for (const Reader& reader : rule.running->readers()) feeds[reader.feed->name()] = reader.feed;
  const InputWatch::News news = rule.watch->Review(feeds);
  if (!news.fault.ok())
    settings_.Warn(Cat("the rule '", name, "' starts again: ", news.fault.message()));
  const bool has_restarted = std::ranges::any_of(news.restarted, [&](const std::string& channel) {
    const std::shared_ptr<Feed>* feed = Lookup(feeds, channel);
    return feed != nullptr && IsEnding(**feed);
  });
  // A lookup table that has ended and gone still serves, while another input flows.
  const bool has_gone = !news.gone.empty() && output.Finishing();
  if (news.fault.ok() && !has_restarted && !has_gone && !output.Lost()) return false;
  const bool is_awaited = output.Finishing() && barrier_.Holds(output);
  Apply(name, is_awaited ? Input::kInputsOverWhileAwaited : Input::kInputsOver);
  if (is_awaited && output.CloseToNewcomers(env_.Now())) {
    // Posted, since other rules may have been revived, and have yet to ask for their inputs.
    directory_.Touch(name);
    env_.loop().Post([this] { directory_.Changed(); });
  }
  return !is_awaited;
}

void RuleBook::StandBy(const std::string& name, DeployedRule& rule) {
  const bool enabled = rule.running->enabled();
  const std::shared_ptr<RunningRule> former =
      std::exchange(rule.running, std::make_shared<RunningRule>(engine_, enabled, RuleNamed(name)));
  for (const std::string& channel : former->ChannelsHeard()) {
    if (rule.holds_rows_of.contains(channel)) rule.lost_rows_of.insert(channel);
  }
  // It may have been stopped before its streams were answered.
  rule.watch->Attached();
  AwaitWithdrawals(name, rule, *former);
  former_tasks_[name] = {former->task(), env_.Now(), enabled};
  former_.push_back({name, former});
  graph_.Set(name, rule.sources, rule.switches);
}

// A stream's loss arrives just before the offer of its channel is withdrawn. A rule that started
// again on that offer would fail at once, and cost its readers a second Gap.
void RuleBook::AwaitWithdrawals(const std::string& name, DeployedRule& rule,
                                const RunningRule& former) {
  for (const std::shared_ptr<ChannelCopy>& copy : CopiesReadBy(former)) {
    if (!copy->Lost()) continue;
    ++rule.unconfirmed;
    copy->upstream()->Confirm([this, name] {
      const auto waiting = rules_.find(name);
      if (waiting == rules_.end()) return;
      if (waiting->second.unconfirmed > 0) --waiting->second.unconfirmed;
      ReviewSoon(name);
    });
  }
}

void RuleBook::WindUp() {
  const auto owes_items = [&](const Reader& reader) {
    return !reader.feed->end() && IsEnding(*reader.feed);
  };
  for (const auto& [name, running] : former_) {
    const Feed& output = *running->outputs().front();
    if (running->readers().empty()) continue;  // It has been retired.
    if (const auto rule = rules_.find(name); rule != rules_.end())
      rule->second.counters = running->counters();
    if (output.Finishing() || std::ranges::any_of(running->readers(), owes_items)) continue;
    running->Retire(absl::UnavailableError(Cat("an input of '", name, "' has started again")));
  }
  std::erase_if(former_, [](const Former& former) {
    return std::ranges::all_of(former.running->outputs(),
                               [](const auto& output) { return output->end().has_value(); });
  });
  HandOnSwitches();
}

// The last events of a run can switch a rule after it has begun to wait for the next.
void RuleBook::HandOnSwitches() {
  for (auto& [name, former] : former_tasks_) {
    const bool enabled = former.task->switches().enabled();
    if (std::exchange(former.enabled, enabled) == enabled || !Has(name)) continue;
    rules_.at(name).running->task()->switches().Record(former.since, enabled);
  }
  if (former_.empty()) former_tasks_.clear();
}

bool RuleBook::Revive(const std::string& name, DeployedRule& rule, Rewiring& rewiring) {
  // A join with an input that it has read to the end would have none of that input's rows.
  const bool is_fed =
      rule.watch->Poll({.needs_live = rule.holds_rows_of, .needs_every_supplier = true});
  if (!is_fed || rule.unconfirmed > 0) {
    const std::string& missing =
        is_fed && !rule.sources.empty() ? rule.sources.front() : rule.watch->missing();
    rule.waiting = missing.empty() ? rule.watch->unanswered().value_or(Gap()).detail
                                   : Cat("there is no channel '", missing, "'");
    return false;
  }
  const absl::StatusOr<QueryText> text = StatementText(rule.text, name, rule.parameters);
  absl::StatusOr<Deployment> plan = text.ok()
                                        ? planner_.Plan({.text = *text,
                                                         .replaces = name,
                                                         .revives = !rule.unproven,
                                                         .claims = rule.watch->claims(),
                                                         .unanswered = rule.watch->unanswered()})
                                        : text.status();
  if (plan.ok()) {
    rule.watch->Trying(plan->sources);
    Install(plan->rules.front(), *plan, rewiring);
    return true;
  }
  if (rule.unproven) {
    const absl::Status why = WhyUnproven(name, rule, plan.status());
    std::exchange(rule.unproven, std::nullopt)->done(why);
  }
  rule.watch->PassOver();
  const std::string why(plan.status().message());
  if (std::exchange(rule.waiting, why) != why)
    settings_.Warn(Cat("the rule '", name, "' cannot run: ", why));
  return false;
}

}  // namespace dquob
