#ifndef DQUOB_INTROSPECT_SKEW_HISTORY_H_
#define DQUOB_INTROSPECT_SKEW_HISTORY_H_

#include <cstdint>
#include <map>
#include <span>

#include "base/clock.h"
#include "query/state/window_gauge.h"

namespace dquob {

// The recent skews of one window, from which the chance of a false negative follows. A skew fades
// as later ones come, not as time passes, so a slow stream's estimate is as steady as a fast one's.
class SkewHistory {
 public:
  // A skew's weight falls by a factor of e over this many later ones.
  static constexpr double kMemory = 2000;

  // Takes in what is new in `totals`, which WindowGauge::Skews gave.
  void Update(std::span<const SkewBucket> totals);

  // How many skews the estimates rest on, in effect.
  double weight() const { return weight_; }

  // The chance that a window which reaches back `reach_ns` misses a match; 0 with no skews.
  double MissProbability(double reach_ns) const;

  // A round horizon that covers all but one skew in a thousand, with a margin.
  Nanos SafeHorizon() const;

 private:
  struct Bucket {
    int64_t high_ns = 0;
    uint64_t total = 0;
    double weight = 0;
  };

  std::map<int64_t, Bucket> buckets_;  // By low end.
  double weight_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_INTROSPECT_SKEW_HISTORY_H_
