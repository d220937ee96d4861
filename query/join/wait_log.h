#ifndef DQUOB_QUERY_JOIN_WAIT_LOG_H_
#define DQUOB_QUERY_JOIN_WAIT_LOG_H_

#include <cstdint>
#include <deque>
#include <optional>

#include "base/clock.h"

namespace dquob::join {

// When the tuples of an ASOF or NEAREST stage began to wait. A filter sees the clock only at ticks,
// so the tuples that come between two ticks are one cohort, which counts as waiting from the
// second. A wait may be taken for shorter than it is, and never for longer.
class WaitLog {
 public:
  struct Cohort {
    // Whether cohort `other` is this one or an earlier one. The numbers wrap around.
    bool Includes(uint32_t other) const { return static_cast<int32_t>(number - other) >= 0; }

    uint32_t number = 0;
    Instant since;
    int64_t newest = 0;  // No tuple that it includes is later.
  };

  // The cohort of a tuple that begins to wait now.
  uint32_t Enrol() {
    has_newcomers_ = true;
    return next_number_;
  }

  // No waiting tuple is later than `newest`.
  void Tick(Instant now, int64_t newest);

  // Forgets the cohorts that were waiting by `when`, and gives the last of them.
  std::optional<Cohort> Take(Instant when);

  // Called when no tuple waits.
  void Clear() { cohorts_.clear(); }

 private:
  std::deque<Cohort> cohorts_;  // Oldest first.
  uint32_t next_number_ = 0;
  bool has_newcomers_ = false;
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_WAIT_LOG_H_
