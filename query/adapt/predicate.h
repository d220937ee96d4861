#ifndef DQUOB_QUERY_ADAPT_PREDICATE_H_
#define DQUOB_QUERY_ADAPT_PREDICATE_H_

#include <span>

#include "channels/filter.h"
#include "query/compiler.h"
#include "query/expr/bind.h"

namespace dquob {

// Gives the predicate of `input` a tuner, whose ordering it adds to `rule`. The predicate is the
// AND of `terms`, as TakeInlineTerms gave them.
void AddTuner(std::span<const expr::Term> terms, CompiledInput& input, CompiledRule& rule);

// Takes away the tuners whose orderings are on no board, so that their predicates pay nothing.
void DropUnwatchedTuners(CompiledRule& rule);

}  // namespace dquob

#endif  // DQUOB_QUERY_ADAPT_PREDICATE_H_
