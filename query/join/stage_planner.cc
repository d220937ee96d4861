#include "query/join/stage_planner.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <tuple>
#include <utility>

#include "base/status.h"
#include "query/join/bounds.h"
#include "query/join/deadlines.h"
#include "query/join/explain.h"
#include "query/script.h"

namespace dquob::join {
namespace {

bool IsOn(const Bound& bound, const Band& band) {
  return (bound.from == band.left && bound.to == band.right) ||
         (bound.from == band.right && bound.to == band.left);
}

// Whether a bound can be NULL where the envelopes meet it: the field that a clock was declared to
// be may be absent, and unsigned arithmetic may fall below zero.
bool MayBeNull(const expr::Node& node) {
  if (!expr::PathOf(node).empty()) return node.nullable;
  if (node.op == expr::Op::kSubtract && node.kind() == expr::Kind::kUint) return true;
  return std::ranges::any_of(node.children, [](const auto& child) { return MayBeNull(*child); });
}

// Less is better: both ends known, then no width at all, then time before steps, then narrow.
auto RankOf(const Band& band) {
  return std::tuple(!band.has_low() || !band.has_high(), band.low < band.high,
                    band.left.step || band.right.step, band.high - band.low);
}

template <typename Usable>
std::optional<Band> Best(const std::vector<Band>& bands, Usable usable) {
  std::optional<Band> best;
  for (const Band& band : bands) {
    if (std::invoke(usable, band) && (!best || RankOf(band) < RankOf(*best))) best = band;
  }
  return best;
}

class StagePlanner {
 public:
  StagePlanner(const BoundJoin& join, const std::vector<Position>& positions,
               const expr::Scope& scope, const MakeCheck& make_check)
      : join_(join), positions_(positions), scope_(scope), make_check_(make_check) {
    for (const Position& position : positions) {
      stretch_of_[position.input] = stretches_.size() - 1;
      if (position.fences()) {
        stretches_.push_back(position.right_outer ? std::vector<Bound>() : stretches_.back());
      }
      if (!position.outer && !position.right_outer && !position.semi) {
        AddBounds(position.match, stretches_.back());
      }
      AddBounds(position.after, stretches_.back());
    }
  }

  absl::StatusOr<PlannedStage> Plan(const Position& position) const {
    const BoundInput& input = join_.inputs[position.input];
    PlannedStage stage{
        .plan = {.input = position.input,
                 .outer = position.outer,
                 .right_outer = position.right_outer,
                 .semi = position.semi,
                 .standing = input.window.standing(),
                 .after = CheckOf(position.after, "terms after the join with ", position)}};
    StagePlan& plan = stage.plan;
    const Distances distances = DistancesAt(position);
    const std::vector<Band> bands = BandsOf(position, distances);
    if (input.join == ast::Join::kAsOf) {
      DQUOB_RETURN_IF_ERROR(ChooseAsOf(position, distances, plan));
    } else if (input.join == ast::Join::kNearest) {
      plan.pick = input.one_to_one ? Pick::kOneToOne : Pick::kNearest;
      plan.index = {{input.reference, input.by_steps},
                    {position.input, input.by_steps},
                    -Wide{input.within},
                    input.within};
    } else if (const std::optional<Band> best = Best(bands, &Band::has_end)) {
      plan.index = *best;
    } else {
      IndexWithoutBounds(position, plan);
    }
    plan.left_expiry = plan.right_expiry = plan.index;
    if (!plan.index.has_high() && !position.picks) {
      plan.left_expiry = Best(bands, &Band::has_high).value_or(plan.index);
    }
    if (!plan.index.has_low()) plan.right_expiry = Best(bands, &Band::has_low).value_or(plan.index);
    if (join_.closes_early && !plan.standing && input.join != ast::Join::kNearest) {
      ChooseDeadlines(position, plan);
    }
    DivideTerms(position, stage);
    return stage;
  }

 private:
  Check CheckOf(const Terms& terms, const char* place, const Position& position) const {
    return make_check_(terms, Cat(place, QuoteName(scope_.inputs[position.input].alias)));
  }

