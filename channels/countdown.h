#ifndef DQUOB_CHANNELS_COUNTDOWN_H_
#define DQUOB_CHANNELS_COUNTDOWN_H_

#include <algorithm>
#include <cstdint>

namespace dquob {

// Picks the events to sample, without reading a clock. The gaps vary, so that data with a period
// cannot hide between them.
class Countdown {
 public:
  // Call it for each event. After true, call Restart.
  bool Due() { return --left_ == 0; }
  bool ran_out() const { return left_ == 0; }

  // Multiplies the mean gap by `stretch`.
  void Restart(double stretch) {
    gap_ = std::clamp(gap_ * stretch, 1.0, kLongestGap);
    random_ = random_ * 1664525 + 1013904223;
    left_ = 1 + static_cast<uint32_t>(2 * (gap_ - 1) * random_ * 0x1p-32);
  }

 private:
  static constexpr double kLongestGap = 1 << 15;

  uint32_t left_ = 1;
  uint32_t random_ = 1;
  double gap_ = 1;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_COUNTDOWN_H_
