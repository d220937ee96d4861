#include "quoblet/dataflow/running_rule.h"

#include <algorithm>
#include <utility>

#include "query/state/window_gauge.h"
#include "quoblet/dataflow/switchboard.h"

namespace dquob {
namespace {

class RuleFeed final : public Feed {
 public:
  RuleFeed(std::shared_ptr<const FeedSpec> spec, const TimeSource& clock,
           std::weak_ptr<RunningRule> rule)
      : Feed(std::move(spec), std::make_shared<Channel>(clock)), rule_(std::move(rule)) {}

  std::shared_ptr<RunningRule> rule() const { return rule_.lock(); }

  void WantProgress() override {
    if (const std::shared_ptr<RunningRule> alive = rule()) alive->WantProgress();
  }

  Instant IdleAt(Instant now) const override {
    const std::shared_ptr<RunningRule> alive = rule();
    return alive != nullptr && !channel()->ended() ? alive->IdleAt(now) : Feed::IdleAt(now);
  }

  std::optional<std::vector<const Feed*>> Inputs() const override {
    const std::shared_ptr<RunningRule> alive = rule();
    if (alive == nullptr) return std::nullopt;
    std::vector<const Feed*> inputs;
    for (const Reader& reader : alive->readers()) inputs.push_back(reader.feed.get());
    return inputs;
  }

