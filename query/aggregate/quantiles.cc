// Exact quantiles, which hold every value.
#include <algorithm>
#include <cmath>
#include <compare>
#include <string>
#include <vector>

#include "query/aggregate/typed_aggregator.h"
#include "query/expr/numbers.h"

namespace dquob::aggregate {
namespace {

using expr::Kind;
using expr::Value;

// The position, among `count` sorted values, of the first with `fraction` of them at or below it.
size_t DiscretePosition(double fraction, size_t count) {
  const auto all = static_cast<double>(count);
  const auto above = static_cast<size_t>(std::floor(all - all * fraction));
  return std::max<size_t>(count - above, 1) - 1;
}

struct NumberQuantile {
  static constexpr Growth kGrowth = Growth::kWithRows;
  struct State {
    size_t ExtraBytes() const { return bits.capacity() * sizeof(uint64_t); }

    std::vector<uint64_t> bits;
  };

  explicit NumberQuantile(const Call& call)
      : fraction(call.fraction),
        discrete(call.function == Function::kQuantileDisc),
        kind(call.arguments[0]->kind()) {}

  static void Update(State& state, const Contribution& row) {
    if (!row.inputs[0].null()) state.bits.push_back(row.inputs[0].bits());
  }
  static void Merge(State& state, const State& later) {
    state.bits.insert(state.bits.end(), later.bits.begin(), later.bits.end());
  }

  Value Finish(State& state, Results& /*results*/) const {
    std::vector<uint64_t>& bits = state.bits;
    if (bits.empty()) return {};
    const auto before = [&](uint64_t a, uint64_t b) {
      return std::is_lt(Order(Value::Uint(a), Value::Uint(b), kind));
    };
    const double position = fraction * static_cast<double>(bits.size() - 1);
    const size_t below =
        discrete ? DiscretePosition(fraction, bits.size()) : static_cast<size_t>(position);
    const auto low = bits.begin() + static_cast<ptrdiff_t>(below);
    std::nth_element(bits.begin(), low, bits.end(), before);
    if (discrete) return Value::Uint(*low);
    const double share = position - static_cast<double>(below);
    const uint64_t high = share > 0 ? *std::min_element(low + 1, bits.end(), before) : *low;
    return Interpolate(Value::Uint(*low), Value::Uint(high), share);
  }

  Value Interpolate(const Value& low, const Value& high, double share) const {
    if (IsFloating(kind)) {
      if (low.bits() == high.bits()) return low;
      const double x = low.real() * (1 - share) + high.real() * share;
      return kind == Kind::kFloat ? expr::RoundToFloat(x) : Value::Real(x);
    }
    const expr::Wide from = expr::ToWide(low, kind);
    const double way = static_cast<double>(expr::ToWide(high, kind) - from) * share;
    if (IsTemporal(kind)) return expr::FitInt(from + static_cast<expr::Wide>(std::round(way)));
    return Value::Real(static_cast<double>(from) + way);
  }

  double fraction;
  bool discrete;
  Kind kind;
};

struct TextQuantile {
  static constexpr Growth kGrowth = Growth::kWithRows;
  struct State {
    size_t ExtraBytes() const { return texts.capacity() * sizeof(std::string) + text_bytes; }

    std::vector<std::string> texts;
    size_t text_bytes = 0;
  };

  explicit TextQuantile(const Call& call) : fraction(call.fraction) {}

  static void Update(State& state, const Contribution& row) {
    if (row.inputs[0].null()) return;
    state.text_bytes += state.texts.emplace_back(row.inputs[0].text()).size();
  }
  static void Merge(State& state, const State& later) {
    state.texts.insert(state.texts.end(), later.texts.begin(), later.texts.end());
    state.text_bytes += later.text_bytes;
  }
  Value Finish(State& state, Results& /*results*/) const {
    std::vector<std::string>& texts = state.texts;
    if (texts.empty()) return {};
    const auto at =
        texts.begin() + static_cast<ptrdiff_t>(DiscretePosition(fraction, texts.size()));
    std::nth_element(texts.begin(), at, texts.end());
    return Value::Text(*at);
  }

  double fraction;
};

}  // namespace

std::unique_ptr<Aggregator> MakeQuantile(const Call& call) {
  return call.type.kind == Kind::kText ? MakeTyped<TextQuantile>(call)
                                       : MakeTyped<NumberQuantile>(call);
}

}  // namespace dquob::aggregate
