#include "query/join/replay.h"

#include <algorithm>

namespace dquob::join {

std::vector<Lookback> LookbacksOf(const JoinPlan& plan) {
  const auto magnitude = [](Wide n) { return n < 0 ? -n : n; };
  std::vector<Lookback> lookbacks;
  for (const StagePlan& stage : plan.stages) {
    if (stage.standing) continue;
    Lookback back{.by_steps = stage.index.left.step,
                  .extent = stage.pick == Pick::kOneToOne ? kUnbounded : 0};
    for (const Band& band : {stage.index, stage.left_expiry, stage.right_expiry}) {
      const bool same_clock = band.left.step == back.by_steps && band.right.step == back.by_steps;
      back.extent = std::max(
          back.extent, same_clock ? magnitude(band.low) + magnitude(band.high) + 1 : kUnbounded);
    }
    lookbacks.push_back(back);
  }
  return lookbacks;
}

bool IsAlwaysPresent(const JoinPlan& plan, size_t input) {
  bool present = input == plan.first;
  for (const StagePlan& stage : plan.stages) {
    present = stage.input == input ? !stage.outer && !stage.semi : present && !stage.right_outer;
  }
  return present;
}

}  // namespace dquob::join
