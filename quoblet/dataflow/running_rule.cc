#include "quoblet/dataflow/running_rule.h"

#include <algorithm>
#include <utility>

#include "quoblet/dataflow/switchboard.h"

namespace dquob {
namespace {

class RuleFeed final : public Feed {
 public:
  RuleFeed(FeedSpec spec, std::weak_ptr<RunningRule> running_rule)
      : Feed(std::make_shared<const FeedSpec>(std::move(spec)), std::make_shared<Channel>()),
        running_rule_(std::move(running_rule)) {}

  std::shared_ptr<RunningRule> running_rule() const override { return running_rule_.lock(); }

  void WantProgress() override {
    if (const std::shared_ptr<RunningRule> rule = running_rule()) rule->WantProgress();
  }

 private:
  const std::weak_ptr<RunningRule> running_rule_;
};

}  // namespace

void AddTapStats(const TapStats& tap, Counters& counters) {
  counters.events_in += tap.offered.events;
  counters.bytes_in += tap.offered.bytes;
  counters.query_ns += tap.predicate_ns;
  counters.queued_events += tap.queue.events;
  counters.queued_bytes += tap.queue.bytes;
  counters.lost += tap.queue.lost;
  counters.deferred += tap.deferred;
}

void SetPassProbability(Counters& counters) {
  counters.pass_probability = counters.events_in == 0 ? 0
                                                      : static_cast<double>(counters.events_out) /
                                                            static_cast<double>(counters.events_in);
}

RunningRule::RunningRule(Scheduler& scheduler, bool enabled)
    : scheduler_(scheduler),
      task_(std::make_shared<Task>(scheduler, enabled)),
      switchboard_(std::make_shared<Switchboard>()) {}

RunningRule::~RunningRule() {
  for (const Reader& reader : readers_) reader.feed->Detach(reader.tap);
  if (!retired_) task_->Cancel();
}

std::shared_ptr<Feed> RunningRule::NewOutput(FeedSpec spec) {
  spec.is_rule = true;
  return std::make_shared<RuleFeed>(std::move(spec), weak_from_this());
}

void RunningRule::Install(CompiledRule& rule, std::span<const Input> inputs,
                          std::vector<std::shared_ptr<Feed>> outputs, bool inherits,
                          Rewiring& rewiring) {
  Generation generation{.filter = std::move(rule.filter), .inherits = inherits};
  for (const std::shared_ptr<Feed>& output : outputs) {
    generation.outputs.push_back(output->channel());
  }
  generation.on_switch = std::bind_front(&Switchboard::Flip, switchboard_);

  std::vector<Reader> readers;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const TapMode mode{.wants_progress = progress_is_wanted_ || rule.inputs[i].needs_progress};
    if (mode.wants_progress) inputs[i].feed->WantProgress();
    generation.inputs.push_back(task_->NewInput(inputs[i].limits));
    // A standing request gives no result, so a filter that starts afresh can safely hear it again.
    const bool takes_retained = std::ranges::count(readers_, inputs[i].feed, &Reader::feed) == 0 ||
                                (rule.inputs[i].standing && !inherits);
    auto tap = std::make_shared<Tap>(std::move(rule.inputs[i].predicate), generation.inputs.back(),
                                     mode, takes_retained);
    if (takes_retained && rule.inputs[i].standing) generation.primed_until = Now();
    readers.push_back({inputs[i].feed, std::move(tap), mode, rule.inputs[i].need});
  }
  for (Reader& old : readers_) {
    TapStats seen = old.feed->channel()->StatsOf(*old.tap);
    seen.queue = {.lost = seen.queue.lost};
    AddTapStats(seen, earlier_);
  }

  const bool moves_on = !outputs_.empty() && outputs_.front() != outputs.front();
  rewiring.Replace(readers_, readers);
  rewiring.Succeed(task_, std::move(generation), moves_on);
  readers_ = std::move(readers);
  outputs_ = std::move(outputs);
  switches_ = rule.switches;
  windows_ = rule.windows;
  named_ = rule.named;
  stateful_ = rule.stateful;
}

void RunningRule::Retire(const absl::Status& status) {
  retired_ = true;
  task_->Append({.farewell = status});
  for (const Reader& reader : std::exchange(readers_, {})) {
    reader.feed->Detach(reader.tap);
  }
}

void RunningRule::SetEnabled(bool enabled) { task_->switches().Record(Now(), enabled); }

void RunningRule::Listen(StreamBatch& batch) {
  const bool listens = enabled() || is_switched_;
  for (Reader& reader : readers_) {
    if (!listens) reader.demand = nullptr;
    if (listens && !reader.demand) reader.demand = reader.feed->Demand(reader.need, batch);
    // Another rule may yet give results for events that arrived while this one was enabled.
    TapMode mode = reader.mode;
    mode.muted = !listens && reader.feed->running_rule() == nullptr;
    mode.deferrable = readers_.size() == 1 && !is_tied_;
    SetMode(reader, mode);
  }
}

void RunningRule::WantProgress() {
  if (std::exchange(progress_is_wanted_, true)) return;
  for (Reader& reader : readers_) FollowProgress(reader);
}

Counters RunningRule::counters() const {
  Counters counters = earlier_;
  for (const Reader& reader : readers_) {
    AddTapStats(reader.feed->channel()->StatsOf(*reader.tap), counters);
  }
  const TaskTotals task = task_->totals();
  counters.events_in -= std::min(counters.events_in, task.skipped.events);
  counters.bytes_in -= std::min(counters.bytes_in, task.skipped.bytes);
  counters.events_out = task.out.events;
  counters.bytes_out = task.out.bytes;
  counters.action_ns = task.action_ns;
  counters.query_ns += task.busy_ns - std::min(task.busy_ns, task.action_ns);
  counters.errors = task.failures;
  if (task.served > 0)
    counters.mean_service_ns = task.service_ns / static_cast<double>(task.served);
  SetPassProbability(counters);
  return counters;
}

}  // namespace dquob
