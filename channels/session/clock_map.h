#ifndef DQUOB_CHANNELS_SESSION_CLOCK_MAP_H_
#define DQUOB_CHANNELS_SESSION_CLOCK_MAP_H_

#include <cstdint>
#include <optional>

#include "base/clock.h"

namespace dquob {

// Puts our instants on a peer's clock, with no need for the two to agree. A reading that the peer
// has sent was taken before it arrived, so the result is never later than the truth, and is early
// by at most the link's delay. Between processes that share a clock it is exact. Not thread-safe.
class ClockMap {
 public:
  void SetSameClock(bool is_same) { is_same_ = is_same; }
  void OnReading(int64_t peer_ns, Instant now);

  // The least int64_t if there has been no reading.
  int64_t Earliest(Instant ours) const;

 private:
  struct Reading {
    int64_t peer_ns = 0;
    Instant arrived;
  };

  bool is_same_ = false;
  std::optional<Reading> best_;
};

// An instant as the wire has it. A peer's may be anything, and is kept far from overflowing.
int64_t ToWire(Instant instant);
Instant InstantFromWire(int64_t ns);

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SESSION_CLOCK_MAP_H_
