// What a plan says to those who split a join's inputs, or rebuild its state by replaying them.
#ifndef DQUOB_QUERY_JOIN_REPLAY_H_
#define DQUOB_QUERY_JOIN_REPLAY_H_

#include <cstddef>
#include <vector>

#include "query/join/plan.h"

namespace dquob::join {

// How far behind its inputs' progress a stage can still need an event.
struct Lookback {
  bool by_steps = false;
  // At least kUnbounded if nothing in the plan bounds it. That is so where only a column gives the
  // bound, and for ONE TO ONE, whose pairs can depend on every pair before them.
  Wide extent = 0;
};

// One for each stage that waits for events. Their extents add up.
std::vector<Lookback> LookbacksOf(const JoinPlan& plan);

// Whether every result has a row of `input`.
bool IsAlwaysPresent(const JoinPlan& plan, size_t input);

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_REPLAY_H_
