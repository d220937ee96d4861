#include "query/join/planner.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "query/adapt/predicate.h"
#include "query/expr/optimiser.h"
#include "query/join/checks.h"
#include "query/join/explain.h"
#include "query/join/placement.h"
#include "query/join/probe_planner.h"
#include "query/join/stage_planner.h"
#include "query/script.h"

namespace dquob::join {
namespace {

using Kind = WindowInfo::Kind;

void Optimise(Terms& terms) {
  expr::Nodes conditions;
  for (expr::Term& term : terms) {
    term.condition = expr::Optimise(term.condition);
    conditions.push_back(term.condition);
  }
  Terms ordered;
  for (const size_t i : expr::CheapFirst(conditions)) ordered.push_back(std::move(terms[i]));
  terms = std::move(ordered);
}

InputPlan PlanInput(const WindowPlan& window, Terms& alone, Checks& checks, CompiledRule& rule) {
  CompiledInput& input = rule.inputs.emplace_back();
  input.channel = window.info.channel;
  input.standing = window.standing();
  input.needs_progress = !input.standing;
  input.keeps_rows = true;
  Terms cheap;
  // An event that fails the terms must still take its place in a window that the query bounds.
  if (window.info.sized()) {
    input.pushdown = expr::PushdownOf(alone);
    cheap = PlanPredicate(alone, window.info.input, input, rule);
  }
  rule.predicate_text.push_back(expr::TextOf(cheap));
  if (std::string step = DescribeWindow(window); !step.empty()) {
    rule.steps.push_back(std::move(step));
  }
  if (!alone.empty()) rule.steps.push_back("select " + expr::TextOf(alone));

  auto gauge = std::make_shared<WindowGauge>(window.info);
  if (window.info.kind == Kind::kRows) gauge->cells().size.Set(window.extent);
  if (window.standing() && window.keys.empty()) gauge->cells().size.Set(1);
  rule.windows.push_back(gauge);
  return {.window = window,
          .gauge = std::move(gauge),
          .filter = checks.Add(alone, Cat("terms on ", QuoteName(window.info.alias)), rule),
          .by_time = window.info.kind == Kind::kRange};
}

void NoteClocksInUse(JoinPlan& plan) {
  std::vector<Clock> of_results = {{plan.lead, false}, {plan.lead, true}};
  for (const size_t input : plan.stand_ins) {
    of_results.insert(of_results.end(), {{input, false}, {input, true}});
  }
  WatchClocks(plan.stages, std::move(of_results));
  const auto use = [&](Clock clock) {
    InputPlan& input = plan.inputs[clock.input];
    (clock.step ? input.by_step : input.by_time) = true;
  };
  for (const StagePlan& stage : plan.stages) {
    for (const Band* band : {&stage.index, &stage.left_expiry, &stage.right_expiry}) {
      if (!band->has_end()) continue;
      use(band->left);
      use(band->right);
    }
    std::ranges::for_each(stage.left_deadline.clocks, use);
    std::ranges::for_each(stage.right_deadline.clocks, use);
  }
}

// A forwarded record keeps its own envelope, unless it may be kept for ever, which would stop the
// progress of the results. A RIGHT JOIN mirrors a left one, whatever WHERE has made of it.
void ChooseLead(const BoundJoin& join, const std::vector<Position>& positions,
                std::optional<size_t> forwarded, JoinPlan& plan) {
  plan.lead = positions[0].input;
  for (size_t input = 0; input < join.inputs.size(); ++input) {
    if (join.inputs[input].right && !join.inputs[input].left) plan.lead = input;
  }
  for (const Position& position : positions) {
    if (position.input == forwarded && position.inner() &&
        !join.inputs[position.input].window.standing()) {
      plan.lead = position.input;
    }
  }
  for (const Position& position : positions) {
    if (position.right_outer && position.input > plan.lead)
      plan.stand_ins.push_back(position.input);
  }
}

}  // namespace

absl::StatusOr<std::vector<size_t>> EnvelopeInputs(const BoundJoin& join, const expr::Scope& scope,
                                                   std::optional<size_t> forwarded) {
  DQUOB_ASSIGN_OR_RETURN(const std::vector<Position> positions, Place(join, scope));
  JoinPlan plan;
  ChooseLead(join, positions, forwarded, plan);
  plan.stand_ins.insert(plan.stand_ins.begin(), plan.lead);
  return plan.stand_ins;
}

absl::StatusOr<JoinPlan> PlanJoin(const BoundJoin& join, const expr::Scope& scope,
                                  std::optional<size_t> forwarded, CompiledRule& rule) {
  DQUOB_ASSIGN_OR_RETURN(std::vector<Position> positions, Place(join, scope));
  for (Position& position : positions) {
    for (Terms* terms : {&position.alone, &position.match, &position.after}) {
      if (scope.optimise) Optimise(*terms);
    }
  }
  JoinPlan plan{.first = positions[0].input, .memory = join.memory, .max_wait = join.max_wait};
  ChooseLead(join, positions, forwarded, plan);
  Checks checks;
  for (size_t input = 0; input < join.inputs.size(); ++input) {
    Position& position = *std::ranges::find(positions, input, &Position::input);
    plan.inputs.push_back(PlanInput(join.inputs[input].window, position.alone, checks, rule));
  }

  const MakeCheck add_check = [&](const Terms& terms, const std::string& place) {
    return checks.Add(terms, place, rule);
  };
  DQUOB_ASSIGN_OR_RETURN(std::vector<PlannedStage> stages,
                         PlanStages(join, positions, scope, positions.size() - 1, add_check));
  std::vector<size_t> left = {plan.first};
  for (PlannedStage& stage : stages) {
    rule.steps.push_back(DescribeStage(stage, left, scope));
    if (const Terms& after = positions[plan.stages.size() + 1].after; !after.empty()) {
      rule.steps.push_back("select " + expr::TextOf(after));
    }
    if (std::string warning = WarnOfGrowth(stage.plan, left, plan.inputs, scope);
        !warning.empty()) {
      rule.warnings.push_back(std::move(warning));
    }
    if (!stage.plan.semi) left.push_back(stage.plan.input);
    plan.stages.push_back(std::move(stage.plan));
  }
  NoteClocksInUse(plan);
  plan.probes = PlanProbes(join, positions, scope, plan, std::move(checks));
  if (plan.probes) rule.orderings.push_back(plan.probes->ordering);
  rule.stateful = true;
  return plan;
}

}  // namespace dquob::join
