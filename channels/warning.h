// A warning reaches a stream's readers as a Gap of no events.
#ifndef DQUOB_CHANNELS_WARNING_H_
#define DQUOB_CHANNELS_WARNING_H_

#include <string>
#include <utility>

#include "dquob/item.h"

namespace dquob {

inline Gap WarningGap(std::string message) {
  return {.reason = Gap::Reason::kActionFailed, .count = 0, .detail = std::move(message)};
}

inline bool IsWarning(const Gap& gap) {
  return gap.reason == Gap::Reason::kActionFailed && gap.count == 0;
}

}  // namespace dquob

#endif  // DQUOB_CHANNELS_WARNING_H_
