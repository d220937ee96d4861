#include "channels/overflow.h"

#include <iterator>

#include "channels/seam.h"

namespace dquob {

void PendingGaps::Add(Gap gap) {
  const auto seam = std::ranges::find(gaps_, kSeam, &Gap::reason);
  if (gap.reason == kSeam && seam != gaps_.end()) {
    std::vector<Gap> later(std::make_move_iterator(seam + 1), std::make_move_iterator(gaps_.end()));
    gaps_.erase(seam, gaps_.end());
    for (Gap& each : later) Add(std::move(each));
    return gaps_.push_back(std::move(gap));
  }
  const auto same = std::ranges::find(seam == gaps_.end() ? gaps_.begin() : seam, gaps_.end(),
                                      gap.reason, &Gap::reason);
  if (same != gaps_.end()) return MergeInto(*same, gap);
  gaps_.push_back(std::move(gap));
}

}  // namespace dquob
