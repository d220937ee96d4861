#ifndef DQUOB_QUERY_ADAPT_PREDICATE_H_
#define DQUOB_QUERY_ADAPT_PREDICATE_H_

#include <cstddef>
#include <vector>

#include "channels/filter.h"
#include "query/compiler.h"
#include "query/expr/bind.h"

namespace dquob {

// Moves the cheap terms on input `index` out of `terms`, and gives them. If there are any, they
// become the predicate of `input`, with a tuner whose ordering it adds to `rule`.
std::vector<expr::Term> PlanPredicate(std::vector<expr::Term>& terms, size_t index,
                                      CompiledInput& input, CompiledRule& rule);

// Takes away the tuners whose orderings are on no board, so that their predicates pay nothing.
void DropUnwatchedTuners(CompiledRule& rule);

}  // namespace dquob

#endif  // DQUOB_QUERY_ADAPT_PREDICATE_H_
