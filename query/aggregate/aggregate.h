#ifndef DQUOB_QUERY_AGGREGATE_AGGREGATE_H_
#define DQUOB_QUERY_AGGREGATE_AGGREGATE_H_

#include <memory>

#include "query/aggregate/plan.h"
#include "query/operators/project.h"
#include "query/operators/row_sink.h"

namespace dquob::aggregate {

// Groups rows, and passes on each group once progress has passed its window, or at a clean
// end. Results are in order of window, and then of key.
//
// A LateJoin mark makes it leave out the windows that could have held an unseen row, and emit a
// mark for their results. With no window it ignores the mark.
//
//   Windows    `_time` of a result              `_step`
//   by time    window_start                     the window's number
//   by step    the earliest in the window       window_start
//   none       the earliest of all rows         0
std::unique_ptr<RowSink> MakeAggregate(Plan plan, std::unique_ptr<RowSink> next);

// The same for sessions, whose results are in order of their end. A result has its session's start
// for the clock that it goes by, and its first row's value for the other.
std::unique_ptr<RowSink> MakeSessions(Plan plan, std::unique_ptr<RowSink> next);

}  // namespace dquob::aggregate

#endif  // DQUOB_QUERY_AGGREGATE_AGGREGATE_H_
