#ifndef DQUOB_QUERY_JOIN_JOIN_H_
#define DQUOB_QUERY_JOIN_JOIN_H_

#include <memory>

#include "channels/filter.h"
#include "query/join/plan.h"
#include "query/operators/row_sink.h"

namespace dquob::join {

// Runs `plan`, and gives `sink` its rows, progress, gaps and end. It ends when every input has that
// is not [LATEST]. LateJoin marks and Gap::until reach `sink` in the clocks of its rows.
std::unique_ptr<Filter> MakeJoin(JoinPlan plan, std::unique_ptr<RowSink> sink);

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_JOIN_H_
