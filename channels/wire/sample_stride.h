#ifndef DQUOB_CHANNELS_WIRE_SAMPLE_STRIDE_H_
#define DQUOB_CHANNELS_WIRE_SAMPLE_STRIDE_H_

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "base/clock.h"

namespace dquob {

// Picks about twenty of a stream's events a second, and reads no clock for the others.
class SampleStride {
 public:
  // Whether to time this event. If so, call Timed.
  bool Next() { return --left_ == 0; }

  void Timed(Instant now) {
    const double ratio = kSpacing / std::max(now - timed_at_, Instant::duration(1));
    stride_ = std::clamp(stride_ * std::min(ratio, 2.0), 1.0, kLongest);
    left_ = static_cast<uint32_t>(stride_);
    timed_at_ = now;
  }

  // Call it now and then, or a stream that has slowed down would take long to reach its next.
  void Review(Instant now) {
    if (now - timed_at_ > 4 * kSpacing) stride_ = left_ = 1;
  }

 private:
  static constexpr std::chrono::duration<double> kSpacing{0.05};
  static constexpr double kLongest = 1 << 20;

  uint32_t left_ = 1;
  double stride_ = 1;
  Instant timed_at_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_WIRE_SAMPLE_STRIDE_H_
