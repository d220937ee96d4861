#ifndef DQUOB_INTROSPECT_REACH_HISTORY_H_
#define DQUOB_INTROSPECT_REACH_HISTORY_H_

#include <cstdint>
#include <deque>
#include <optional>

#include "introspect/skew_history.h"

namespace dquob {

// How far back, in timestamps, a window's rows have lately reached. The floor, the threshold, an
// irregular stream or a user's policy can all make that more or less than its horizon.
class ReachHistory {
 public:
  struct Interval {
    uint64_t events = 0;    // At least one.
    double span_ns = 0;     // From the first timestamp to the greatest.
    double advance_ns = 0;  // To the greatest, from that of the earlier intervals if there are any.
  };

  // `size` is the one that the window had during the interval.
  void Add(const Interval& interval, std::optional<uint64_t> size);

  // Averaged over the reaches, since their mean alone would hide the misses of the short ones.
  // They fade as the skews do, so both describe the same stretch. Nothing until a reach is known.
  std::optional<double> MissProbability(const SkewHistory& skews) const;

 private:
  struct Reach {
    double ns = 0;
    double events = 0;  // Of its interval.
  };

  // The time that the newest `rows` events span.
  double SpanOf(double rows) const;

  // Both have the newest first.
  std::deque<Interval> intervals_;
  std::deque<Reach> reaches_;
};

}  // namespace dquob

#endif  // DQUOB_INTROSPECT_REACH_HISTORY_H_
