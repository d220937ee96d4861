#ifndef DQUOB_QUERY_JOIN_REACH_H_
#define DQUOB_QUERY_JOIN_REACH_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "dquob/item.h"
#include "query/join/plan.h"

namespace dquob::join {

// How far the want of a row is felt, by the bands of a join's stages.
class Reach {
 public:
  // In ONE TO ONE, a row that loses its partner may take another's, and so on without a bound.
  enum class KnockOn : uint8_t { kCounted, kIgnored };

  // For the results of the first `stages` stages.
  Reach(const JoinPlan& plan, size_t stages, KnockOn knock_on = KnockOn::kCounted);

  // Rows of `input` that are no later than `newest` are missing. Gives the greatest time and step
  // that `other` can have in a result that is then missing or wrong. In both, a part that is not
  // known is kNoBound.
  Progress Of(size_t input, Progress newest, size_t other) const;

 private:
  // By the position of a missing row's clock, and then of another: how far ahead that can be.
  std::vector<std::vector<Wide>> ahead_;
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_REACH_H_
