#include "query/plan/union_all.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "query/operators/union_all.h"
#include "query/state/window_gauge.h"
#include "schemas/common_type.h"

namespace dquob {
namespace {

bool ForwardOneType(const std::vector<BoundSelect>& selects) {
  const auto type = [](const BoundSelect& select) {
    return select.scope.inputs[*select.forwarded].channel.schema.fingerprint();
  };
  return std::ranges::all_of(selects, [&](const BoundSelect& select) {
    return select.forwarded && type(select) == type(selects[0]);
  });
}

absl::Status Align(std::vector<BoundSelect>& selects) {
  std::vector<std::vector<expr::Column>> lists;
  for (BoundSelect& select : selects) {
    DQUOB_RETURN_IF_ERROR(ListForwardedFields(select));
    lists.push_back(std::move(select.columns));
  }
  DQUOB_RETURN_IF_ERROR(expr::AlignColumns(lists, *selects[0].scope.source));
  for (size_t i = 0; i < selects.size(); ++i) selects[i].columns = std::move(lists[i]);
  return absl::OkStatus();
}

template <typename T>
void MoveAll(std::vector<T>& from, std::vector<T>& to) {
  std::ranges::move(from, std::back_inserter(to));
}

}  // namespace

absl::StatusOr<CompiledRule> PlanUnionAll(std::vector<BoundSelect> selects) {
  if (!ForwardOneType(selects)) DQUOB_RETURN_IF_ERROR(Align(selects));
  const Source& source = *selects[0].scope.source;

  CompiledRule rule;
  std::vector<UnionBranch> branches;
  for (BoundSelect& select : selects) {
    const Span span = select.span;
    DQUOB_ASSIGN_OR_RETURN(CompiledRule branch, PlanSelect(std::move(select)));
    if (branches.empty()) rule.output = branch.output;
    // Readers trust every record of a channel to be of its type.
    if (branch.output.schema.fingerprint() != rule.output.schema.fingerprint()) {
      return source.Error(span, "the columns of this select differ in type from those of the ",
                          "first in the UNION ALL; use CAST to make them the same");
    }
    // Types with one fingerprint can still differ in whether their writers store a 0.
    DQUOB_ASSIGN_OR_RETURN(rule.output.schema,
                           CommonType(rule.output.schema, branch.output.schema));
    if (branch.output.time_field != rule.output.time_field) rule.output.time_field.clear();
    if (branch.output.step_field != rule.output.step_field) rule.output.step_field.clear();
    if (rule.output.no_time.empty()) rule.output.no_time = branch.output.no_time;

    branches.push_back({.filter = std::move(branch.filter), .inputs = branch.inputs.size()});
    rule.stateful |= branch.stateful;
    for (const auto& window : branch.windows) window->ShiftInput(rule.inputs.size());
    MoveAll(branch.windows, rule.windows);
    MoveAll(branch.orderings, rule.orderings);
    MoveAll(branch.inputs, rule.inputs);
    MoveAll(branch.predicate_text, rule.predicate_text);
    MoveAll(branch.warnings, rule.warnings);
    for (const std::string& step : branch.steps) {
      rule.steps.push_back(Cat("branch ", branches.size(), ": ", step));
    }
  }
  rule.steps.push_back(Cat("union all of ", branches.size(), " branches"));
  rule.filter = MakeUnionAll(std::move(branches));
  return rule;
}

}  // namespace dquob
