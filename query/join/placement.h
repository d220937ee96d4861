// The order in which a join takes its inputs, and where it tests each term.
#ifndef DQUOB_QUERY_JOIN_PLACEMENT_H_
#define DQUOB_QUERY_JOIN_PLACEMENT_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "query/expr/bind.h"
#include "query/expr/scope.h"
#include "query/join/bind.h"

namespace dquob::join {

using Terms = std::vector<expr::Term>;

constexpr uint64_t BitOf(size_t input) { return uint64_t{1} << input; }

// One input, and how it is joined to those before it.
struct Position {
  // Whether its terms are just conditions on the whole join, like those of WHERE.
  bool inner() const { return !outer && !right_outer && !semi && !picks; }
  // Whether to leave out a tuple on its left could add a result, so that no later term may be
  // tested before it.
  bool fences() const { return right_outer || one_to_one; }

  size_t input = 0;
  uint64_t before = 0;  // The inputs at earlier positions.
  // These three are as in StagePlan.
  bool outer = false;
  bool right_outer = false;
  bool semi = false;
  bool picks = false;  // ASOF or NEAREST.
  bool one_to_one = false;
  Terms alone;  // On each event of this input.
  Terms match;  // On the input and those before it, to decide whether they match.
  Terms after;  // On the result, matched or not.
};

// Each term goes to the earliest place where it cannot change the answer.
absl::StatusOr<std::vector<Position>> Place(const BoundJoin& join, const expr::Scope& scope);

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_PLACEMENT_H_