 private:
  const std::weak_ptr<RunningRule> rule_;
};

// Whether the rows that it holds depend on the order in which the inputs' events arrive.
bool GoesByArrival(const std::shared_ptr<WindowGauge>& window) {
  const WindowInfo::Kind kind = window->info().kind;
  return kind != WindowInfo::Kind::kDefault && kind != WindowInfo::Kind::kAuto;
}

// As Feed::IdleAt, for what the reader has dealt with.
Instant ReaderIdleAt(const Reader& reader, Instant now) {
  // In this order, so that all that the feed had given by that time has left the queue.
  const Instant idle = reader.feed->IdleAt(now);
  return reader.queue->drained() ? idle : Instant::min();
}

}  // namespace

std::shared_ptr<RunningRule> RuleOf(const Feed& feed) {
  const auto* results = dynamic_cast<const RuleFeed*>(&feed);
  return results != nullptr ? results->rule() : nullptr;
}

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

RunningRule::RunningRule(Engine& engine, bool enabled, std::string reader)
    : engine_(engine),
      reader_(std::move(reader)),
      task_(std::make_shared<Task>(engine.scheduler, enabled)),
      switchboard_(std::make_shared<Switchboard>()) {}

RunningRule::~RunningRule() {
  for (const Reader& reader : readers_) reader.feed->Detach(reader.tap);
  if (!retired_) task_->Cancel();
}

std::shared_ptr<Feed> RunningRule::NewOutput(FeedSpec spec) {
  spec.is_rule = true;
  spec.run = engine_.env.RandomId();
  if (spec.family == 0) spec.family = spec.run;
  auto feed = std::make_shared<RuleFeed>(std::make_shared<const FeedSpec>(std::move(spec)),
                                         engine_.env.clock(), weak_from_this());
  feed->channel()->OnLastingGap([&loop = engine_.env.loop(), rule = weak_from_this()] {
    loop.Post(IfAlive(rule, &RunningRule::WantProgress));
  });
  return feed;
}

Reader RunningRule::NewReader(CompiledInput& compiled, const Input& input, bool inherits) {
  Reader reader{.feed = input.feed,
                .mode = {.wants_progress = progress_is_wanted_ || compiled.needs_progress},
                .need = compiled.need,
                .queue = task_->NewInput(input.limits, engine_.env.clock())};
  Sink::Enlist(reader.queue, engine_.settings.memory, reader_);
  if (reader.mode.wants_progress) input.feed->WantProgress();
  const bool is_new = std::ranges::none_of(
      readers_, [&](const Reader& old) { return old.feed->channel() == input.feed->channel(); });
  // A replacement has missed nothing that its readers are owed, but its state begins here.
  if (!inherits) reader.wait = is_new ? input.wait : std::optional(Wait());
  if (is_new && input.missed) reader.queue->PutMark(*input.missed);
  // A standing request gives no result, so a filter that starts afresh can safely hear it again.
  const TapStart start{.takes_retained = is_new || (compiled.standing && !inherits),
                       .since = reader.wait ? std::optional(reader.wait->since) : std::nullopt,
                       .made = engine_.env.Now()};
  reader.tap =
      std::make_shared<Tap>(std::move(compiled.predicate), reader.queue, reader.mode, start);
  return reader;
}

void RunningRule::Install(CompiledRule& rule, std::span<const Input> inputs,
                          std::vector<std::shared_ptr<Feed>> outputs, bool inherits,
                          Rewiring& rewiring) {
  Generation generation{
      .filter = std::move(rule.filter), .inherits = inherits, .carries_on = !outputs_.empty()};
  for (const std::shared_ptr<Feed>& output : outputs) {
    generation.outputs.push_back(output->channel());
  }
  generation.on_switch = std::bind_front(&Switchboard::Flip, switchboard_);

  std::vector<Reader> readers;
  for (size_t i = 0; i < inputs.size(); ++i) {
    readers.push_back(NewReader(rule.inputs[i], inputs[i], inherits));
    if (inherits && i < readers_.size()) readers.back().queue->Succeed(*readers_[i].queue);
    generation.inputs.push_back(readers.back().queue);
    if (readers.back().tap->start().takes_retained && rule.inputs[i].standing) {
      generation.primed_until = engine_.env.Now();
    }
  }
  for (const Reader& old : readers_) replaced_.Add(old);

  const bool moves_on = !outputs_.empty() && outputs_.front() != outputs.front();
  rewiring.Replace(readers_, readers);
  rewiring.Succeed(task_, std::move(generation), moves_on);
  readers_ = std::move(readers);
  outputs_ = std::move(outputs);
  switches_ = rule.switches;
  windows_ = rule.windows;
  named_ = rule.named;
  stateful_ = rule.stateful;
  if (stateful_ && engine_.settings.IsOpenToTheWorld() && !std::exchange(is_ticked_, true)) {
    engine_.ticker.Add(shared_from_this());
  }
}

bool RunningRule::Tick(Instant now) {
  is_ticked_ = stateful_ && !outputs_.front()->channel()->ended();
  if (!is_ticked_) return false;
  std::vector<Instant> idle_at;
  // Only a join waits for an idle input.
  if (!windows_.empty()) {
    for (const Reader& reader : readers_) idle_at.push_back(ReaderIdleAt(reader, now));
  }
  task_->Tick(std::move(idle_at));
  return true;
}

Instant RunningRule::IdleAt(Instant now) const {
  if (std::exchange(idle_asked_at_, now) == now) return idle_at_;
  Instant idle = now;
  for (const Reader& reader : readers_) idle = std::min(idle, ReaderIdleAt(reader, now));
  return idle_at_ = idle;
}

void RunningRule::Retire(const absl::Status& status) {
  retired_ = true;
  task_->Append({.farewell = status});
  for (const Reader& reader : std::exchange(readers_, {})) {
    reader.feed->Detach(reader.tap);
  }
}

void RunningRule::SetEnabled(bool enabled) { task_->switches().Record(engine_.env.Now(), enabled); }

void RunningRule::Listen(StreamBatch& batch) {
  const bool listens = enabled() || is_switched_;
  for (Reader& reader : readers_) {
    if (!listens) reader.demand = nullptr;
    const std::optional<Wait> wait = std::exchange(reader.wait, std::nullopt);
    if (listens && !reader.demand) {
      reader.demand = reader.feed->Demand(reader.need, wait ? &*wait : nullptr, batch);
    }
    // Another rule may yet give results for events that arrived while this one was enabled.
    TapMode mode = reader.mode;
    mode.muted = !listens && RuleOf(*reader.feed) == nullptr;
    mode.deferrable =
        !is_tied_ && (readers_.size() == 1 || std::ranges::none_of(windows_, GoesByArrival));
    SetMode(reader, mode);
  }
}

void RunningRule::WantProgress() {
  if (std::exchange(progress_is_wanted_, true)) return;
  for (Reader& reader : readers_) FollowProgress(reader);
}

std::set<std::string> RunningRule::ChannelsHeard() const {
  std::set<std::string> names;
  for (const Reader& reader : readers_) {
    if (reader.feed->StatsOf(*reader.tap).passed.events > 0) names.insert(reader.feed->name());
  }
  return names;
}

Counters RunningRule::counters() const {
  Counters counters;
  AddTapStats(replaced_.Total(), counters);
  for (const Reader& reader : readers_) {
    AddTapStats(reader.feed->StatsOf(*reader.tap), counters);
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
