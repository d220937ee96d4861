// Values of Gap::until. Each part is the greatest time or step that a lost result could have.
#ifndef DQUOB_QUERY_STATE_UNTIL_H_
#define DQUOB_QUERY_STATE_UNTIL_H_

#include <cstdint>
#include <limits>
#include <optional>

#include "channels/stamping.h"
#include "dquob/item.h"

namespace dquob {

// A part that no progress passes.
inline constexpr int64_t kNoBound = std::numeric_limits<int64_t>::max();
inline constexpr Progress kForEver{kNoBound, kNoBound};

// Makes `until` cover one more loss.
inline void Extend(std::optional<Progress>& until, Progress loss) {
  if (until) Raise(loss, *until);
  until = loss;
}

}  // namespace dquob

#endif  // DQUOB_QUERY_STATE_UNTIL_H_
