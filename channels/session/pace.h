#ifndef DQUOB_CHANNELS_SESSION_PACE_H_
#define DQUOB_CHANNELS_SESSION_PACE_H_

#include <algorithm>
#include <atomic>
#include <cstddef>

#include "base/clock.h"

namespace dquob {

// Tells when streams have a backlog: events that come faster, for more than a burst, than frames of
// their own could carry them. Threads that race here only blur the estimate.
class Pace {
 public:
  // Of all the streams of a node. With many peers, sending is itself what keeps each one's events
  // far apart. The burst lets one event reach some hundreds of peers at once.
  Pace() : frame_cost_(std::chrono::microseconds(20)), burst_(512) {}
  // Of the streams to one of its peers.
  explicit Pace(Pace* node) : frame_cost_(std::chrono::microseconds(40)), burst_(4), node_(node) {}

  // Whether an event may have a frame to itself, which is then counted. A large one counts as the
  // time that a slow copy of its `bytes` would take.
  bool TakeFrame(Instant now, size_t bytes = 0) {
    constexpr size_t kBytesPerNs = 4;
    constexpr int kLeastBurst = 4;
    const Nanos cost = std::max(frame_cost_, Nanos(bytes / kBytesPerNs));
    const Instant caught_up_at = caught_up_at_.load(std::memory_order_relaxed);
    if (caught_up_at > now + std::max(burst_ * frame_cost_, kLeastBurst * cost)) return false;
    if (node_ != nullptr && !node_->TakeFrame(now, bytes)) return false;
    caught_up_at_.store(std::max(caught_up_at, now) + cost, std::memory_order_relaxed);
    return true;
  }

 private:
  const Nanos frame_cost_;  // What a lone frame costs in system calls and wakes.
  const int burst_;
  Pace* const node_ = nullptr;
  std::atomic<Instant> caught_up_at_ = Instant();
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SESSION_PACE_H_
