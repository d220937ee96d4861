#include "query/join/reach.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <utility>

#include "query/expr/numbers.h"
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

using Table = std::vector<std::vector<Wide>>;

// Adds the right side of `stage` to `table`. `tuples` bounds the distances within its left side.
void AddStage(const StagePlan& stage, const Table& tuples, Table& table) {
  for (const Band& band : BandsOf(stage)) {
    std::vector<Wide>& most = table[band.right.position()];
    for (size_t to = 0; to < most.size(); ++to) {
      if (Clock::At(to).input != stage.input) {
        Tighten(most[to], -band.low, tuples[band.left.position()][to]);
      }
    }
  }
  for (std::vector<Wide>& most : table) {
    for (const Band& band : BandsOf(stage)) {
      Tighten(most[band.right.position()], most[band.left.position()], band.high);
    }
  }
}

}  // namespace

// Each bound is on a clock that the result has. A tuple with inputs from both sides of a stage is a
// match of it. One that an outer stage passes on alone is missing or wrong only for such a match.
Reach::Reach(const JoinPlan& plan, size_t stages, KnockOn knock_on)
    : ahead_(2 * plan.inputs.size(), std::vector<Wide>(2 * plan.inputs.size(), kUnbounded)) {
  Table tuples = ahead_;  // How far one clock can be ahead of another, in a tuple that has both.
  const auto meet = [](size_t input, Table& table) {
    for (const size_t clock : {2 * input, 2 * input + 1}) table[clock][clock] = 0;
  };
  meet(plan.first, tuples);
  meet(plan.first, ahead_);
  for (const StagePlan& stage : std::span(plan.stages).first(stages)) {
    meet(stage.input, tuples);
    // A pick may have fallen on another row in the place of the missing one.
    if (stage.pick == Pick::kAll) meet(stage.input, ahead_);
    AddStage(stage, tuples, ahead_);
    AddStage(stage, tuples, tuples);
    if (stage.pick == Pick::kOneToOne && knock_on == KnockOn::kCounted) {
      for (std::vector<Wide>& most : ahead_) std::ranges::fill(most, kUnbounded);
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
