#ifndef DQUOB_QUERY_OPERATORS_SELECT_H_
#define DQUOB_QUERY_OPERATORS_SELECT_H_

#include <memory>
#include <optional>

#include "channels/filter.h"
#include "query/adapt/condition.h"
#include "query/operators/project.h"

namespace dquob {

// Projects each event of one input that meets `condition`, and keeps its envelope. Other items
// pass through.
std::unique_ptr<Filter> MakeSelect(std::optional<AdaptiveCondition> condition, Project project);

}  // namespace dquob

#endif  // DQUOB_QUERY_OPERATORS_SELECT_H_
