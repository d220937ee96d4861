// The aggregates that answer from one row: first, last, arg_min and their kin.
#include <algorithm>
#include <compare>
#include <string>
#include <tuple>
#include <vector>

#include "query/aggregate/typed_aggregator.h"
#include "query/state/held_row.h"

namespace dquob::aggregate {
namespace {

using expr::Kind;
using expr::Value;

// Keeps the arguments of one row, and gives them back.
class Keeper {
 public:
  explicit Keeper(const Call& call)
      : kinds_(KindsOf(call.arguments)),
        slots_(call.slots),
        keeps_events_(call.function <= Function::kLast &&
                      !std::ranges::all_of(kinds_, expr::IsComparable)) {}

  std::span<const Kind> kinds() const { return kinds_; }

  void Keep(const Contribution& row, HeldRow& held) const {
    held.Keep(row.events, keeps_events_ ? row.events.size() : 0, {row.inputs, kinds_.size()},
              kinds_);
  }

  // Valid until the next call.
  Contribution Recall(const HeldRow& held) {
    events_.clear();
    for (const Event& event : held.events()) events_.push_back(event.record ? &event : nullptr);
    return {events_, held.values().data()};
  }

  // Gives the first result, and sets any others.
  Value Give(const HeldRow& held, Results& results) const {
    for (size_t i = 0; i < slots_.size(); ++i) {
      results.values[slots_[i]] = held.values().empty() ? Value() : held.values()[i];
    }
    for (const Event& event : held.events()) {
      if (event.record) results.anchors.push_back(event);
    }
    return results.values[slots_[0]];
  }

 private:
  std::vector<Kind> kinds_;
  std::vector<size_t> slots_;
  bool keeps_events_;  // All of them, whose bytes settle a tie.
  std::vector<const Event*> events_;
};

// Where an event stands: as published if two have one producer, and otherwise by time.
struct EventPlace {
  static EventPlace Of(const Event* event) {
    if (event == nullptr) return {};
    const Envelope& envelope = event->envelope;
    return {true, envelope.producer.epoch(), envelope.sequence, envelope.time_ns};
  }

  std::strong_ordering Compare(const EventPlace& other) const {
    if (present != other.present) return present <=> other.present;
    if (epoch == other.epoch) return sequence <=> other.sequence;
    return std::tie(time_ns, sequence) <=> std::tie(other.time_ns, other.sequence);
  }

  bool present = false;
  uint64_t epoch = 0;
  uint64_t sequence = 0;
  int64_t time_ns = 0;
};

// Rows are in the order of their events, input by input. Rows that tie are in the order of their
// values. So the order in which a join finds them does not matter.
class PickByEvent {
 public:
  static constexpr Growth kGrowth = Growth::kBounded;
  struct State {
    size_t ExtraBytes() const { return places.capacity() * sizeof(EventPlace) + row.ExtraBytes(); }

    std::vector<EventPlace> places;  // By input.
    HeldRow row;
  };

  explicit PickByEvent(const Call& call)
      : keeper_(call),
        skips_null_(call.skips_null),
        wanted_(call.function == Function::kLast ? std::strong_ordering::greater
                                                 : std::strong_ordering::less) {}

  void Update(State& state, const Contribution& row) {
    if (skips_null_ && row.inputs[0].null()) return;
    places_.clear();
    for (const Event* event : row.events) places_.push_back(EventPlace::Of(event));
    Offer(state, places_, row);
  }
  void Merge(State& state, const State& later) {
    if (!later.places.empty()) Offer(state, later.places, keeper_.Recall(later.row));
  }
  Value Finish(const State& state, Results& results) const {
    return keeper_.Give(state.row, results);
  }

 private:
  void Offer(State& state, const std::vector<EventPlace>& places, const Contribution& row) const {
    if (!state.places.empty() && Compare(places, row, state) != wanted_) return;
    state.places = places;
    keeper_.Keep(row, state.row);
  }

  std::strong_ordering Compare(std::span<const EventPlace> places, const Contribution& row,
                               const State& kept) const {
    auto order = std::strong_ordering::equal;
    for (size_t i = 0; std::is_eq(order) && i < places.size(); ++i) {
      order = places[i].Compare(kept.places[i]);
    }
    for (size_t i = 0; std::is_eq(order) && i < keeper_.kinds().size(); ++i) {
      const Kind kind = keeper_.kinds()[i];
      if (IsComparable(kind)) order = Order(row.inputs[i], kept.row.values()[i], kind);
    }
    for (size_t i = 0; std::is_eq(order) && i < kept.row.events().size(); ++i) {
      if (row.events[i] == nullptr) continue;
      const Bytes a = row.events[i]->record.bytes();
      const Bytes b = kept.row.events()[i].record.bytes();
      order = std::lexicographical_compare_three_way(a.begin(), a.end(), b.begin(), b.end());
    }
    return order;
  }

  Keeper keeper_;
  bool skips_null_;
  std::strong_ordering wanted_;
  std::vector<EventPlace> places_;
};

class PickByKey {
 public:
  static constexpr Growth kGrowth = Growth::kBounded;
  struct State {
    size_t ExtraBytes() const { return key.capacity() + row.ExtraBytes(); }

    std::string key;
    uint64_t arrival = 0;
    HeldRow row;
  };

  explicit PickByKey(const Call& call) : call_(call), keeper_(call), codec_(call.order) {}

  void Update(State& state, const Contribution& row) {
    const std::span<const Value> keys(row.inputs + 1, call_.order.size());
    if (call_.skips_null && row.inputs[0].null()) return;
    if (call_.skips_null_key && keys[0].null()) return;
    Offer(state, codec_.Encode(keys), row);
  }
  void Merge(State& state, const State& later) {
    if (later.row.values().empty()) return;
    Contribution row = keeper_.Recall(later.row);
    row.arrival = later.arrival;
    Offer(state, later.key, row);
  }
  Value Finish(const State& state, Results& results) const {
    return keeper_.Give(state.row, results);
  }

 private:
  void Offer(State& state, std::string_view key, const Contribution& row) const {
    const int order = key.compare(state.key);
    const bool wins = order == 0 ? call_.later_wins == (row.arrival >= state.arrival)
                                 : (order < 0) == (call_.function == Function::kLeast);
    if (!wins && !state.row.values().empty()) return;
    state.key = key;
    state.arrival = row.arrival;
    keeper_.Keep(row, state.row);
  }

  Call call_;
  Keeper keeper_;
  KeyCodec codec_;
};

}  // namespace

std::unique_ptr<Aggregator> MakePick(const Call& call) {
  return call.function <= Function::kLast ? MakeTyped<PickByEvent>(call)
                                          : MakeTyped<PickByKey>(call);
}

}  // namespace dquob::aggregate
