#include "query/operators/network.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "channels/stamping.h"
#include "query/expr/event_budget.h"
#include "query/operators/inner_emitter.h"

namespace dquob {
namespace {

class Network final : public Filter {
 public:
  explicit Network(std::vector<NetworkNode> nodes)
      : nodes_(std::move(nodes)), readers_(nodes_.size()), states_(nodes_.size()) {
    for (size_t node = 0; node < nodes_.size(); ++node) {
      for (size_t input = 0; input < nodes_[node].sources.size(); ++input) {
        const NetworkNode::Source& source = nodes_[node].sources[input];
        if (source.is_node) {
          readers_[source.index].push_back({node, input});
        } else {
          entries_.resize(std::max(entries_.size(), source.index + 1));
          entries_[source.index] = {node, input};
        }
      }
    }
    idle_.assign(entries_.size(), Instant::min());
  }

  void Consume(size_t input, Item item, Emitter& out) override {
    is_for_event_ = item.event() != nullptr;
    Give(entries_[input], std::move(item), out);
    if (has_news_of_end_) Prune();
  }

  void HeardIdle(size_t input, Instant when) override { idle_[input] = when; }

  void Tick(Instant now, Emitter& out) override {
    is_for_event_ = false;
    // A node's results are idle when all of its sources are.
    std::vector<Instant> idle(nodes_.size(), now);
    for (size_t node = 0; node < nodes_.size(); ++node) {
      if (states_[node].ended) continue;
      Filter* filter = nodes_[node].filter.get();
      for (size_t input = 0; input < nodes_[node].sources.size(); ++input) {
        const NetworkNode::Source& source = nodes_[node].sources[input];
        const Instant when = source.is_node ? idle[source.index]
                                            : std::exchange(idle_[source.index], Instant::min());
        idle[node] = std::min(idle[node], when);
        if (filter != nullptr && when != Instant::min()) filter->HeardIdle(input, when);
      }
      InnerEmitter inner(out, [&](Item&& result) { Spread(node, std::move(result), out); });
      if (filter != nullptr) filter->Tick(now, inner);
    }
    if (has_news_of_end_) Prune();
  }

  void Inherit(Filter& previous) override {
    auto* before = dynamic_cast<Network*>(&previous);
    if (before == nullptr) return;
    states_ = before->states_;
    for (size_t node = 0; node < nodes_.size(); ++node) {
      Filter* earlier = before->nodes_[node].filter.get();
      if (nodes_[node].filter && earlier != nullptr) nodes_[node].filter->Inherit(*earlier);
    }
  }

  void Abandon(Emitter& out) override {
    for (size_t node = 0; node < nodes_.size(); ++node) {
      InnerEmitter inner(out, [&](Item&& result) { Spread(node, std::move(result), out); });
      if (!states_[node].ended && nodes_[node].filter) nodes_[node].filter->Abandon(inner);
    }
  }

 private:
  struct Port {
    size_t node;
    size_t input;
  };
  struct State {
    Progress progress;  // Of its results.
    bool ended = false;
  };

  void Give(Port port, Item&& item, Emitter& out) {
    if (states_[port.node].ended) return;
    Filter* filter = nodes_[port.node].filter.get();
    if (filter == nullptr) return Spread(port.node, std::move(item), out);
    InnerEmitter inner(out, [&](Item&& result) { Spread(port.node, std::move(result), out); });
    filter->Consume(port.input, std::move(item), inner);
  }

  // Hands one of a node's results to its readers.
  void Spread(size_t node, Item&& item, Emitter& out) {
    State& state = states_[node];
    if (state.ended) return;
    Event* event = item.event();
    if (event != nullptr) {
      event->envelope.late_time |= event->envelope.time_ns < state.progress.time_ns;
      event->envelope.late_step |= event->envelope.step < state.progress.step;
    } else if (const Progress* progress = item.progress()) {
      Raise(state.progress, *progress);
    } else if (item.end() != nullptr) {
      state.ended = has_news_of_end_ = true;
    }
    if (node + 1 == nodes_.size()) return out.Emit(std::move(item));
    // The results that one mark releases each have the limits of an event.
    std::optional<expr::EventBudget> budget;
    const bool is_released = event != nullptr && !is_for_event_;
    if (is_released) budget.emplace(expr::EventBudget::CurrentLimits());
    is_for_event_ |= is_released;
    for (const Port& port : readers_[node]) {
      Predicate* predicate = nodes_[port.node].sources[port.input].predicate.get();
      if (event != nullptr && predicate != nullptr &&
          !predicate->Accepts(event->record.bytes().data(), event->envelope)) {
        continue;
      }
      if (&port != &readers_[node].back()) {
        Give(port, Item(item), out);
        continue;
      }
      Give(port, std::move(item), out);
      break;
    }
    if (is_released) is_for_event_ = false;
  }

  // Frees the state of the nodes whose results nobody will read.
  void Prune() {
    has_news_of_end_ = false;
    for (size_t node = nodes_.size(); node-- > 0;) {
      const auto has_ended = [&](const Port& port) { return states_[port.node].ended; };
      states_[node].ended |=
          node + 1 < nodes_.size() && std::ranges::all_of(readers_[node], has_ended);
      if (states_[node].ended) nodes_[node].filter.reset();
    }
  }

  std::vector<NetworkNode> nodes_;
  std::vector<std::vector<Port>> readers_;  // By node.
  std::vector<Port> entries_;               // By input of the network.
  std::vector<Instant> idle_;               // Likewise: what it has heard since the last tick.
  std::vector<State> states_;               // By node.
  bool is_for_event_ = false;
  bool has_news_of_end_ = false;
};

}  // namespace

std::unique_ptr<Filter> MakeNetwork(std::vector<NetworkNode> nodes) {
  return std::make_unique<Network>(std::move(nodes));
}

}  // namespace dquob
