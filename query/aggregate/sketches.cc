// Estimates in bounded memory. Each is the same in every process, given the same rows in order.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <tuple>
#include <vector>

#include "query/aggregate/typed_aggregator.h"
#include "query/expr/numbers.h"

namespace dquob::aggregate {
namespace {

using expr::Kind;
using expr::Value;

// HyperLogLog. Until its registers would be the smaller, it keeps the hashes and so is exact.
struct DistinctSketch {
  static constexpr Growth kGrowth = Growth::kWithRows;
  static constexpr int kIndexBits = 12;
  static constexpr size_t kRegisters = size_t{1} << kIndexBits;
  struct State {
    size_t ExtraBytes() const { return hashes.capacity() * sizeof(uint64_t) + ranks.capacity(); }

    std::vector<uint64_t> hashes;  // Sorted.
    std::vector<uint8_t> ranks;
  };

  explicit DistinctSketch(const Call& call) : kind(call.arguments[0]->kind()) {}

  static void UseRegisters(State& state) {
    state.ranks.resize(kRegisters);
    for (const uint64_t hash : std::exchange(state.hashes, {})) Note(state, hash);
  }
  static void Note(State& state, uint64_t hash) {
    uint8_t& rank = state.ranks[hash & (kRegisters - 1)];
    rank = std::max(rank, static_cast<uint8_t>(1 + std::countl_zero(hash | (kRegisters - 1))));
  }
  static void Add(State& state, uint64_t hash) {
    if (!state.ranks.empty()) return Note(state, hash);
    const auto place = std::ranges::lower_bound(state.hashes, hash);
    if (place == state.hashes.end() || *place != hash) state.hashes.insert(place, hash);
    if (state.hashes.size() * sizeof(hash) >= kRegisters) UseRegisters(state);
  }

  void Update(State& state, const Contribution& row) const {
    if (!row.inputs[0].null()) Add(state, HashOfValue(row.inputs[0], kind));
  }
  static void Merge(State& state, const State& later) {
    for (const uint64_t hash : later.hashes) Add(state, hash);
    if (!later.ranks.empty()) UseRegisters(state);
    for (size_t i = 0; i < later.ranks.size(); ++i) {
      state.ranks[i] = std::max(state.ranks[i], later.ranks[i]);
    }
  }

  // Ertl's estimator, which needs no table of corrections between small and large counts.
  static Value Finish(const State& state, Results& /*results*/) {
    if (state.ranks.empty()) return Value::Uint(state.hashes.size());
    constexpr auto kAll = static_cast<double>(kRegisters);
    double sum = 0;
    double empty = 0;
    for (const uint8_t rank : state.ranks) {
      (rank == 0 ? empty : sum) += std::ldexp(1.0, -rank);
    }
    double share = empty / kAll;
    double series = share;
    for (int power = 0; power < 64; ++power) {
      share *= share;
      series += std::ldexp(share, power);
    }
    const double estimate = kAll * kAll / (2 * std::numbers::ln2 * (kAll * series + sum));
    return expr::FitReal(std::round(estimate), Kind::kInt);
  }

  Kind kind;
};

// A t-digest: means of neighbouring values, each of fewer values the nearer it is to either end.
struct QuantileSketch {
  static constexpr Growth kGrowth = Growth::kWithRows;
  static constexpr size_t kMostCentroids = 1024;
  static constexpr double kCompression = 100;
  struct Centroid {
    double mean;
    double weight;
  };
  struct State {
    size_t ExtraBytes() const { return centroids.capacity() * sizeof(Centroid); }

    std::vector<Centroid> centroids;
  };

  explicit QuantileSketch(const Call& call)
      : fraction(call.fraction), kind(call.arguments[0]->kind()) {}

  // Gives the total weight.
  static double Sort(std::vector<Centroid>& all) {
    std::ranges::sort(all, {}, [](const Centroid& one) { return std::tie(one.mean, one.weight); });
    double total = 0;
    for (const Centroid& one : all) total += one.weight;
    return total;
  }

  static void Add(State& state, Centroid added) {
    std::vector<Centroid>& all = state.centroids;
    all.push_back(added);
    if (all.size() < kMostCentroids) return;
    const double total = Sort(all);
    size_t last = 0;
    double below = 0;
    for (size_t i = 1; i < all.size(); ++i) {
      const double joint = all[last].weight + all[i].weight;
      const double middle = (below + joint / 2) / total;
      if (joint <= total * std::sqrt(middle * (1 - middle)) * 2 / kCompression) {
        all[last] = {std::lerp(all[last].mean, all[i].mean, all[i].weight / joint), joint};
      } else {
        below += all[last].weight;
        all[++last] = all[i];
      }
    }
    all.resize(last + 1);
  }

  void Update(State& state, const Contribution& row) const {
    const Value& value = row.inputs[0];
    if (value.null()) return;
    const double x =
        IsFloating(kind) ? value.real() : static_cast<double>(expr::ToWide(value, kind));
    if (std::isfinite(x)) Add(state, {x, 1});
  }
  static void Merge(State& state, const State& later) {
    for (const Centroid& one : later.centroids) Add(state, one);
  }

  Value Finish(State& state, Results& /*results*/) const {
    std::vector<Centroid>& all = state.centroids;
    if (all.empty()) return {};
    // Each mean stands at the middle of its values.
    double left = fraction * Sort(all) - all[0].weight / 2;
    double x = left <= 0 ? all.front().mean : all.back().mean;
    for (size_t i = 1; i < all.size() && left > 0; ++i) {
      const double step = (all[i - 1].weight + all[i].weight) / 2;
      if (left <= step) x = std::lerp(all[i - 1].mean, all[i].mean, left / step);
      left -= step;
    }
    if (!IsFloating(kind)) return expr::FitReal(std::round(x), kind);
    return kind == Kind::kFloat ? expr::RoundToFloat(x) : Value::Real(x);
  }

  double fraction;
  Kind kind;
};

}  // namespace

std::unique_ptr<Aggregator> MakeSketch(const Call& call) {
  return call.function == Function::kApproxDistinct ? MakeTyped<DistinctSketch>(call)
                                                    : MakeTyped<QuantileSketch>(call);
}

}  // namespace dquob::aggregate
