#ifndef DQUOB_QUERY_SHARE_OUTLINER_H_
#define DQUOB_QUERY_SHARE_OUTLINER_H_

#include <memory>

#include "channels/index/outline.h"
#include "query/expr/tree.h"

namespace dquob {

// The outline of a predicate that tests `condition`. What it cannot express is left out, which
// only lets more events fit.
std::shared_ptr<const Outline> OutlineOf(const expr::NodePtr& condition);

}  // namespace dquob

#endif  // DQUOB_QUERY_SHARE_OUTLINER_H_
