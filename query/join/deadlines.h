// The bounds that a condition takes from the values of a row, as `b.t <= a.expires` does.
#ifndef DQUOB_QUERY_JOIN_DEADLINES_H_
#define DQUOB_QUERY_JOIN_DEADLINES_H_

#include <cstdint>
#include <span>

#include "query/expr/bind.h"
#include "query/expr/scope.h"
#include "query/join/plan.h"

namespace dquob::join {

// What `terms` give each tuple of the inputs `own`, on a clock of the inputs `others`. Both are
// sets of bits. A constant distance between two clocks is left to FindBounds.
Deadline FindDeadline(std::span<const expr::Term> terms, uint64_t own, uint64_t others,
                      const expr::Scope& scope);

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_DEADLINES_H_
