// Finds the work in a rule that other rules may be doing too. See SharedWork.
#ifndef DQUOB_QUERY_PLAN_SHARING_H_
#define DQUOB_QUERY_PLAN_SHARING_H_

#include "dquob/extension.h"
#include "query/compiler.h"
#include "query/logical/plan.h"
#include "query/operators/actions.h"

namespace dquob {

// `rule` has just been compiled from `select`, a Project straight from the rows of one input.
// `where` is what the predicate leaves to the filter.
void ShareSelect(const logical::Node& select, std::span<const expr::Term> where,
                 const CompileOptions& options, bool carries, CompiledRule& rule);

// `step` has just been bound to `input` by `action`.
void ShareCall(const Action& action, const Schema& input, const CompileOptions& options,
               CallStep& step);

}  // namespace dquob

#endif  // DQUOB_QUERY_PLAN_SHARING_H_
