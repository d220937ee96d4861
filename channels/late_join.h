#ifndef DQUOB_CHANNELS_LATE_JOIN_H_
#define DQUOB_CHANNELS_LATE_JOIN_H_

#include "dquob/item.h"

namespace dquob {

// A reader that joins a running channel is first told how far the events that it will never see
// reach, so that an aggregate can leave out the windows that are not whole. The mark travels as a
// Gap, because every queue and operator passes those on in order. It is no loss, and no user sees
// it.
inline constexpr auto kLateJoin = static_cast<Gap::Reason>(255);

// `unseen` is the greatest time and the greatest step among those events.
inline Gap LateJoin(Progress unseen) { return {.reason = kLateJoin, .count = 0, .until = unseen}; }

// Null unless `item` is such a mark.
inline const Progress* AsLateJoin(const Item& item) {
  const Gap* gap = item.gap();
  return gap != nullptr && gap->reason == kLateJoin && gap->until ? &*gap->until : nullptr;
}

}  // namespace dquob

#endif  // DQUOB_CHANNELS_LATE_JOIN_H_
