#include "query/plan/select.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "query/expr/compiled.h"
#include "query/join/join.h"
#include "query/join/planner.h"
#include "query/operators/row_sink.h"
#include "query/operators/select.h"
#include "query/plan/aliases.h"
#include "query/plan/output.h"
#include "schemas/status.h"

namespace dquob {
namespace {

const ast::Expr* FindAggregate(const ast::Expr& syntax) {
  if (syntax.kind == ast::Kind::kCall && expr::IsAggregateName(syntax.text)) return &syntax;
  for (const ast::Expr& child : syntax.children) {
    if (const ast::Expr* found = FindAggregate(child)) return found;
  }
  return nullptr;
}

// The first thing that makes `select` an aggregate, if any does.
std::optional<Span> FindAggregation(const ast::Select& select) {
  for (const ast::Column& column : select.columns) {
    if (const ast::Expr* call = FindAggregate(column.value)) return call->span;
  }
  if (select.group_window) return select.group_window->span;
  if (!select.group_keys.empty()) return select.group_keys[0].span;
  if (select.having) return select.having->span;
  return std::nullopt;
}

// Refuses what no operator runs.
absl::Status CheckSupported(const ast::Select& select, const Source& source) {
  if (select.inputs.size() > 1) {
    DQUOB_RETURN_IF_ERROR(join::CheckInputs(select, source));
  } else if (const std::optional<ast::Window>& window = select.inputs[0].window) {
    return source.Error(window->span, "a window applies only to an input of a join");
  }
  if (const std::optional<Span> span = FindAggregation(select)) {
    return source.Error(*span, "aggregates, GROUP BY and HAVING are not supported");
  }
  return absl::OkStatus();
}

// Moves the cheap terms on one input out of `terms`, into a predicate for it.
void AddInput(const expr::Scope& scope, size_t index, std::vector<expr::Term>& terms,
              CompiledRule& rule) {
  CompiledInput& input = rule.inputs.emplace_back();
  input.channel = scope.inputs[index].channel.name;
  input.pushdown = expr::PushdownOf(terms);
  const std::vector<expr::Term> cheap = expr::TakeInlineTerms(terms, index);
  if (!cheap.empty()) input.predicate = expr::MakePredicate(expr::AllOf(cheap));
  rule.predicate_text.push_back(cheap.empty() ? "" : expr::TextOf(cheap));
}

// The operator for a select whose rows are the events of one input.
void PlanSingleInput(BoundSelect& select, Output output, CompiledRule& rule) {
  AddInput(select.scope, 0, select.where, rule);
  std::optional<expr::Condition> condition;
  if (!select.where.empty()) {
    condition.emplace(expr::AllOf(select.where));
    rule.steps.push_back("select " + expr::TextOf(select.where));
  }
  rule.output = std::move(output.type);
  if (!output.project.forwards()) rule.steps.push_back(std::move(output.step));
  if (condition || !output.project.forwards()) {
    rule.filter = MakeSelect(std::move(condition), std::move(output.project));
  }
}

absl::StatusOr<CompiledRule> PlanSeveralInputs(const BoundSelect& select,
                                               const join::BoundJoin& bound) {
  CompiledRule rule;
  DQUOB_ASSIGN_OR_RETURN(join::JoinPlan plan,
                         join::PlanJoin(bound, select.scope, select.forwarded, rule));
  DQUOB_ASSIGN_OR_RETURN(Output output, PlanOutput(select, plan.lead));
  rule.output = std::move(output.type);
  rule.steps.push_back(std::move(output.step));
  rule.filter = join::MakeJoin(std::move(plan), MakeProjectSink(std::move(output.project)));
  return rule;
}

}  // namespace

absl::StatusOr<BoundSelect> BindSelect(const ast::Select& select, const PlanContext& context) {
  DQUOB_RETURN_IF_ERROR(CheckSupported(select, context.source));
  BoundSelect bound{.span = select.span, .scope = context.NewScope()};
  for (const ast::Input& input : select.inputs) {
    DQUOB_ASSIGN_OR_RETURN(ChannelType channel, context.find_channel(input.channel));
    bound.scope.inputs.push_back({.alias = input.alias.value_or(input.channel).text,
                                  .channel = std::move(channel),
                                  .optional = input.left});
  }

  DQUOB_ASSIGN_OR_RETURN(const ast::Select expanded, ExpandAliases(select, bound.scope));
  bound.forwarded = expr::ForwardedInput(expanded.columns, bound.scope);
  if (!bound.forwarded) {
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
  if (select.join) return PlanSeveralInputs(select, *select.join);
  DQUOB_ASSIGN_OR_RETURN(Output output, PlanOutput(select, /*envelope_input=*/0));
  CompiledRule rule;
  PlanSingleInput(select, std::move(output), rule);
  return rule;
}

}  // namespace dquob
