#ifndef DQUOB_QUERY_OVER_HELD_CLOCKS_H_
#define DQUOB_QUERY_OVER_HELD_CLOCKS_H_

#include <algorithm>
#include <cstdint>

#include "absl/container/btree_map.h"
#include "dquob/item.h"

namespace dquob::over {

// The times and steps of the rows that an operator has yet to pass on, which hold its progress
// back.
class HeldClocks {
 public:
  void Add(const Envelope& row) {
    if (!row.late_time) ++times_[row.time_ns];
    if (!row.late_step) ++steps_[row.step];
  }
  void Remove(const Envelope& row) {
    if (!row.late_time) CountDown(times_, row.time_ns);
    if (!row.late_step) CountDown(steps_, row.step);
  }

  // What the operator can promise, given its input's progress.
  Progress Limit(Progress input) const {
    return {Least(times_, input.time_ns), Least(steps_, input.step)};
  }

 private:
  using Counts = absl::btree_map<int64_t, uint64_t>;

  static void CountDown(Counts& counts, int64_t at) {
    const auto entry = counts.begin()->first == at ? counts.begin() : counts.find(at);
    if (--entry->second == 0) counts.erase(entry);
  }
  static int64_t Least(const Counts& counts, int64_t bound) {
    return counts.empty() ? bound : std::min(bound, counts.begin()->first);
  }

  Counts times_;
  Counts steps_;
};

}  // namespace dquob::over

#endif  // DQUOB_QUERY_OVER_HELD_CLOCKS_H_
