// Variances and correlations, by Welford's method and Chan's rule for merging. They work on the
// distances from the first value, so that large values that lie close together keep their
// differences.
#include <algorithm>
#include <array>
#include <cmath>

#include "query/aggregate/typed_aggregator.h"
#include "query/expr/numbers.h"

namespace dquob::aggregate {
namespace {

using expr::Kind;
using expr::Value;

double Between(const Value& from, const Value& to, Kind kind) {
  if (IsFloating(kind)) return to.real() - from.real();
  return static_cast<double>(expr::ToWide(to, kind) - expr::ToWide(from, kind));
}

struct Moments {
  // Takes in `later`, which has the share `weight` of the rows of both. `pairs` is the product of
  // the two counts over their sum. Gives the distance between the two means.
  double Absorb(const Moments& later, Kind kind, double weight, double pairs) {
    const double step = Between(origin, later.origin, kind) + later.mean - mean;
    mean += step * weight;
    squares += later.squares + step * step * pairs;
    return step;
  }
  // An infinity or NaN makes the sum of squares NaN.
  static Moments Of(const Value& value, Kind kind) {
    return {value, 0, Between(value, value, kind)};
  }

  Value origin;
  double mean = 0;
  double squares = 0;
};

template <size_t kArguments>
struct Spread {
  static constexpr Growth kGrowth = Growth::kNone;
  struct State {
    std::array<Moments, kArguments> of;
    double products = 0;
    double count = 0;
  };

  explicit Spread(const Call& call) : function(call.function), result(call.type.kind) {
    for (size_t i = 0; i < kArguments; ++i) kinds[i] = call.arguments[i]->kind();
  }

  void Update(State& state, const Contribution& row) const {
    State one{.count = 1};
    for (size_t i = 0; i < kArguments; ++i) {
      if (row.inputs[i].null()) return;
      one.of[i] = Moments::Of(row.inputs[i], kinds[i]);
      one.products += one.of[i].squares;
    }
    Merge(state, one);
  }

  void Merge(State& state, const State& later) const {
    if (state.count == 0) {
      state = later;
      return;
    }
    if (later.count == 0) return;
    const double weight = later.count / (state.count + later.count);
    const double pairs = state.count * weight;
    double product = pairs;
    for (size_t i = 0; i < kArguments; ++i) {
      product *= state.of[i].Absorb(later.of[i], kinds[i], weight, pairs);
    }
    state.products += later.products + product;
    state.count += later.count;
  }

  Value Finish(const State& state, Results& /*results*/) const {
    const bool of_sample = function == Function::kStddev || function == Function::kVariance ||
                           function == Function::kCovariance;
    const double divisor = state.count - (of_sample ? 1 : 0);
    if (divisor < 1) return {};
    const double squares = state.of.front().squares;
    if (function == Function::kCorr) {
      const double r = state.products / (std::sqrt(squares) * std::sqrt(state.of.back().squares));
      return Value::Real(std::clamp(r, -1.0, 1.0));
    }
    if (kArguments == 2) return Value::Real(state.products / divisor);
    if (function >= Function::kVariance) return Value::Real(squares / divisor);
    const double deviation = std::sqrt(squares / divisor);
    return IsTemporal(result) ? expr::FitReal(std::round(deviation), result)
                              : Value::Real(deviation);
  }

  Function function;
  Kind result;
  std::array<Kind, kArguments> kinds{};
};

}  // namespace

std::unique_ptr<Aggregator> MakeSpread(const Call& call) {
  return call.arguments.size() == 1 ? MakeTyped<Spread<1>>(call) : MakeTyped<Spread<2>>(call);
}

}  // namespace dquob::aggregate
