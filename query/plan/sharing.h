// Finds the work in a rule that other rules may be doing too. See SharedWork.
#ifndef DQUOB_QUERY_PLAN_SHARING_H_
#define DQUOB_QUERY_PLAN_SHARING_H_

#include "dquob/extension.h"
#include "query/compiler.h"
#include "query/operators/actions.h"
#include "query/plan/select.h"

namespace dquob {

// `rule` has just been planned from `select`, which has one input and no aggregate, and whose
// `where` holds what the predicate leaves to the filter.
void ShareSelect(const BoundSelect& select, CompiledRule& rule);

// `step` has just been bound to `input` by `action`.
void ShareCall(const Action& action, const Schema& input, const CompileOptions& options,
               CallStep& step);

}  // namespace dquob

#endif  // DQUOB_QUERY_PLAN_SHARING_H_