  // A standing request never expires, so its clocks bound nothing.
  void AddBounds(const Terms& terms, std::vector<Bound>& bounds) const {
    const auto standing = [&](Clock clock) { return join_.inputs[clock.input].window.standing(); };
    for (const expr::Term& term : terms) {
      if (!term.movable) continue;
      for (const Bound& bound : FindBounds(term.condition, scope_).bounds) {
        if (!standing(bound.from) && !standing(bound.to)) bounds.push_back(bound);
      }
    }
  }

  // An inner stage may drop any pair that cannot be part of a result. What the others pass on
  // depends on the pairs that they do not, so they may assume only that their left side is good.
  Distances DistancesAt(const Position& position) const {
    std::vector<Bound> bounds;
    AddBounds(position.match, bounds);
    for (const Bound& bound : stretches_[stretch_of_[position.input]]) {
      const uint64_t inputs = BitOf(bound.from.input) | BitOf(bound.to.input);
      if (position.inner() || (inputs & ~position.before) == 0) bounds.push_back(bound);
    }
    Distances distances(positions_.size());
    for (const Bound& bound : bounds) distances.Add(bound);
    distances.Close();
    return distances;
  }

  // Those with at least one end.
  std::vector<Band> BandsOf(const Position& position, const Distances& distances) const {
    std::vector<Band> bands;
    for (const Position& earlier : positions_) {
      if (earlier.input == position.input) break;
      for (const auto& [left_step, right_step] :
           {std::pair(false, false), {true, true}, {false, true}, {true, false}}) {
        const Band band =
            distances.Between({earlier.input, left_step}, {position.input, right_step});
        if (band.has_end()) bands.push_back(band);
      }
    }
    return bands;
  }

  void IndexWithoutBounds(const Position& position, StagePlan& plan) const {
    plan.index = {{positions_[0].input}, {position.input}};
    for (const Position& earlier : positions_) {
      if (earlier.input == position.input) break;
      if (!earlier.right_outer) continue;
      if (earlier.outer) {
        plan.stand_ins.push_back({earlier.input});
      } else {
        plan.index.left = {earlier.input};
        plan.stand_ins.clear();
      }
    }
  }

  void ChooseDeadlines(const Position& position, StagePlan& plan) const {
    uint64_t advancing = position.before;
    for (size_t input = 0; input < join_.inputs.size(); ++input) {
      if (join_.inputs[input].window.standing()) advancing &= ~BitOf(input);
    }
    const uint64_t own = BitOf(position.input);
    plan.left_deadline = FindDeadline(position.match, position.before, own, scope_);
    plan.right_deadline = FindDeadline(position.match, own, advancing, scope_);
    // A tuple waits for its pick by one clock.
    if (position.picks && plan.left_deadline.clocks != std::vector{plan.index.right}) {
      plan.left_deadline = {};
    }
  }

  // The clocks and direction come from the inequalities as they were written.
  absl::Status ChooseAsOf(const Position& position, const Distances& distances,
                          StagePlan& plan) const {
    const BoundInput& input = join_.inputs[position.input];
    std::vector<Bound> bounds;
    AddBounds(input.on, bounds);
    Distances written(positions_.size());
    for (const Bound& bound : bounds) written.Add(bound);
    const std::vector<Band> bands = BandsOf(position, written);
    const auto band = std::ranges::find_if(bands, [](const Band& b) { return b.low != b.high; });
    if (bands.empty()) {
      return scope_.source->Error(
          input.span, "an ASOF JOIN needs an inequality in ON between the time or step of its two ",
          "sides, such as ", NameOf({positions_[0].input}, scope_),
          " >= ", NameOf({position.input}, scope_), "; a field counts once it is declared as one");
    }
    const Band& chosen = band != bands.end() ? *band : bands[0];
    const bool forward = chosen.has_low() && (!chosen.has_high() || chosen.low >= 0);
    plan.pick = forward ? Pick::kFirst : Pick::kLast;
    plan.index = distances.Between(chosen.left, chosen.right);
    return absl::OkStatus();
  }

