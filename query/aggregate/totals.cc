// Counts, sums, means and extremes.
#include <cmath>
#include <compare>
#include <optional>
#include <string>

#include "query/aggregate/typed_aggregator.h"
#include "query/expr/numbers.h"

namespace dquob::aggregate {
namespace {

using expr::Kind;
using expr::Value;
using expr::Wide;

struct Counting {
  static constexpr Growth kGrowth = Growth::kNone;
  struct State {
    uint64_t known = 0;
    uint64_t truths = 0;
  };

  explicit Counting(const Call& call) : function(call.function) {}

  static void Update(State& state, const Contribution& row) {
    state.known += row.inputs[0].null() ? 0 : 1;
    state.truths += row.inputs[0].boolean() ? 1 : 0;
  }
  static void Merge(State& state, const State& later) {
    state.known += later.known;
    state.truths += later.truths;
  }
  Value Finish(const State& state, Results& /*results*/) const {
    if (function == Function::kCountIf && state.known == 0) return {};
    return Value::Uint(function == Function::kCountValues ? state.known : state.truths);
  }

  Function function;
};

// Of what is held as an integer. It would take 2^63 rows to overflow.
struct ExactSum {
  static constexpr Growth kGrowth = Growth::kNone;
  struct State {
    Wide total = 0;
    uint64_t count = 0;
  };

  explicit ExactSum(const Call& call)
      : averages(call.function == Function::kAvg), kind(call.arguments[0]->kind()) {}

  void Update(State& state, const Contribution& row) const {
    if (!row.inputs[0].null()) Merge(state, {expr::ToWide(row.inputs[0], kind), 1});
  }
  static void Merge(State& state, const State& later) {
    state.total += later.total;
    state.count += later.count;
  }
  Value Finish(const State& state, Results& /*results*/) const {
    if (state.count == 0) return {};
    if (!averages) return expr::Fit(state.total, kind);
    const Wide count = state.count;
    if (IsTemporal(kind)) return expr::FitInt(expr::FloorDivide(state.total + count / 2, count));
    return Value::Real(static_cast<double>(state.total) / static_cast<double>(state.count));
  }

  bool averages;
  Kind kind;
};

// Neumaier's summation.
struct RealSum {
  static constexpr Growth kGrowth = Growth::kNone;
  struct State {
    double total = 0;
    double lost = 0;  // What rounding has taken from `total`.
    uint64_t count = 0;
  };

  explicit RealSum(const Call& call) : averages(call.function == Function::kAvg) {}

  static void Update(State& state, const Contribution& row) {
    if (!row.inputs[0].null()) Merge(state, {row.inputs[0].real(), 0, 1});
  }
  static void Merge(State& state, const State& later) {
    const double x = later.total;
    const double total = state.total + x;
    state.lost += later.lost + (std::fabs(state.total) >= std::fabs(x) ? (state.total - total) + x
                                                                       : (x - total) + state.total);
    state.total = total;
    state.count += later.count;
  }
  Value Finish(const State& state, Results& /*results*/) const {
    if (state.count == 0) return {};
    // Beside an infinity the correction is NaN.
    const double sum = std::isfinite(state.total) ? state.total + state.lost : state.total;
    return Value::Real(averages ? sum / static_cast<double>(state.count) : sum);
  }

  bool averages;
};

struct Extreme {
  static constexpr Growth kGrowth = Growth::kNone;
  using State = Value;

  explicit Extreme(const Call& call)
      : least(call.function == Function::kMin), kind(call.arguments[0]->kind()) {}

  bool Beats(const Value& value, const Value& best) const {
    if (value.null() || best.null()) return !value.null();
    const std::strong_ordering order = Order(value, best, kind);
    return least ? std::is_lt(order) : std::is_gt(order);
  }
  void Update(State& state, const Contribution& row) const { Merge(state, row.inputs[0]); }
  void Merge(State& state, const State& later) const {
    if (Beats(later, state)) state = later;
  }
  static Value Finish(const State& state, Results& /*results*/) { return state; }

  bool least;
  Kind kind;
};

struct TextExtreme {
  static constexpr Growth kGrowth = Growth::kBounded;
  struct State {
    Value value() const { return best ? Value::Text(*best) : Value(); }
    size_t ExtraBytes() const { return best ? best->capacity() : 0; }

    std::optional<std::string> best;
  };

  explicit TextExtreme(const Call& call) : rule(call) {}

  void Offer(State& state, const Value& value) const {
    if (rule.Beats(value, state.value())) state.best = value.text();
  }
  void Update(State& state, const Contribution& row) const { Offer(state, row.inputs[0]); }
  void Merge(State& state, const State& later) const { Offer(state, later.value()); }
  static Value Finish(const State& state, Results& /*results*/) { return state.value(); }

  Extreme rule;
};

}  // namespace

std::unique_ptr<Aggregator> MakeTotal(const Call& call) {
  const Kind kind = call.arguments[0]->kind();
  if (call.function <= Function::kCountValues) return MakeTyped<Counting>(call);
  if (call.function <= Function::kAvg) {
    return IsFloating(kind) ? MakeTyped<RealSum>(call) : MakeTyped<ExactSum>(call);
  }
  return kind == Kind::kText ? MakeTyped<TextExtreme>(call) : MakeTyped<Extreme>(call);
}

}  // namespace dquob::aggregate
