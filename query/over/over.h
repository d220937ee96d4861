#ifndef DQUOB_QUERY_OVER_OVER_H_
#define DQUOB_QUERY_OVER_OVER_H_

#include <memory>

#include "query/operators/row_sink.h"
#include "query/over/plan.h"

namespace dquob::over {

// Passes on each row, under its own envelope, with the results of the plan's calls among its
// supplied values, as soon as those are final.
//
// A row that it passes on has had every row of its frames. When memory is spent it drops whole
// partitions, and starts no partition that could be one of those.
std::unique_ptr<RowSink> MakeOver(Plan plan, std::unique_ptr<RowSink> next);

}  // namespace dquob::over

#endif  // DQUOB_QUERY_OVER_OVER_H_