  // Whether the index's band already says all that `term` does.
  bool IndexCovers(const expr::Term& term, const StagePlan& plan) const {
    if (plan.standing || plan.pick >= Pick::kNearest || !term.movable) return false;
    const FoundBounds found = FindBounds(term.condition, scope_);
    return found.exact && std::ranges::all_of(found.bounds, [&](const Bound& bound) {
             return IsOn(bound, plan.index);
           });
  }

  // Whether `node` is an equality between the two sides, which it then makes a key.
  static bool TakeKey(const expr::Node& node, const Position& position, StagePlan& plan) {
    if (node.op != expr::Op::kCompare || node.comparison != expr::Comparison::kEqual) return false;
    for (const size_t side : {0, 1}) {
      const expr::NodePtr& left = node.children[side];
      const expr::NodePtr& right = node.children[1 - side];
      if (right->facts.inputs != BitOf(position.input) || left->facts.inputs == 0 ||
          (left->facts.inputs & ~position.before) != 0) {
        continue;
      }
      plan.left_keys.push_back(left);
      plan.right_keys.push_back(right);
      return true;
    }
    return false;
  }

  void DivideTerms(const Position& position, PlannedStage& stage) const {
    StagePlan& plan = stage.plan;
    Terms keys;
    Terms gate;
    Terms right_gate;
    Terms condition;
    Terms tests;
    plan.supersedes = plan.pick == Pick::kLast;
    for (const expr::Term& term : position.match) {
      if (IndexCovers(term, plan)) {
        if (MayBeNull(*term.condition)) condition.push_back(term);
      } else if (term.movable && TakeKey(*term.condition, position, plan)) {
        keys.push_back(term);
      } else if (term.movable && (term.facts().inputs & BitOf(position.input)) == 0) {
        gate.push_back(tests.emplace_back(term));
      } else if (term.movable && term.facts().inputs == BitOf(position.input)) {
        right_gate.push_back(tests.emplace_back(term));
      } else {
        condition.push_back(tests.emplace_back(term));
        plan.supersedes = false;
      }
    }
    plan.gate = CheckOf(gate, "terms before the join with ", position);
    plan.right_gate = CheckOf(right_gate, "terms for a match of ", position);
    plan.condition = CheckOf(condition, "terms of the join with ", position);
    stage.keys = expr::TextOf(keys);
    stage.tests = expr::TextOf(tests);
  }

  const BoundJoin& join_;
  const std::vector<Position>& positions_;
  const expr::Scope& scope_;
  const MakeCheck& make_check_;
  // For each stretch of the chain between fences: the bounds that hold in every tuple at its end.
  std::vector<std::vector<Bound>> stretches_ = std::vector<std::vector<Bound>>(1);
  std::vector<size_t> stretch_of_ = std::vector<size_t>(positions_.size());  // By input.
};

}  // namespace

void WatchClocks(std::span<StagePlan> stages, std::vector<Clock> watched) {
  for (size_t i = stages.size(); i-- > 0;) {
    StagePlan& stage = stages[i];
    stage.watched = watched;
    std::erase_if(watched, [&](Clock clock) { return clock.input == stage.input; });
    const auto watch = [&](Clock clock) {
      if (std::ranges::count(watched, clock) == 0) watched.push_back(clock);
    };
    for (const Band* band : {&stage.index, &stage.left_expiry, &stage.right_expiry}) {
      watch(band->left);
    }
    std::ranges::for_each(stage.stand_ins, watch);
    std::ranges::for_each(stage.right_deadline.clocks, watch);
  }
}

absl::StatusOr<std::vector<PlannedStage>> PlanStages(const BoundJoin& join,
                                                     const std::vector<Position>& positions,
                                                     const expr::Scope& scope, size_t count,
                                                     const MakeCheck& make_check) {
  const StagePlanner planner(join, positions, scope, make_check);
  std::vector<PlannedStage> stages;
  for (const Position& position : std::span(positions).subspan(1, count)) {
    DQUOB_ASSIGN_OR_RETURN(stages.emplace_back(), planner.Plan(position));
  }
  return stages;
}

}  // namespace dquob::join
