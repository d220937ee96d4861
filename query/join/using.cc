#include "query/join/using.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>

#include "base/status.h"
#include "query/expr/comparison.h"
#include "query/expr/names.h"
#include "query/script.h"

namespace dquob::join {
namespace {

ast::Expr AsName(const ast::Name& field) {
  return {.kind = ast::Kind::kName, .span = field.span, .token = field.span, .text = field.text};
}

std::string SpellColumn(const expr::Scope& scope, const std::vector<size_t>& sources,
                        const ast::Name& field) {
  std::string text;
  for (const size_t input : sources) {
    text += Cat(text.empty() ? "" : ", ", QuoteName(scope.inputs[input].alias), ".",
                QuoteName(field.text));
  }
  return sources.size() > 1 ? Cat("coalesce(", text, ")") : text;
}

// What `field` means on the left of the join. A comma binds less tightly than JOIN, so the inputs
// since the last comma come first.
absl::StatusOr<expr::SharedColumn> LeftColumn(const ast::Select& select, expr::Scope left,
                                              const ast::Name& field) {
  left.inputs.pop_back();
  size_t group = left.inputs.size() - 1;
  while (select.inputs[group].join != ast::Join::kCross) --group;
  std::vector<size_t> owners = expr::VisibleInputs(left);
  std::erase_if(owners, [&](size_t i) { return !expr::Offers(left.inputs[i], field.text); });
  if (owners.empty()) {
    return left.source->Error(field.span, "USING needs '", field.text,
                              "' on both sides, and no input before this join has it");
  }
  if (owners.back() >= group) std::erase_if(owners, [&](size_t i) { return i < group; });

  expr::SharedColumn column{field.text, {owners.back()}, {owners.back()}};
  const expr::SharedColumn* earlier = expr::FindShared(left, field.text);
  if (earlier != nullptr && earlier->owners.back() == owners.back()) column = *earlier;
  for (const size_t owner : owners) {
    if (std::ranges::count(column.owners, owner) > 0) continue;
    return left.source->Error(
        field.span, "'", field.text, "' could be ", SpellColumn(left, {owner}, field), " or ",
        SpellColumn(left, {owners.back()}, field), "; write the condition with ON");
  }
  return column;
}

}  // namespace

absl::StatusOr<std::vector<expr::SharedColumn>> ShareColumns(const ast::Select& select,
                                                             const expr::Scope& scope) {
  const size_t own = scope.inputs.size() - 1;
  const ast::Input& input = select.inputs[own];
  std::vector<expr::SharedColumn> columns;
  for (const ast::Name& field : input.using_fields) {
    DQUOB_ASSIGN_OR_RETURN(expr::SharedColumn column, LeftColumn(select, scope, field));
    DQUOB_RETURN_IF_ERROR(expr::BindInInput(scope, own, AsName(field)).status());
    column.owners.push_back(own);
    if (input.right && !input.left) column.sources.clear();
    if (input.right) column.sources.push_back(own);
    columns.push_back(std::move(column));
  }
  return columns;
}

absl::StatusOr<std::vector<expr::Term>> BindUsing(const ast::Select& select,
                                                  const expr::Scope& scope) {
  const size_t own = scope.inputs.size() - 1;
  const ast::Input& input = select.inputs[own];
  std::vector<expr::Term> terms;
  for (const ast::Name& field : input.using_fields) {
    const ast::Expr name = AsName(field);
    DQUOB_ASSIGN_OR_RETURN(const expr::SharedColumn column, LeftColumn(select, scope, field));
    DQUOB_ASSIGN_OR_RETURN(expr::NodePtr left, expr::BindFirstOf(scope, column.sources, name));
    DQUOB_ASSIGN_OR_RETURN(expr::NodePtr right, expr::BindInInput(scope, own, name));
    for (const expr::NodePtr& side : {left, right}) {
      if (IsComparable(side->kind())) continue;
      return scope.source->Error(field.span, side->type.Describe(),
                                 " cannot be a key; compare a field or element of it with ON");
    }
    const bool orders = input.join == ast::Join::kAsOf && &field == &input.using_fields.back();
    expr::Term& term = terms.emplace_back();
    DQUOB_ASSIGN_OR_RETURN(
        term.condition,
        expr::BindComparison({scope.source, true},
                             orders ? expr::Comparison::kGreaterEqual : expr::Comparison::kEqual,
                             std::move(left), std::move(right), field.span));
    term.text = Cat(SpellColumn(scope, column.sources, field), orders ? " >= " : " = ",
                    SpellColumn(scope, {own}, field));
  }
  return terms;
}

}  // namespace dquob::join
