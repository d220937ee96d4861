#include "query/join/reach.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "query/expr/numbers.h"
#include "query/join/bounds.h"
#include "query/state/until.h"

namespace dquob::join {
namespace {

std::array<Band, 3> BandsOf(const StagePlan& stage) {
  return {stage.index, stage.left_expiry, stage.right_expiry};
}

// Lowers `most` to `first + second`, if both are bounds.
void Tighten(Wide& most, Wide first, Wide second) {
  if (first < kUnbounded && second < kUnbounded) most = std::min(most, first + second);
}

// For each clock: how far ahead of it each other can be, in any result that has both.
std::vector<std::vector<Wide>> AheadInResults(const JoinPlan& plan) {
  // The right side of an outer stage may be absent, so no path leads through it.
  Distances distances(plan.inputs.size());
  for (const StagePlan& stage : plan.stages) {
    for (const Band& band : BandsOf(stage)) {
      if (band.has_low()) distances.Add({band.right, band.left, -band.low});
      if (band.has_high() && !stage.outer) distances.Add({band.left, band.right, band.high});
    }
  }
  distances.Close();

  std::vector<std::vector<Wide>> ahead(2 * plan.inputs.size());
  for (size_t from = 0; from < ahead.size(); ++from) {
    std::vector<Wide>& most = ahead[from];
    for (size_t to = 0; to < ahead.size(); ++to) {
      most.push_back(to == from ? 0 : distances.Between(Clock::At(from), Clock::At(to)).high);
    }
    for (const StagePlan& stage : plan.stages) {
      for (const Band& band : BandsOf(stage)) {
        Tighten(most[band.right.position()], most[band.left.position()], band.high);
      }
    }
  }
  return ahead;
}

}  // namespace

Reach::Reach(const JoinPlan& plan) {
  const std::vector<std::vector<Wide>> in_results = AheadInResults(plan);
  ahead_ = in_results;
  for (const StagePlan& stage : plan.stages) {
    if (stage.pick == Pick::kAll && !stage.outer) continue;
    // A result may have another row, or none, in the missing row's place. So all that is known of
    // the result is that its left side could have matched the missing row.
    for (const bool step : {false, true}) {
      std::ranges::fill(ahead_[Clock{stage.input, step}.position()], kUnbounded);
    }
    for (const Band& band : BandsOf(stage)) {
      std::vector<Wide>& most = ahead_[band.right.position()];
      for (size_t to = 0; to < most.size(); ++to) {
        Tighten(most[to], -band.low, in_results[band.left.position()][to]);
      }
    }
  }
}

Progress Reach::Of(size_t input, Progress newest, size_t other) const {
  const auto bound = [&](Clock to) {
    Wide most = kNoBound;
    for (const auto& [step, at] : {std::pair(false, newest.time_ns), {true, newest.step}}) {
      if (at != kNoBound) Tighten(most, at, ahead_[Clock{input, step}.position()][to.position()]);
    }
    return expr::Saturate(most);
  };
  return {.time_ns = bound({other, false}), .step = bound({other, true})};
}

}  // namespace dquob::join
