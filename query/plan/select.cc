#include "query/plan/select.h"

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "query/adapt/condition.h"
#include "query/adapt/predicate.h"
#include "query/aggregate/aggregate.h"
#include "query/join/join.h"
#include "query/join/planner.h"
#include "query/operators/row_sink.h"
#include "query/operators/scan.h"
#include "query/operators/select.h"
#include "query/plan/aliases.h"
#include "query/plan/no_time.h"
#include "query/plan/output.h"
#include "query/plan/sharing.h"

namespace dquob {
namespace {

// Refuses what no operator runs.
absl::Status CheckSupported(const ast::Select& select, const Source& source) {
  if (select.inputs.size() > 1) {
    DQUOB_RETURN_IF_ERROR(join::CheckInputs(select, source));
  } else if (const std::optional<ast::Window>& window = select.inputs[0].window) {
    return source.Error(window->span, "a window applies only to an input of a join");
  }
  return absl::OkStatus();
}

// Adds the only input to `rule`, and gives what its predicate leaves to be tested.
std::optional<AdaptiveCondition> PlanWhere(BoundSelect& select, CompiledRule& rule) {
  CompiledInput& input = rule.inputs.emplace_back();
  input.channel = select.scope.inputs[0].channel.name;
  input.pushdown = expr::PushdownOf(select.where);
  rule.predicate_text.push_back(expr::TextOf(PlanPredicate(select.where, 0, input, rule)));
  if (select.where.empty()) return std::nullopt;
  rule.steps.push_back("select " + expr::TextOf(select.where));
  return AdaptiveCondition(select.where, "terms on a worker", rule);
}

// What makes results of the rows, each of which has the envelope of input `lead`.
absl::StatusOr<std::unique_ptr<RowSink>> PlanSink(const BoundSelect& select, size_t lead,
                                                  CompiledRule& rule) {
  DQUOB_RETURN_IF_ERROR(CheckGroupsHaveTime(select, lead));
  const std::optional<aggregate::BoundAggregate>& groups = select.aggregate;
  DQUOB_ASSIGN_OR_RETURN(Output output,
                         PlanOutput(select, groups ? std::nullopt : std::optional(lead)));
  rule.output = std::move(output.type);
  rule.output.no_time = select.scope.inputs[lead].channel.no_time;
  if (groups) rule.steps.insert(rule.steps.end(), groups->steps.begin(), groups->steps.end());
  rule.steps.push_back(std::move(output.step));
  if (!groups) return MakeProjectSink(std::move(output.project));

  aggregate::DeclareWindowStart(groups->plan, select.columns, rule.output);
  rule.inputs[lead].needs_progress |= groups->plan.grid.has_value();
  rule.stateful = true;
  return aggregate::MakeAggregate(groups->plan, std::move(output.project));
}

// The operator for a select whose rows are the events of one input.
absl::StatusOr<CompiledRule> PlanSingleInput(BoundSelect& select) {
  CompiledRule rule;
  std::optional<AdaptiveCondition> condition = PlanWhere(select, rule);
  if (select.aggregate) {
    DQUOB_ASSIGN_OR_RETURN(std::unique_ptr<RowSink> sink, PlanSink(select, /*lead=*/0, rule));
    rule.filter = MakeScan(std::move(condition), std::move(sink));
    return rule;
  }
  DQUOB_ASSIGN_OR_RETURN(Output output, PlanOutput(select, /*envelope_input=*/0));
  rule.output = std::move(output.type);
  rule.output.no_time = select.scope.inputs[0].channel.no_time;
  if (!output.project.forwards()) rule.steps.push_back(std::move(output.step));
  if (condition || !output.project.forwards()) {
    rule.filter = MakeSelect(std::move(condition), std::move(output.project));
  }
  ShareSelect(select, rule);
  return rule;
}

absl::StatusOr<CompiledRule> PlanSeveralInputs(const BoundSelect& select,
                                               const join::BoundJoin& bound) {
  DQUOB_RETURN_IF_ERROR(CheckJoinHasTime(select));
  CompiledRule rule;
  DQUOB_ASSIGN_OR_RETURN(join::JoinPlan plan,
                         join::PlanJoin(bound, select.scope, select.forwarded, rule));
  DQUOB_ASSIGN_OR_RETURN(std::unique_ptr<RowSink> sink, PlanSink(select, plan.lead, rule));
  rule.filter = join::MakeJoin(std::move(plan), std::move(sink));
  return rule;
}

}  // namespace

absl::StatusOr<BoundSelect> BindSelect(const ast::Select& select, const PlanContext& context) {
  DQUOB_RETURN_IF_ERROR(CheckSupported(select, context.source));
  BoundSelect bound{.span = select.span,
                    .scope = context.NewScope(),
                    .syntax = &select,
                    .options = &context.options};
  for (const ast::Input& input : select.inputs) {
    DQUOB_ASSIGN_OR_RETURN(ChannelType channel, context.find_channel(input.channel));
    bound.scope.inputs.push_back({.alias = input.alias.value_or(input.channel).text,
                                  .channel = std::move(channel),
                                  .optional = input.left});
  }

  DQUOB_ASSIGN_OR_RETURN(const ast::Select expanded, ExpandAliases(select, bound.scope));
  if (aggregate::Aggregates(expanded)) {
    DQUOB_ASSIGN_OR_RETURN(
        bound.aggregate,
        aggregate::BindAggregate(expanded, bound.scope, context.options, bound.columns));
  } else if (const std::optional<size_t> input =
                 expr::ForwardedInput(expanded.columns, bound.scope)) {
    bound.forwarded = input;
  } else {
    DQUOB_ASSIGN_OR_RETURN(bound.columns, expr::BindColumns(expanded.columns, bound.scope));
  }
  if (select.inputs.size() > 1) {
    DQUOB_ASSIGN_OR_RETURN(bound.join, join::BindJoin(expanded, bound.scope, context.options));
  } else if (expanded.where) {
    DQUOB_ASSIGN_OR_RETURN(bound.where, expr::BindTerms(*expanded.where, bound.scope));
  }
  return bound;
}

absl::Status ListForwardedFields(BoundSelect& select) {
  if (!select.forwarded) return absl::OkStatus();
  const ast::Expr input{.kind = ast::Kind::kName,
                        .span = select.span,
                        .token = select.span,
                        .text = select.scope.inputs[*select.forwarded].alias};
  const ast::Column star{
      .value = {.kind = ast::Kind::kStar, .span = select.span, .children = {input}}};
  DQUOB_ASSIGN_OR_RETURN(select.columns, expr::BindColumns({&star, 1}, select.scope));
  select.forwarded.reset();
  return absl::OkStatus();
}

absl::StatusOr<CompiledRule> PlanSelect(BoundSelect select) {
  return select.join ? PlanSeveralInputs(select, *select.join) : PlanSingleInput(select);
}

}  // namespace dquob
