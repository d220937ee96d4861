#include "query/join/probe_planner.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/status.h"
#include "query/adapt/ordering.h"
#include "query/join/bounds.h"
#include "query/join/stage_planner.h"
#include "query/script.h"

namespace dquob::join {
namespace {

// How many of the first positions are plain inner joins, each with a term on just it and `hub`.
size_t CountTiedTo(size_t hub, const BoundJoin& join, std::span<const Position> positions) {
  size_t count = 1;
  for (const Position& position : positions.subspan(1)) {
    const uint64_t pair = BitOf(position.input) | BitOf(count == 1 ? positions[0].input : hub);
    const auto ties = [&](const expr::Term& term) { return term.facts().inputs == pair; };
    if (!position.inner() || join.inputs[position.input].window.standing() ||
        !std::ranges::all_of(position.match, &expr::Term::movable) ||
        std::ranges::none_of(position.match, ties)) {
      break;
    }
    ++count;
  }
  return count;
}

// Another order might go by a clock that the join does not, and would have to drop other events as
// late.
bool UsesEveryBoundClock(const JoinPlan& plan, uint64_t inputs, std::span<const Position> positions,
                         const expr::Scope& scope) {
  const auto unused = [&](Clock clock) {
    const InputPlan& input = plan.inputs[clock.input];
    return (inputs & BitOf(clock.input)) != 0 && !(clock.step ? input.by_step : input.by_time);
  };
  for (const Position& position : positions) {
    for (const Terms* terms : {&position.match, &position.after}) {
      for (const expr::Term& term : *terms) {
        for (const Bound& bound : FindBounds(term.condition, scope).bounds) {
          if (unused(bound.from) || unused(bound.to)) return false;
        }
      }
    }
  }
  return true;
}

// A partial match is made under the values of its time, and the order decides which there are. So
// once a value changed, the results would too. It errs towards true, as `$` may be within quotes.
bool MatchesByParameter(const BoundJoin& join, std::span<const Position> positions,
                        const expr::Scope& scope) {
  const auto has_one = [](std::string_view text) { return text.find('$') != text.npos; };
  return std::ranges::any_of(positions, [&](const Position& position) {
    const BoundInput& input = join.inputs[position.input];
    return std::ranges::any_of(position.match, has_one, &expr::Term::text) ||
           (input.window.info.kind == WindowInfo::Kind::kRange &&
            has_one(scope.source->Text(input.span)));
  });
}

// Outlives the compilation.
struct Replanner {
  // The first `count` stages.
  std::vector<StagePlan> Plan(std::span<const size_t> order, size_t count) const {
    std::vector<Position> moved = positions;
    moved[0] = {.input = hub};
    for (size_t i = 0; i < order.size(); ++i) {
      moved[i + 1] = {.input = probed[order[i]], .before = moved[i].before | BitOf(moved[i].input)};
    }
    // Terms that are not movable come after the last stage, whichever that is.
    moved[order.size()].after = positions[order.size()].after;
    for (const Position& position : std::span(positions).subspan(1, order.size())) {
      for (const expr::Term& term : position.match) {
        const auto can_test = [&](const Position& at) {
          return (term.facts().inputs & ~(at.before | BitOf(at.input))) == 0;
        };
        std::find_if(moved.begin() + 1, moved.end(), can_test)->match.push_back(term);
      }
    }
    // Only an ASOF can fail to be planned.
    std::vector<PlannedStage> planned =
        *PlanStages(join, moved, scope, count, std::bind_front(&Checks::Find, &checks));
    std::vector<StagePlan> stages;
    stages.reserve(count);
    for (PlannedStage& stage : planned) {
      // The join does not drop the events that are late by their clocks.
      stage.plan.left_deadline = stage.plan.right_deadline = {};
      stages.push_back(std::move(stage.plan));
    }
    WatchClocks(stages, watched);
    return stages;
  }

  BoundJoin join;
  std::vector<Position> positions;
  expr::Scope scope;
  Checks checks;
  size_t hub = 0;
  std::vector<size_t> probed;
  std::vector<Clock> watched;  // By what follows the probes.
};

}  // namespace

std::optional<ProbePlan> PlanProbes(const BoundJoin& join, const std::vector<Position>& positions,
                                    const expr::Scope& scope, const JoinPlan& plan, Checks checks) {
  // The first stage is the same whichever of its two inputs is on the left.
  const auto tied_to = [&](size_t hub) { return CountTiedTo(hub, join, positions); };
  const size_t hub = std::ranges::max({positions[0].input, positions[1].input}, {}, tied_to);
  const size_t count = tied_to(hub);
  if (count < 3 || MatchesByParameter(join, positions, scope)) return std::nullopt;
  // Another order might hold the rows that a deadline lets this one drop.
  for (const StagePlan& stage : std::span(plan.stages).first(count - 1)) {
    if (stage.left_deadline.exists() || stage.right_deadline.exists()) return std::nullopt;
  }
  const Position& last = positions[count - 1];
  if (!UsesEveryBoundClock(plan, last.before | BitOf(last.input), positions, scope)) {
    return std::nullopt;
  }

  const auto replanner =
      std::make_shared<Replanner>(Replanner{.join = join,
                                            .positions = positions,
                                            .scope = {.inputs = scope.inputs},
                                            .checks = std::move(checks),
                                            .hub = hub,
                                            .watched = plan.stages[count - 2].watched});
  const auto name = [&](size_t input) { return QuoteName(scope.inputs[input].alias); };
  Ordering::Info info{.place = Cat("probes from ", name(hub)), .separator = ", "};
  for (const Position& position : std::span(positions).first(count)) {
    if (position.input == hub) continue;
    replanner->probed.push_back(position.input);
    info.steps.push_back({.text = Cat("join with ", name(position.input)),
                          .guessed_selectivity = 1,
                          .guessed_ns = ProbePlan::kTupleNs});
  }
  ProbePlan probes{.hub = hub,
                   .ordering = std::make_shared<Ordering>(std::move(info)),
                   .replan = [replanner](std::span<const size_t> order) {
                     return replanner->Plan(order, order.size());
                   }};
  std::vector<size_t> order(count - 1);
  std::iota(order.begin(), order.end(), 0);
  for (size_t i = 0; i < order.size(); ++i) {
    std::swap(order[0], order[i]);
    probes.pairs.push_back(std::move(replanner->Plan(order, 1)[0]));
  }
  return probes;
}

}  // namespace dquob::join
