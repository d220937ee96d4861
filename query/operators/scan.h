#ifndef DQUOB_QUERY_OPERATORS_SCAN_H_
#define DQUOB_QUERY_OPERATORS_SCAN_H_

#include <memory>
#include <optional>

#include "channels/filter.h"
#include "query/adapt/condition.h"
#include "query/operators/row_sink.h"

namespace dquob {

// Gives `sink` a row for each event of one input that meets `condition`, and every mark.
std::unique_ptr<Filter> MakeScan(std::optional<AdaptiveCondition> condition,
                                 std::unique_ptr<RowSink> sink);

}  // namespace dquob

#endif  // DQUOB_QUERY_OPERATORS_SCAN_H_
