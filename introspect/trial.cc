#include "introspect/trial.h"

#include <algorithm>
#include <ctime>
#include <utility>

#include "channels/tap.h"
#include "query/registry.h"

namespace dquob {
namespace {

double Mean(double total, uint64_t count) {
  return count == 0 ? 0 : total / static_cast<double>(count);
}

// Carries items from statement to statement, with no queue, and counts.
class Rehearsal {
 public:
  Rehearsal(std::span<CompiledRule> rules, const std::function<double()>& clock)
      : rules_(rules), clock_(clock) {}

  // Gives whether any rule took it.
  bool Feed(const std::string& channel, const Item& item) {
    bool taken = false;
    for (CompiledRule& rule : rules_) {
      for (size_t input = 0; input < rule.inputs.size(); ++input) {
        if (rule.inputs[input].channel == channel) taken |= Feed(rule, input, item);
      }
    }
    return taken;
  }

  Traffic results;
  double in_actions = 0;

 private:
  class Output final : public Emitter {
   public:
    Output(Rehearsal& all, const CompiledRule& rule) : all_(all), rule_(rule) {}

    void Emit(Item item) override {
      const Event* event = item.event();
      if (event != nullptr && rule_.is_last) all_.results.Count(event->record.bytes().size());
      all_.Feed(rule_.output.name, item);
    }
    void Switch(std::string_view /*rule*/, bool /*enabled*/) override {}
    void BeginAction() override { began_ = all_.clock_(); }
    void EndAction() override { all_.in_actions += all_.clock_() - began_; }

   private:
    Rehearsal& all_;
    const CompiledRule& rule_;
    double began_ = 0;
  };

  bool Feed(CompiledRule& rule, size_t input, const Item& item) {
    if (const Event* event = item.event()) {
      Predicate* predicate = rule.inputs[input].predicate.get();
      const uint8_t* record = event->record.bytes().data();
      if (!rule.enabled || (predicate != nullptr && !predicate->Accepts(record, event->envelope))) {
        return false;
      }
    }
    Output output(*this, rule);
    if (rule.filter != nullptr) {
      rule.filter->Consume(input, item, output);
    } else {
      output.Emit(item);
    }
    return true;
  }

  const std::span<CompiledRule> rules_;
  const std::function<double()>& clock_;
};

// In order of time, but each channel's in its own order.
std::vector<std::pair<const std::string*, const Event*>> Merged(
    std::span<const ChannelSample> samples) {
  std::vector<std::pair<const std::string*, const Event*>> merged;
  std::vector<std::span<const Event>> left;
  for (const ChannelSample& sample : samples) left.emplace_back(sample.events);
  const auto rank = [](std::span<const Event> events) {
    return std::pair(events.empty(), events.empty() ? 0 : events.front().envelope.time_ns);
  };
  while (true) {
    const auto next = std::ranges::min_element(left, {}, rank);
    if (next == left.end() || next->empty()) return merged;
    merged.emplace_back(&samples[next - left.begin()].channel, &next->front());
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
  Rehearsal rehearsal(rules, clock);
  Traffic in;
  Traffic admitted;
  const double began = clock();
  double spent = 0;
  for (const auto& [channel, event] : Merged(samples)) {
    const size_t bytes = event->record.bytes().size();
    in.Count(bytes);
    // The clock costs more than a rejection does.
    if (!rehearsal.Feed(*channel, *event)) continue;
    admitted.Count(bytes);
    spent = clock() - began;
    if (spent >= budget) break;
  }
  const double in_queries = std::max(0.0, spent - rehearsal.in_actions);
  // Aggregates and outer joins give their results only when time moves on.
  for (const ChannelSample& sample : samples) rehearsal.Feed(sample.channel, End{});

  Workload load{
      .events = static_cast<uint32_t>(in.events),
      .event_bytes = Mean(static_cast<double>(in.bytes), in.events),
      .admitted = Mean(static_cast<double>(admitted.events), in.events),
      .admitted_bytes = Mean(static_cast<double>(admitted.bytes), admitted.events),
      .pass_probability = Mean(static_cast<double>(rehearsal.results.events), in.events),
      .result_bytes = Mean(static_cast<double>(rehearsal.results.bytes), rehearsal.results.events),
      .query_time = Mean(in_queries, in.events),
      .action_time = Mean(rehearsal.in_actions, std::max<uint64_t>(rehearsal.results.events, 1))};
  // Events that pass are rare, and not absent: one of them would still have to cross the links.
  if (admitted.events == 0) load.admitted_bytes = load.event_bytes;
  for (const ChannelSample& sample : samples) load.rate += sample.rate;
  return load;
}

}  // namespace dquob
