#ifndef DQUOB_CHANNELS_NET_PACE_H_
#define DQUOB_CHANNELS_NET_PACE_H_

#include <algorithm>
#include <atomic>

#include "channels/clock.h"

namespace dquob {

// Tells when the streams to one peer have a backlog: events that come faster, for more than a few
// in a row, than frames of their own could carry them. Threads that race here only blur the
// estimate.
class Pace {
 public:
  // Whether an event may have a frame to itself, which is then counted.
  bool TakeFrame(Instant now) {
    const Instant caught_up_at = caught_up_at_.load(std::memory_order_relaxed);
    if (caught_up_at > now + kFramesBeforeBacklog * kFrameCost) return false;
    caught_up_at_.store(std::max(caught_up_at, now) + kFrameCost, std::memory_order_relaxed);
    return true;
  }

 private:
  // What a lone frame costs the two ends in system calls and wakes.
  static constexpr Nanos kFrameCost = std::chrono::microseconds(40);
  static constexpr int kFramesBeforeBacklog = 4;

  std::atomic<Instant> caught_up_at_ = Instant();
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_NET_PACE_H_
