// Refuses to go by the time of a channel that has none; see ChannelType::no_time.
#ifndef DQUOB_QUERY_PLAN_NO_TIME_H_
#define DQUOB_QUERY_PLAN_NO_TIME_H_

#include <cstddef>

#include "absl/status/status.h"
#include "query/plan/select.h"

namespace dquob {

// Checks the windows and conditions of the select's join, if it has one.
absl::Status CheckJoinHasTime(const BoundSelect& select);

// Checks the windows and keys of its aggregate, whose rows have the envelope of input `lead`.
absl::Status CheckGroupsHaveTime(const BoundSelect& select, size_t lead);

}  // namespace dquob

#endif  // DQUOB_QUERY_PLAN_NO_TIME_H_
