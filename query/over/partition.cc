#include "query/over/partition.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <iterator>
#include <optional>
#include <utility>

#include "query/expr/numbers.h"

namespace dquob::over {
namespace {

using aggregate::Group;
using expr::Kind;
using expr::Value;

template <typename T>
int SignOf(T a, T b) {
  return a < b ? -1 : (a > b ? 1 : 0);
}

// `inputs` are the arguments of changed(), and `last` is empty before its first true row.
bool HasChanged(const Call& call, const Value* inputs, std::span<const Value> last) {
  const Value& value = inputs[0];
  if (value.null() || last.empty()) return !value.null();
  const Kind kind = call.arguments[0]->kind();
  if (kind == Kind::kText) return value.text() != last[0].text();
  if (KeyBits(value, kind) == KeyBits(last[0], kind)) return false;
  if (call.arguments.size() == 1) return true;
  const Value& delta = inputs[1];
  if (delta.null()) return false;
  Value distance = Value::Real(std::fabs(value.real() - last[0].real()));
  if (!IsFloating(kind)) {
    const Wide step = expr::ToWide(value, kind) - expr::ToWide(last[0], kind);
    distance = expr::FitUint(step < 0 ? -step : step);
  }
  // NaN is far from every number.
  return !std::is_lteq(expr::Compare(distance, IsFloating(kind) ? Kind::kDouble : Kind::kUint,
                                     delta, call.arguments[1]->kind()));
}

}  // namespace

// A frame's rows [from, to) are in two parts. `tail` has the later ones. `heads` has, for each of
// the earlier ones from the last to the first, that row and those after it in the part. So a row
// can leave although no aggregate can subtract, and each row is added twice in all.
struct Partition::CallState {
  uint64_t from = 0;
  uint64_t to = 0;
  std::optional<Group> tail;
  std::vector<Group> heads;
  size_t head_bytes = 0;
  std::optional<Group> both;
  HeldRow last;  // What throttle() or changed() last passed, or an aggregate last gave.
};

Partition::Partition(const Setup& setup) {
  for (size_t i = 0; i < setup.uses.size(); ++i) {
    if (setup.plan.calls[i].function < Function::kAggregate) continue;
    states_.resize(setup.uses.size());
    states_[i] = std::make_unique<CallState>();
    if (setup.uses[i].layout) states_[i]->tail.emplace(*setup.uses[i].layout);
  }
}

Partition::Partition(Partition&&) noexcept = default;
Partition::~Partition() = default;

void Partition::Push(RowPtr row) {
  if (count_ == 0 || row->keys() != last_order_) {
    last_order_ = row->keys();
    first_peer_ = count_;
    ++peer_groups_;
  }
  row->first_peer = first_peer_;
  row->peer_groups = peer_groups_;
  rows_.push_back(std::move(row));
  ++count_;
}

int Partition::Side(const Setup& setup, uint64_t other, uint64_t current, const Edge& edge) {
  const Value& a = At(other).range;
  const Value& b = At(current).range;
  const auto by_peers = [&] { return SignOf(At(other).first_peer, At(current).first_peer); };
  if (a.null() || b.null() || edge == Edge()) return by_peers();
  const SortKey& key = setup.plan.order[0];
  const int direction = key.descending ? -1 : 1;
  const Kind kind = key.value->kind();
  if (!IsFloating(kind)) {
    return SignOf<Wide>(direction * (expr::ToWide(a, kind) - expr::ToWide(b, kind)), edge.offset);
  }
  if (std::isnan(a.real()) || std::isnan(b.real())) return by_peers();
  return SignOf(direction * a.real(), direction * b.real() + edge.real);
}

uint64_t Partition::Seek(const Setup& setup, const Frame& frame, const Edge& edge, bool past,
                         uint64_t at) {
  if (edge.unbounded) return past ? count_ : 0;
  if (!frame.by_range) {
    return static_cast<uint64_t>(
        std::clamp<Wide>(Wide{next_} + edge.offset + (past ? 1 : 0), at, count_));
  }
  while (at < count_ && Side(setup, at, next_, edge) < (past ? 1 : 0)) ++at;
  return at;
}

void Partition::Feed(Setup& setup, size_t call, uint64_t position, Group& group) {
  const HeldRow& inputs = At(position).inputs;
  setup.events.clear();
  for (const Event& event : inputs.events())
    setup.events.push_back(event.record ? &event : nullptr);
  group.Add({setup.events, inputs.values().data() + setup.uses[call].first_input, position});
}

void Partition::Aggregate(Setup& setup, size_t call, aggregate::Results& results) {
  const Frame& frame = setup.plan.calls[call].frame;
  const aggregate::Layout& layout = *setup.uses[call].layout;
  CallState& state = *states_[call];
  const uint64_t from = Seek(setup, frame, frame.from, /*past=*/false, state.from);
  const uint64_t to = Seek(setup, frame, frame.to, /*past=*/true, std::max(from, state.to));
  // Peers share a frame, and to finish a state that holds its rows takes long.
  const bool may_repeat = layout.growth() == aggregate::Aggregator::Growth::kWithRows &&
                          (frame.by_range || frame.to.unbounded);
  const Call& own = setup.plan.calls[call];
  if (may_repeat && !state.last.values().empty() && from == state.from && to == state.to) {
    results.values[own.slot] = state.last.values()[0];
    std::ranges::copy(state.last.events(), std::back_inserter(results.anchors));
    return;
  }
  for (; state.from < from && !state.heads.empty(); ++state.from) {
    state.head_bytes -= state.heads.back().ExtraBytes();
    state.heads.pop_back();
  }
  if (state.from < from) {
    state.tail->Reset();
    state.from = state.to = from;
    // States that grow with their rows would take the square of the frame's memory.
    if (layout.growth() != aggregate::Aggregator::Growth::kWithRows) state.to = to;
    for (uint64_t position = state.to; position > from; --position) {
      Group head(layout);
      Feed(setup, call, position - 1, head);
      if (!state.heads.empty()) head.Merge(state.heads.back());
      state.head_bytes += head.ExtraBytes();
      state.heads.push_back(std::move(head));
    }
  }
  for (; state.to < to; ++state.to) Feed(setup, call, state.to, *state.tail);
  if (state.heads.empty()) {
    state.tail->Finish(results);
    if (!may_repeat) return;
    const Event* anchor = results.anchors.empty() ? nullptr : &results.anchors.back();
    return state.last.Keep({&anchor, 1}, 0, {&results.values[own.slot], 1},
                           {&own.aggregate->type.kind, 1});
  }
  state.both ? state.both->Reset() : static_cast<void>(state.both.emplace(layout));
  state.both->Merge(state.heads.back());
  state.both->Merge(*state.tail);
  state.both->Finish(results);
}

Value Partition::Shift(const Setup& setup, size_t call, aggregate::Results& results) {
  const Wide position = Wide{next_} + setup.plan.calls[call].amount;
  const bool exists = position >= 0 && position < count_;
  const HeldRow& inputs = At(exists ? static_cast<uint64_t>(position) : next_).inputs;
  for (const Event& event : inputs.events()) {
    if (event.record) results.anchors.push_back(event);
  }
  return inputs.values()[setup.uses[call].first_input + (exists ? 0 : 1)];
}

Value Partition::Rank(const Call& call) {
  const WindowRow& row = At(next_);
  const auto share = [](uint64_t part, uint64_t all) {
    return Value::Real(all == 0 ? 0 : static_cast<double>(part) / static_cast<double>(all));
  };
  switch (call.function) {
    case Function::kRank:
      return Value::Uint(row.first_peer + 1);
    case Function::kDenseRank:
      return Value::Uint(row.peer_groups);
    case Function::kPercentRank:
      return share(row.first_peer, count_ - 1);
    case Function::kCumeDist: {
      const auto after = std::partition_point(
          rows_.begin() + static_cast<ptrdiff_t>(next_ - base_), rows_.end(),
          [&](const RowPtr& other) { return other->first_peer == row.first_peer; });
      return share(base_ + (after - rows_.begin()), count_);
    }
    case Function::kNtile: {
      // The first parts have one row more than the others.
      const uint64_t parts = std::min<uint64_t>(call.amount, count_);
      const uint64_t size = count_ / parts;
      const uint64_t larger = count_ % parts;
      return Value::Uint(
          1 + (next_ < larger * (size + 1) ? next_ / (size + 1) : (next_ - larger) / size));
    }
    default:
      return Value::Uint(next_ + 1);
  }
}

void Partition::Compute(Setup& setup, aggregate::Results& results) {
  const WindowRow& row = At(next_);
  for (size_t i = 0; i < setup.uses.size(); ++i) {
    const Call& call = setup.plan.calls[i];
    Value& result = results.values[call.slot];
    if (call.function < Function::kShift) {
      result = Rank(call);
    } else if (call.function == Function::kShift) {
      result = Shift(setup, i, results);
    } else if (call.function == Function::kAggregate) {
      Aggregate(setup, i, results);
    } else {
      HeldRow& last = states_[i]->last;
      const bool throttles = call.function == Function::kThrottle;
      const Value time = Value::Int(row.envelope.time_ns);
      const Value* seen = throttles ? &time : &row.inputs.values()[setup.uses[i].first_input];
      const Kind kind = throttles ? Kind::kTimestamp : call.arguments[0]->kind();
      result = Value::Bool(throttles ? last.values().empty() ||
                                           Wide{time.integer()} - last.values()[0].integer() >=
                                               call.amount
                                     : HasChanged(call, seen, last.values()));
      if (result.boolean()) last.Keep({}, 0, {seen, 1}, {&kind, 1});
    }
  }
  ++next_;
}

RowPtr Partition::Trim(const Setup& setup, uint64_t& released_bytes) {
  uint64_t needed = next_;
  for (size_t i = 0; i < setup.uses.size(); ++i) {
    const Call& call = setup.plan.calls[i];
    if (call.function == Function::kShift && call.amount < 0) {
      needed = std::min(needed, next_ - std::min<uint64_t>(next_, -call.amount));
    } else if (call.function == Function::kAggregate) {
      needed = std::min(needed, call.frame.from.unbounded ? states_[i]->to : states_[i]->from);
    }
  }
  RowPtr spare;
  for (; kept_ < needed; ++kept_) {
    spare = std::move(rows_[kept_ - base_]);
    released_bytes += std::exchange(spare->bytes, 0);
  }
  if (2 * (kept_ - base_) >= rows_.size()) {
    rows_.erase(rows_.begin(), rows_.begin() + static_cast<ptrdiff_t>(kept_ - base_));
    base_ = kept_;
  }
  return spare;
}

size_t Partition::ExtraBytes() const {
  size_t bytes = (rows_.capacity() + states_.size()) * sizeof(RowPtr) + last_order_.size();
  for (const std::unique_ptr<CallState>& state : states_) {
    if (state == nullptr) continue;
    bytes += sizeof(CallState) + state->last.ExtraBytes() + state->head_bytes +
             state->heads.capacity() * sizeof(Group) +
             (state->tail ? state->tail->ExtraBytes() : 0);
  }
  return bytes;
}

uint64_t Partition::BytesOfRows() const {
  uint64_t bytes = 0;
  for (const RowPtr& row : rows_) bytes += row != nullptr ? row->bytes : 0;
  return bytes;
}

}  // namespace dquob::over
