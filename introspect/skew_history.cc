#include "introspect/skew_history.h"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace dquob {
namespace {

constexpr double kSafeMissProbability = 0.001;
// A window may be a little smaller than its horizon needs, since small changes do not resize it.
constexpr double kMargin = 1.25;

Nanos RoundUp(double ns) {
  using namespace std::chrono_literals;
  constexpr Nanos kRound[] = {1ms, 2ms, 5ms, 10ms, 20ms, 50ms, 100ms, 200ms, 500ms, 1s,   2s,
                              5s,  10s, 20s, 30s,  1min, 2min, 5min,  10min, 20min, 30min};
  for (const Nanos round : kRound) {
    if (ns <= static_cast<double>(round.count())) return round;
  }
  constexpr double kHourNs = 3600e9;
  constexpr double kCenturyHours = 24 * 365 * 100;
  return std::chrono::hours(static_cast<int64_t>(std::min(std::ceil(ns / kHourNs), kCenturyHours)));
}

}  // namespace

void SkewHistory::Update(std::span<const SkewBucket> totals) {
  // A gauge that has yet to inherit from its predecessor shows less than has been seen.
  const auto fresh = [this](const SkewBucket& bucket) {
    const uint64_t seen = buckets_[bucket.low_ns].total;
    return bucket.count - std::min(bucket.count, seen);
  };
  uint64_t added = 0;
  for (const SkewBucket& bucket : totals) added += fresh(bucket);
  if (added == 0) return;

  const double fade = std::exp(-static_cast<double>(added) / kMemory);
  for (auto& [low_ns, bucket] : buckets_) bucket.weight *= fade;
  weight_ = weight_ * fade + static_cast<double>(added);
  for (const SkewBucket& bucket : totals) {
    const uint64_t count = fresh(bucket);
    Bucket& own = buckets_[bucket.low_ns];
    own = {bucket.high_ns, own.total + count, own.weight + static_cast<double>(count)};
  }
}

double SkewHistory::MissProbability(double reach_ns) const {
  if (weight_ == 0) return 0;
  double beyond = 0;
  for (auto entry = buckets_.rbegin(); entry != buckets_.rend(); ++entry) {
    const auto& [low_ns, bucket] = *entry;
    // Skews are taken to be spread evenly within their bucket.
    const double share = (static_cast<double>(bucket.high_ns - 1) - reach_ns) /
                         static_cast<double>(bucket.high_ns - low_ns);
    if (share <= 0) break;
    beyond += bucket.weight * std::min(share, 1.0);
  }
  return std::min(beyond / weight_, 1.0);
}

Nanos SkewHistory::SafeHorizon() const {
  double beyond = 0;
  for (auto bucket = buckets_.rbegin(); bucket != buckets_.rend(); ++bucket) {
    beyond += bucket->second.weight;
    if (beyond > kSafeMissProbability * weight_) {
      return RoundUp(kMargin * static_cast<double>(bucket->second.high_ns));
    }
  }
  return RoundUp(0);
}

}  // namespace dquob
