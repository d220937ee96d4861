#ifndef DQUOB_BASE_CLOCK_H_
#define DQUOB_BASE_CLOCK_H_

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "absl/time/time.h"

namespace dquob {

// Deadlines and intervals use the monotonic clock; only events' timestamps use the wall clock.
using Instant = std::chrono::steady_clock::time_point;
using Nanos = std::chrono::nanoseconds;

inline constexpr Instant kNever = Instant::max();

inline Instant Now() { return std::chrono::steady_clock::now(); }

inline int64_t WallClockNs() {
  return Nanos(std::chrono::system_clock::now().time_since_epoch()).count();
}

// Clamped to between zero and a century, so that adding it to an Instant cannot overflow.
inline Nanos ToNanos(absl::Duration duration) {
  return absl::ToChronoNanoseconds(
      std::clamp(duration, absl::ZeroDuration(), absl::Hours(24 * 365 * 100)));
}

inline Instant DeadlineAfter(absl::Duration timeout) {
  return timeout == absl::InfiniteDuration() ? kNever : Now() + ToNanos(timeout);
}

inline absl::Duration TimeLeft(Instant deadline) {
  if (deadline == kNever) return absl::InfiniteDuration();
  return std::max(absl::FromChrono(deadline - Now()), absl::ZeroDuration());
}

// The clocks of one node. By default they are the system's; a simulator gives its own. Thread-safe.
class TimeSource {
 public:
  static const TimeSource& System();

  virtual ~TimeSource() = default;
  virtual Instant Now() const { return dquob::Now(); }
  virtual int64_t WallNs() const { return WallClockNs(); }
  // Two sources with the same id give the same Now, even in different processes. Never 0.
  virtual uint64_t id() const;

  Instant After(absl::Duration timeout) const {
    return timeout == absl::InfiniteDuration() ? kNever : Now() + ToNanos(timeout);
  }
  absl::Duration Until(Instant deadline) const {
    if (deadline == kNever) return absl::InfiniteDuration();
    return std::max(absl::FromChrono(deadline - Now()), absl::ZeroDuration());
  }
};

}  // namespace dquob

#endif  // DQUOB_BASE_CLOCK_H_
