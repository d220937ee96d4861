// Refuses to go by the time of a channel that has none; see ChannelType::no_time.
#ifndef DQUOB_QUERY_LOGICAL_NO_TIME_H_
#define DQUOB_QUERY_LOGICAL_NO_TIME_H_

#include <cstddef>

#include "absl/status/status.h"
#include "query/logical/plan.h"

namespace dquob::logical {

// Checks the windows, conditions and keys of one operator that gives rows.
absl::Status CheckHasTime(const Node& node);

}  // namespace dquob::logical

#endif  // DQUOB_QUERY_LOGICAL_NO_TIME_H_
