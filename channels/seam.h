#ifndef DQUOB_CHANNELS_SEAM_H_
#define DQUOB_CHANNELS_SEAM_H_

#include <cstdint>
#include <optional>

#include "dquob/item.h"

namespace dquob {

// Marks one place between two events of a channel, in every stream of one subscriber. A subscriber
// that is being moved reads its old stream up to the seam, and its new stream from there.
//
// It travels as a Gap, because every queue and operator passes those on in order. It is no loss, no
// user sees it, and a channel neither keeps it nor gives it to a sink that has another key. Losing
// one only calls off the move.
struct Seam {
  bool operator==(const Seam&) const = default;

  uint64_t key = 0;     // The subscriber's.
  uint64_t serial = 0;  // Tells that subscriber's moves apart.
};

inline constexpr auto kSeam = static_cast<Gap::Reason>(254);
// The key of a stream that serves many subscribers.
inline constexpr uint64_t kEverySeam = UINT64_MAX;

inline Gap SeamMark(Seam seam) {
  return {.reason = kSeam,
          .count = 0,
          .until = Progress{static_cast<int64_t>(seam.key), static_cast<int64_t>(seam.serial)}};
}

inline std::optional<Seam> AsSeam(const Item& item) {
  const Gap* gap = item.gap();
  if (gap == nullptr || gap->reason != kSeam) return std::nullopt;
  const Progress parts = gap->until.value_or(Progress{0, 0});
  return Seam{static_cast<uint64_t>(parts.time_ns), static_cast<uint64_t>(parts.step)};
}

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SEAM_H_
