#include "introspect/trial.h"

#include <algorithm>
#include <ctime>
#include <iterator>
#include <set>
#include <utility>

#include "channels/tap.h"
#include "query/registry.h"
#include "query/run/pipeline.h"

namespace dquob {
namespace {

double Mean(double total, uint64_t count) {
  return count == 0 ? 0 : total / static_cast<double>(count);
}

// The samples' channels, in order, and then the others that `rules` read.
std::vector<std::string> SourcesOf(std::span<const CompiledRule> rules,
                                   std::span<const ChannelSample> samples) {
  std::vector<std::string> sources;
  for (const ChannelSample& sample : samples) sources.push_back(sample.channel);
  std::set<std::string> known(sources.begin(), sources.end());
  for (const CompiledRule& rule : rules) {
    for (const CompiledInput& input : rule.inputs) {
      if (known.insert(input.channel).second) sources.push_back(input.channel);
    }
    known.insert(rule.output.name);
  }
  return sources;
}

// Each event with the index of its sample. In order of time, but each channel's in its own order.
std::vector<std::pair<size_t, const Event*>> Merged(std::span<const ChannelSample> samples) {
  std::vector<std::pair<size_t, const Event*>> merged;
  std::vector<std::span<const Event>> left;
  for (const ChannelSample& sample : samples) left.emplace_back(sample.events);
  const auto rank = [](std::span<const Event> events) {
    return std::pair(events.empty(), events.empty() ? 0 : events.front().envelope.time_ns);
  };
  while (true) {
    const auto next = std::ranges::min_element(left, {}, rank);
    if (next == left.end() || next->empty()) return merged;
    merged.emplace_back(next - left.begin(), &next->front());
    *next = next->subspan(1);
  }
}

}  // namespace

std::string FirstImpureCall(const Script& script, const Registry& registry) {
  for (const std::string& name : script.Calls()) {
    if (const auto function = registry.FindFunction(name); function && !function->pure) {
      return function->name;
    }
    if (const auto action = registry.FindAction(name); action && !action->pure) return action->name;
  }
  return "";
}

Workload TryQuery(std::span<CompiledRule> rules, std::span<const ChannelSample> samples,
                  double budget, const std::function<double()>& clock) {
  const std::vector<std::string> sources = SourcesOf(rules, samples);
  // The caller's EventBudget bounds the whole trial.
  Pipeline pipeline({std::move_iterator(rules.begin()), std::move_iterator(rules.end())}, sources,
                    /*limits=*/std::nullopt);
  Traffic results;
  pipeline.OnEvent([&](const Event& result) { results.Count(result.record.bytes().size()); });
  pipeline.TimeActions(clock);
  Traffic in;
  Traffic admitted;
  const double began = clock();
  double spent = 0;
  for (const auto& [source, event] : Merged(samples)) {
    const size_t bytes = event->record.bytes().size();
    in.Count(bytes);
    // The clock costs more than a rejection does.
    if (!pipeline.Push(source, *event)) continue;
    admitted.Count(bytes);
    spent = clock() - began;
    if (spent >= budget) break;
  }
  const double in_queries = std::max(0.0, spent - pipeline.action_time());
  // Aggregates and outer joins give their results only when time moves on.
  for (size_t source = 0; source < samples.size(); ++source) pipeline.Push(source, End{});

  Workload load{.events = static_cast<uint32_t>(in.events),
                .event_bytes = Mean(static_cast<double>(in.bytes), in.events),
                .admitted = Mean(static_cast<double>(admitted.events), in.events),
                .admitted_bytes = Mean(static_cast<double>(admitted.bytes), admitted.events),
                .pass_probability = Mean(static_cast<double>(results.events), in.events),
                .result_bytes = Mean(static_cast<double>(results.bytes), results.events),
                .query_time = Mean(in_queries, in.events),
                .action_time = Mean(pipeline.action_time(), std::max<uint64_t>(results.events, 1))};
  // Events that pass are rare, and not absent: one of them would still have to cross the links.
  if (admitted.events == 0) load.admitted_bytes = load.event_bytes;
  for (const ChannelSample& sample : samples) load.rate += sample.rate;
  return load;
}

}  // namespace dquob
