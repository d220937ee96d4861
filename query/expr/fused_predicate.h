#ifndef DQUOB_QUERY_EXPR_FUSED_PREDICATE_H_
#define DQUOB_QUERY_EXPR_FUSED_PREDICATE_H_

#include <cstddef>
#include <memory>

#include "channels/filter.h"
#include "query/expr/program.h"

namespace dquob::expr {

// How many tests it makes at a time, with no branch between them.
inline constexpr size_t kFusedBlockSize = 4;

// The fastest form of a program that only tests scalars of one root table; null for any other. It
// does not refer back to `program`.
std::unique_ptr<Predicate> MakeFusedPredicate(const Program& program);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_FUSED_PREDICATE_H_
