#include "query/push/needs.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "query/expr/cuts.h"

namespace dquob {
namespace {

bool RejectsEverything(const expr::Term& term) {
  const expr::Node& node = *term.condition;
  return term.movable && node.op == expr::Op::kConstant &&
         (node.constant.null() || !node.constant.boolean());
}

// Whether `node`, or an operator between it and its rows, is one of those.
template <typename Operator>
bool Has(const logical::Node& node) {
  if (node.As<logical::Rows>() != nullptr) return false;
  return node.As<Operator>() != nullptr || Has<Operator>(*node.inputs[0]);
}

// A row that is held may be read under other values of the parameters, which would cut it anew.
void KeepColumnsForOtherValues(Need& need) {
  std::erase_if(need.cuts, [&](const Cut& cut) {
    if (cut.parameters.empty()) return false;
    need.columns.insert(cut.columns.begin(), cut.columns.end());
    return true;
  });
}

}  // namespace

bool HasColumnsOf(const std::set<std::string>& columns, const Cut& cut) {
  return std::ranges::all_of(cut.columns,
                             [&](const std::string& column) { return columns.contains(column); });
}

void AddConjunct(const std::string& term, std::string& condition) {
  if (!term.empty()) condition += Cat(condition.empty() ? "" : " AND ", term);
}

void FindNeeds(const ast::Select& select, const logical::Node& top, logical::Project& project) {
  const auto& rows = *top.Source().As<logical::Rows>();
  const expr::Scope& scope = rows.scope;
  std::vector<Need>& needs = project.needs;
  needs =
      scope.cuts ? scope.cuts->needs() : std::vector(select.inputs.size(), Need{.whole = false});
  const bool aggregates = Has<logical::Aggregate>(top);
  // An aggregate computes what it needs of a row at once.
  if (rows.join || (!aggregates && (Has<logical::Over>(top) || !project.order.empty()))) {
    std::ranges::for_each(needs, KeepColumnsForOtherValues);
  }
  if (scope.cuts && !aggregates && !select.distinct && project.order.empty() &&
      project.replacements.empty()) {
    project.own_needs = needs;
    NoteColumnsUsed(select, scope, project.own_needs);
  }
  NoteColumnsRead(select, scope, needs);
  if (rows.join) {
    NoteImpliedTerms(*rows.join, scope, needs);
  } else if (std::ranges::any_of(rows.where, RejectsEverything)) {
    needs[0].condition = Need::kNoRows;
  }
}

void SetNeeds(std::vector<Need> needs, const Parameters& parameters, CompiledRule& rule) {
  for (size_t i = 0; i < needs.size(); ++i) {
    Need& need = rule.inputs[i].need = std::move(needs[i]);
    const std::string implied = std::exchange(need.condition, rule.inputs[i].pushdown);
    AddConjunct(implied, need.condition);
    if (need.condition.find('$') != std::string::npos) need.parameters = parameters;
  }
}

}  // namespace dquob
