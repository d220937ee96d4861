#include "channels/pacer.h"

#include <algorithm>

namespace dquob {
namespace {

// Enough to make up for sleeps that overshoot, and too little to turn a stall into a burst.
constexpr absl::Duration kMostCatchUp = absl::Milliseconds(100);

}  // namespace

absl::Duration Pacer::Delay(int64_t event_time_ns, absl::Duration now) {
  if (!start_) {
    start_ = now;
    first_time_ns_ = event_time_ns;
  }
  absl::Duration offset;
  if (options_.rate) {
    offset = absl::Seconds(static_cast<double>(count_++) / *options_.rate);
    start_ = std::max(*start_, now - offset - kMostCatchUp);
  } else if (options_.speed) {
    offset =
        (absl::Nanoseconds(event_time_ns) - absl::Nanoseconds(first_time_ns_)) / *options_.speed;
  }
  return std::max(*start_ + offset - now, absl::ZeroDuration());
}

}  // namespace dquob
