#include "quoblet/dataflow/local_query.h"

#include <algorithm>
#include <utility>

#include "channels/wire/control.h"
#include "quoblet/catalog/stream_batch.h"

namespace dquob {
namespace {

// Whether the query is only a predicate, and will stay so. Other values of a parameter could bring
// in a term that needs a worker, and a sink cannot move to another channel.
bool IsPlainFilter(const std::vector<CompiledRule>& rules) {
  return rules.size() == 1 && rules[0].filter == nullptr && rules[0].enabled &&
         !rules[0].has_parameters;
}

}  // namespace

LocalQuery::LocalQuery(Engine& engine, Feeds sources, std::map<std::string, Wait> waits,
                       QueueLimits limits, std::shared_ptr<Sink> sink)
    : engine_(engine),
      sources_(std::move(sources)),
      waits_(std::move(waits)),
      limits_(limits),
      sink_(std::move(sink)) {}

LocalQuery::~LocalQuery() {
  if (result_.feed != nullptr) result_.feed->Detach(result_.tap);
}

void LocalQuery::Install(std::vector<CompiledRule> rules, bool progress, StreamBatch& batch,
                         std::span<LocalQuery* const> earlier) {
  const bool first = result_.feed == nullptr;
  Rewiring rewiring;
  // A plain filter needs no worker: its predicate guards the sink itself.
  if (IsPlainFilter(rules)) {
    CompiledInput& input = rules[0].inputs[0];
    result_.mode.deferrable = true;
    ReadResult(sources_.at(input.channel), std::move(input.predicate), WaitFor(input.channel),
               rewiring);
    result_.demand = result_.feed->Demand(input.need, WaitFor(input.channel), batch);
  } else {
    InstallRules(rules, rewiring);
  }
  if (progress) WantProgress();
  RunningRule::Link(running_rules_);
  if (first) DemandSources(batch);
  for (const auto& [name, running_rule] : running_rules_) running_rule->Listen(batch);
  for (LocalQuery* query : earlier) query->HandOver(rewiring);
  std::move(rewiring).Commit();
}

void LocalQuery::Offer(SharedQueries& queries, const std::string& key) {
  shared_ = queries.Add(key, {running_rules_, result_.feed, sink_});
}

bool LocalQuery::Join(std::shared_ptr<const SharedQuery> shared, bool progress,
                      StreamBatch& batch) {
  const std::optional<Traffic> rejected =
      shared != nullptr ? shared->RejectedIfFresh() : std::nullopt;
  if (!rejected) return false;
  for (const auto& [name, wait] : waits_) {
    if (sources_.at(name)->MayOwe(wait.since)) return false;
  }
  // Events may be arriving meanwhile. The newcomer gets their results unless one has been given.
  auto tap = std::make_shared<Tap>(nullptr, sink_);
  if (!shared->result->channel()->AttachIfUnused(tap)) return false;
  result_ = {shared->result, std::move(tap)};
  running_rules_ = shared->running_rules;
  // The first subscriber gets the room that it had left to the queues, which are now shared.
  if (const std::shared_ptr<Sink> first = shared->first_sink.lock()) first->Stretch();
  before_joining_ = *rejected;
  shared_ = std::move(shared);
  if (progress) WantProgress();
  DemandSources(batch);
  return true;
}

const Wait* LocalQuery::WaitFor(const std::string& source) const {
  const auto found = waits_.find(source);
  return found != waits_.end() ? &found->second : nullptr;
}

void LocalQuery::DemandSources(StreamBatch& batch) {
  // Even a disabled rule has to hear of the end.
  for (const auto& [name, feed] : sources_)
    demands_.push_back(feed->Demand(Need::Nothing(), nullptr, batch));
}

void LocalQuery::HandOver(Rewiring& rewiring) {
  if (running_rules_.empty()) {
    sink_->EndAtSeal(Superseded());
    rewiring.TakeOverFrom({result_});
  }
  for (const auto& [name, running_rule] : running_rules_) {
    rewiring.Succeed(running_rule->task(), {.farewell = Superseded()}, /*moves_on=*/false);
    rewiring.TakeOverFrom(running_rule->readers());
  }
}

void LocalQuery::InstallRules(std::vector<CompiledRule>& rules, Rewiring& rewiring) {
  const auto is_read = [&](const std::string& name) {
    return std::ranges::any_of(rules, [&](const CompiledRule& rule) {
      return std::ranges::count(rule.inputs, name, &CompiledInput::channel) > 0;
    });
  };
  if (running_rules_.empty()) bytes_before_sink_ = sink_->GiveUpHalf();
  size_t queues = 0;
  for (const CompiledRule& rule : rules) queues += rule.inputs.size();
  const size_t each = std::max<size_t>(bytes_before_sink_ / std::max<size_t>(queues, 1), 1);
  // The subscriber's policy applies where events come in and where results go out. In between,
  // nothing is lost.
  const bool blocks = limits_.overflow == Overflow::kBlock;
  const QueueLimits at_entry{.overflow = blocks ? Overflow::kBlock : Overflow::kDrop,
                             .bytes = each,
                             .seam_key = limits_.seam_key};
  const QueueLimits within{.bytes = each, .seam_key = limits_.seam_key};

  // The channels between statements are made anew with each set of values, which keeps the events
  // that met the old ones apart from the rest.
  Feeds views;
  std::shared_ptr<Feed> new_result;
  for (CompiledRule& rule : rules) {
    std::shared_ptr<RunningRule>& running_rule = running_rules_[rule.output.name];
    const bool inherits = running_rule != nullptr;
    if (!inherits)
      running_rule = std::make_shared<RunningRule>(engine_, rule.enabled, sink_->reader());

    std::vector<RunningRule::Input> inputs;
    for (const CompiledInput& input : rule.inputs) {
      const auto view = views.find(input.channel);
      const Wait* wait = WaitFor(input.channel);
      inputs.push_back(
          view != views.end()
              ? RunningRule::Input{view->second, within}
              : RunningRule::Input{sources_.at(input.channel), at_entry,
                                   wait != nullptr ? std::optional(*wait) : std::nullopt});
    }
    std::vector<std::shared_ptr<Feed>> outputs;
    if (!rule.is_last || is_read(rule.output.name)) {
      outputs.push_back(views[rule.output.name] = running_rule->NewOutput({.type = rule.output}));
    }
    if (rule.is_last && !inherits) new_result = running_rule->NewOutput({.type = rule.output});
    if (rule.is_last) outputs.push_back(inherits ? result_.feed : new_result);
    running_rule->Install(rule, inputs, std::move(outputs), inherits, rewiring);
  }
  if (new_result != nullptr) ReadResult(std::move(new_result), nullptr, nullptr, rewiring);
}

void LocalQuery::ReadResult(std::shared_ptr<Feed> feed, std::unique_ptr<Predicate> predicate,
                            const Wait* wait, Rewiring& rewiring) {
  result_.feed = std::move(feed);
  const TapStart start{.since = wait != nullptr ? std::optional(wait->since) : std::nullopt,
                       .made = engine_.env.Now()};
  result_.tap = std::make_shared<Tap>(std::move(predicate), sink_, result_.mode, start);
  rewiring.Replace({}, {result_});
}

void LocalQuery::WantProgress() { FollowProgress(result_); }

size_t LocalQuery::changes_in_waiting() const {
  size_t most = 0;
  for (const auto& [name, rule] : running_rules_)
    most = std::max(most, rule->task()->generations_in_waiting());
  return most;
}

Counters LocalQuery::counters() const {
  Counters counters;
  const TapStats result = result_.feed->StatsOf(*result_.tap);
  AddTapStats(result, counters);
  counters.events_out = result.passed.events;
  counters.bytes_out = result.passed.bytes;
  if (!running_rules_.empty()) counters.events_in = counters.bytes_in = 0;
  for (const auto& [name, running_rule] : running_rules_) {
    const Counters own = running_rule->counters();
    const bool reads_a_source = std::ranges::any_of(
        running_rule->readers(),
        [&](const Reader& reader) { return !running_rules_.contains(reader.feed->name()); });
    counters.events_in += reads_a_source ? own.events_in : 0;
    counters.bytes_in += reads_a_source ? own.bytes_in : 0;
    counters.query_ns += own.query_ns;
    counters.action_ns += own.action_ns;
    counters.mean_service_ns = std::max(counters.mean_service_ns, own.mean_service_ns);
    counters.queued_events += own.queued_events;
    counters.queued_bytes += own.queued_bytes;
    counters.lost += own.lost;
    counters.errors += own.errors;
    counters.deferred += own.deferred;
  }
  counters.events_in -= before_joining_.events;
  counters.bytes_in -= before_joining_.bytes;
  SetPassProbability(counters);
  return counters;
}

}  // namespace dquob
