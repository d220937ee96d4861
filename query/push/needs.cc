#include "query/push/needs.h"

#include <algorithm>
#include <utility>

#include "base/status.h"

namespace dquob {
namespace {

bool RejectsEverything(const expr::Term& term) {
  const expr::Node& node = *term.condition;
  return term.movable && node.op == expr::Op::kConstant &&
         (node.constant.null() || !node.constant.boolean());
}

}  // namespace

void AddConjunct(const std::string& term, std::string& condition) {
  if (!term.empty()) condition += Cat(condition.empty() ? "" : " AND ", term);
}

std::vector<Need> FindNeeds(const ast::Select& select, const expr::Scope& scope,
                            const std::optional<join::BoundJoin>& join,
                            std::span<const expr::Term> where) {
  std::vector<Need> needs(select.inputs.size(), Need{.whole = false});
  NoteColumnsRead(select, scope, needs);
  if (join) {
    NoteImpliedTerms(*join, scope, needs);
  } else if (std::ranges::any_of(where, RejectsEverything)) {
    needs[0].condition = Need::kNoRows;
  }
  return needs;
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
