#ifndef DQUOB_QUERY_JOIN_REACH_H_
#define DQUOB_QUERY_JOIN_REACH_H_

#include <cstddef>
#include <vector>

#include "dquob/item.h"
#include "query/join/plan.h"

namespace dquob::join {

// How far the want of a row is felt, by the bands of a join's stages.
class Reach {
 public:
  explicit Reach(const JoinPlan& plan);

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
