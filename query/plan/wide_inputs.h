#ifndef DQUOB_QUERY_PLAN_WIDE_INPUTS_H_
#define DQUOB_QUERY_PLAN_WIDE_INPUTS_H_

#include "query/compiler.h"

namespace dquob {

// Makes one input of the many that `rule` may have on one channel, as in a wide UNION ALL. The
// producer then hands each event over once, and the rule's own worker tests it for each branch.
void MergeWideInputs(CompiledRule& rule);

}  // namespace dquob

#endif  // DQUOB_QUERY_PLAN_WIDE_INPUTS_H_
