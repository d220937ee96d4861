// What a full queue does, and how it remembers what it gave up.
#ifndef DQUOB_CHANNELS_OVERFLOW_H_
#define DQUOB_CHANNELS_OVERFLOW_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "dquob/item.h"

namespace dquob {

enum class Overflow : uint8_t { kBlock, kDrop, kLatest };

inline const char* NameOf(Overflow overflow) {
  if (overflow == Overflow::kBlock) return "block";
  return overflow == Overflow::kDrop ? "drop" : "latest";
}

struct QueueLimits {
  Overflow overflow = Overflow::kBlock;
  size_t bytes = 0;
  // Whether it blocks only by default, and may be made to drop if its reader stalls others.
  bool yields = false;
  size_t window_bytes = SIZE_MAX;  // Between two nodes, the most credit that the receiver gives.
  uint64_t seam_key = 0;           // Of the seams that it is given, as in seam.h; 0 for none.
};

// What a queue holds now, and what it has dropped.
struct QueueLevel {
  uint64_t events = 0;
  uint64_t bytes = 0;
  uint64_t lost = 0;
};

// For one event that could not be queued.
inline Gap OutOfMemory() {
  return {.reason = Gap::Reason::kEvicted, .count = 1, .detail = "out of memory"};
}

// Makes `sum` stand for `more` as well.
inline void MergeInto(Gap& sum, const Gap& more) {
  sum.count = sum.count && more.count ? std::optional(*sum.count + *more.count) : std::nullopt;
  if (!more.until) return;
  const Progress before = sum.until.value_or(Progress());
  sum.until = {std::max(before.time_ns, more.until->time_ns),
               std::max(before.step, more.until->step)};
}

// The gaps at one place in a stream. It keeps the latest seam and, on each side of that, one gap
// for each reason. So it cannot grow, and no loss crosses a seam.
class PendingGaps {
 public:
  void Add(Gap gap);

  void AddDropped(Overflow overflow, uint64_t count, const char* detail = "") {
    const bool latest = overflow == Overflow::kLatest;
    Add({.reason = latest ? Gap::Reason::kSuperseded : Gap::Reason::kSlowSubscriber,
         .count = count,
         .detail = latest ? "" : detail});
  }

  bool empty() const { return gaps_.empty(); }

  Gap Take() {
    Gap first = std::move(gaps_.front());
    gaps_.erase(gaps_.begin());
    return first;
  }

 private:
  std::vector<Gap> gaps_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_OVERFLOW_H_
