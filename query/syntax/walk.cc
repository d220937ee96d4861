#include "query/syntax/walk.h"

#include <algorithm>
#include <optional>
#include <set>
#include <vector>

namespace dquob::ast {
namespace {

void AddSelects(const Query& query, std::set<const Query*>& seen, std::vector<const Select*>& all) {
  for (const Select& select : query.selects) {
    for (const Input& input : select.inputs) {
      if (input.query && seen.insert(input.query.get()).second) AddSelects(*input.query, seen, all);
    }
    all.push_back(&select);
  }
}

}  // namespace

std::vector<const Select*> AllSelects(const Query& query) {
  std::set<const Query*> seen;
  std::vector<const Select*> all;
  AddSelects(query, seen, all);
  return all;
}

std::vector<const Input*> ChannelInputs(const Query& query) {
  std::vector<const Input*> inputs;
  for (const Select* select : AllSelects(query)) {
    for (const Input& input : select->inputs) {
      if (!input.query) inputs.push_back(&input);
    }
  }
  return inputs;
}

void ForEachExpr(const Select& select, absl::FunctionRef<void(const Expr&)> visit) {
  const auto one = [&](const std::optional<Expr>& expr) {
    if (expr) visit(*expr);
  };
  for (const Column& column : select.columns) {
    visit(column.value);
    for (const Column& replacement : column.replaced) visit(replacement.value);
  }
  for (const Input& input : select.inputs) {
    if (input.window) {
      one(input.window->size);
      std::ranges::for_each(input.window->keys, visit);
    }
    one(input.on);
    one(input.within);
  }
  one(select.where);
  if (select.group_window) {
    visit(select.group_window->size);
    one(select.group_window->slide);
    one(select.group_window->alignment);
  }
  std::ranges::for_each(select.group_keys, visit);
  one(select.having);
  one(select.qualify);
  std::ranges::for_each(select.order, visit);
  one(select.limit);
  one(select.offset);
}

bool AnyPart(const Expr& expr, absl::FunctionRef<bool(const Expr&)> test) {
  return test(expr) ||
         std::ranges::any_of(expr.children, [&](const Expr& part) { return AnyPart(part, test); });
}

void AddNames(const Expr& expr, Kind kind, std::vector<std::string>& names) {
  if (expr.kind == kind) names.push_back(expr.text);
  for (const Expr& child : expr.children) AddNames(child, kind, names);
}

bool HoldsParameter(const Expr& expr) {
  return AnyPart(expr, [](const Expr& part) { return part.kind == Kind::kParameter; });
}

}  // namespace dquob::ast
