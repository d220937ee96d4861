#ifndef DQUOB_CHANNELS_RECENT_MEAN_H_
#define DQUOB_CHANNELS_RECENT_MEAN_H_

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <optional>

#include "base/clock.h"

namespace dquob {

// The mean of about the last quarter of a second's samples; if they are rarer, the latest. One
// thread at a time adds, and any may read.
class RecentMean {
 public:
  void Add(double sample, Instant now) {
    constexpr std::chrono::duration<double> kMemory(0.25);
    constexpr double kLeastWeight = 1.0 / 16;
    const double weight = std::clamp((now - added_) / kMemory, kLeastWeight, 1.0);
    const double before = value().value_or(sample);
    mean_.store(before + (sample - before) * weight, std::memory_order_relaxed);
    added_ = now;
  }

  std::optional<double> value() const {
    const double mean = mean_.load(std::memory_order_relaxed);
    return std::isnan(mean) ? std::nullopt : std::optional(mean);
  }

 private:
  std::atomic<double> mean_ = NAN;
  Instant added_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_RECENT_MEAN_H_
