// An integer beside a time counts nanoseconds. These refuse one that most likely counts something
// else. `_time` may count anything, and so takes any constant.
#ifndef DQUOB_QUERY_EXPR_TIME_UNITS_H_
#define DQUOB_QUERY_EXPR_TIME_UNITS_H_

#include "absl/status/status.h"
#include "query/expr/coercion.h"
#include "query/expr/tree.h"

namespace dquob::expr {

// For `length` as a length beside `time`: a small constant such as 30, or a result of date_diff.
absl::Status CheckLengthHasUnit(const Context& context, const Node& length, const Node& time);

// For `value` when it is compared with `other`. Beside a duration it is a length. Beside a
// timestamp it must not look like a year, a date without its quotes, or a count of a coarser unit.
absl::Status CheckComparedHasUnit(const Context& context, const Node& value, const Node& other);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_TIME_UNITS_H_
