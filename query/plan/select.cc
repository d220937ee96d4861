// Compiles a select, or a union of selects, into one filter.
#include "query/operators/select.h"

#include <algorithm>
#include <iterator>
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
#include "query/operators/scan.h"
#include "query/operators/union_all.h"
#include "query/operators/warner.h"
#include "query/over/over.h"
#include "query/plan/lower.h"
#include "query/plan/sharing.h"
#include "query/push/needs.h"
#include "query/state/window_gauge.h"

namespace dquob {
namespace {

template <typename T>
void MoveAll(std::vector<T>& from, std::vector<T>& to) {
  std::ranges::move(from, std::back_inserter(to));
}

// Adds the only input to `rule`, and leaves in `where` what its predicate does not test.
std::optional<AdaptiveCondition> PlanWhere(const logical::Rows& rows,
                                           std::vector<expr::Term>& where, CompiledRule& rule) {
  CompiledInput& input = rule.inputs.emplace_back();
  input.channel = rows.scope.inputs[0].channel.name;
  input.pushdown = expr::PushdownOf(where);
  rule.predicate_text.push_back(expr::TextOf(PlanPredicate(where, 0, input, rule)));
  if (where.empty()) return std::nullopt;
  rule.steps.push_back("select " + expr::TextOf(where));
  return AdaptiveCondition(where, "terms on a worker", rule);
}

Project ProjectOf(const logical::Node& node, bool carries) {
  const auto& project = *node.As<logical::Project>();
  const Schema& schema = node.type.schema;
  if (!project.forwarded) {
    std::unique_ptr<expr::Projection> list = expr::Projection::Compile(schema, project.columns);
    if (carries) list = CarryingAnnexes(std::move(list), CarriedFields(node));
    return Project(std::move(list));
  }
  if (project.replacements.empty()) return Project(*project.forwarded);
  return Project(MakeReplacing(schema, *project.forwarded, project.replacements));
}

std::string DescribeRange(RowRange range) {
  return Cat(range.limit ? Cat("the first ", *range.limit) : "all the", " rows",
             range.offset > 0 ? Cat(" after ", range.offset) : "");
}

// Adds the steps of `node`, and of those between it and its rows, to `rule`.
void Describe(const logical::Node& node, CompiledRule& rule) {
  if (node.As<logical::Rows>() != nullptr) return;
  Describe(*node.inputs[0], rule);
  std::vector<std::string>& steps = rule.steps;
  if (const auto* groups = node.As<logical::Aggregate>()) {
    steps.insert(steps.end(), groups->steps.begin(), groups->steps.end());
  } else if (const auto* window = node.As<logical::Over>()) {
    steps.push_back(Describe(*window));

  } else if (const auto* keep = node.As<logical::Keep>()) {
    if (!keep->text.empty()) steps.push_back(keep->text);
  } else if (const auto* unnest = node.As<logical::Unnest>()) {
    steps.push_back(unnest->text);
  } else if (const auto* limit = node.As<logical::Limit>()) {
    steps.push_back(Cat("take ", DescribeRange(limit->range), ", and then end"));
  } else if (const auto* project = node.As<logical::Project>()) {
    std::string step;
    for (const expr::Column& column : project->columns) {
      step += Cat(step.empty() ? "project " : ", ", QuoteName(column.name));
    }
    for (const expr::Replacement& replacement : project->replacements) {
      step += Cat(step.empty() ? "replace " : ", ", QuoteName(replacement.field->name));
    }
    const expr::Scope& scope = node.Source().As<logical::Rows>()->scope;
    if (step.empty()) step = "forward " + QuoteName(scope.inputs[*project->forwarded].alias);
    steps.push_back(std::move(step));
    if (project->order.empty()) return;
    steps.push_back(Cat("sort by ", project->order_text, "; emit ", DescribeRange(project->range),
                        " when the stream ends",
                        project->range.limit ? "; hold only those" : "; nothing bounds them"));
  }
}

// What takes the rows of a select. Sets `needs_progress` if any part of that does.
std::unique_ptr<RowSink> SinkOf(const logical::Node& top, const CompileOptions& options,
                                bool carries, bool& needs_progress) {
  const auto& project = *top.As<logical::Project>();
  std::unique_ptr<RowSink> sink =
      project.order.empty() ? MakeProjectSink(ProjectOf(top, carries))
                            : MakeSort(project.order, !top.inputs[0]->properties.orderly,
                                       project.range, ProjectOf(top, carries), options.memory);
  for (const logical::Node* node = top.inputs[0].get(); node->As<logical::Rows>() == nullptr;
       node = node->inputs[0].get()) {
    if (const auto* groups = node->As<logical::Aggregate>()) {
      needs_progress |= groups->plan.grid.has_value();
      sink = groups->plan.closing == aggregate::Closing::kSession
                 ? MakeSessions(groups->plan, std::move(sink))
                 : MakeAggregate(groups->plan, std::move(sink));
    } else if (const auto* window = node->As<logical::Over>()) {
      needs_progress |= window->plan.grid || window->plan.pace == over::Pace::kClock;
      sink = MakeOver(window->plan, std::move(sink));
    } else if (const auto* keep = node->As<logical::Keep>()) {
      sink = MakeKeep(keep->condition, std::move(sink));
    } else if (const auto* unnest = node->As<logical::Unnest>()) {
      sink = MakeUnnest(unnest->plan, std::move(sink));
    } else {
      sink = MakeLimit(node->As<logical::Limit>()->range, std::move(sink));
    }
  }
  return sink;
}

absl::StatusOr<CompiledRule> LowerSelect(const logical::Node& top, const CompileOptions& options,
                                         bool carries) {
  const auto& rows = *top.Source().As<logical::Rows>();
  const auto& project = *top.As<logical::Project>();
  CompiledRule rule;
  std::vector<expr::Term> where = rows.where;
  if (rows.join) {
    DQUOB_ASSIGN_OR_RETURN(join::JoinPlan plan,
                           join::PlanJoin(*rows.join, rows.scope, rows.forwarded, rule));
    Describe(top, rule);
    rule.filter = join::MakeJoin(
        std::move(plan), SinkOf(top, options, carries, rule.inputs[rows.lead()].needs_progress));
  } else if (std::optional<AdaptiveCondition> condition = PlanWhere(rows, where, rule);
             top.inputs[0]->As<logical::Rows>() == nullptr || !project.order.empty()) {
    Describe(top, rule);
    rule.filter = MakeScan(std::move(condition),
                           SinkOf(top, options, carries, rule.inputs[0].needs_progress));
  } else {
    Project output = ProjectOf(top, carries);
    if (!output.forwards()) Describe(top, rule);
    if (condition || !output.forwards()) {
      rule.filter = MakeSelect(std::move(condition), std::move(output));
    }
    ShareSelect(top, where, options, carries, rule);
  }
  if (*rows.scope.has_arrays && rule.filter) rule.filter = MakeWarner(std::move(rule.filter));
  SetNeeds(project.needs, options.parameters, rule);
  return rule;
}

}  // namespace

void AbsorbReports(CompiledRule& part, std::string_view prefix, CompiledRule& rule) {
  for (const auto& window : part.windows) window->ShiftInput(rule.inputs.size());
  MoveAll(part.windows, rule.windows);
  MoveAll(part.orderings, rule.orderings);
  MoveAll(part.warnings, rule.warnings);
  for (const std::string& step : part.steps) rule.steps.push_back(Cat(prefix, step));
}

absl::StatusOr<CompiledRule> LowerOne(const logical::Node& plan, const CompileOptions& options,
                                      bool carries, std::vector<const logical::Node*>& streams) {
  if (plan.As<logical::Union>() == nullptr) {
    for (const logical::NodePtr& input : plan.Source().inputs) streams.push_back(input.get());
    return LowerSelect(plan, options, carries);
  }
  CompiledRule rule;
  std::vector<UnionBranch> branches;
  for (const logical::NodePtr& select : plan.inputs) {
    DQUOB_ASSIGN_OR_RETURN(CompiledRule branch, LowerOne(*select, options, carries, streams));
    branches.push_back({.filter = std::move(branch.filter), .inputs = branch.inputs.size()});
    AbsorbReports(branch, Cat("branch ", branches.size(), ": "), rule);
    MoveAll(branch.inputs, rule.inputs);
    MoveAll(branch.predicate_text, rule.predicate_text);
  }
  rule.steps.push_back(Cat("union all of ", branches.size(), " branches"));
  rule.filter = MakeUnionAll(std::move(branches));
  return rule;
}

}  // namespace dquob
