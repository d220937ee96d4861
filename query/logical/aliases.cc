#include "query/logical/aliases.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "base/status.h"
#include "query/registry.h"
#include "schemas/model.h"

namespace dquob::logical {
namespace {

// Aliases that each use the last one twice would double in size every time. This bounds the copies,
// counted in nodes and bytes of text, for each byte of the select.
constexpr size_t kMaxGrowth = 64;

std::string Folded(const std::string& name) { return absl::AsciiStrToLower(name); }

class Expander {
 public:
  Expander(const expr::Scope& scope, Span select)
      : scope_(scope), budget_(kMaxGrowth * (select.end - select.begin)) {
    taken_ = {"_time", "_step", "_seq", "_source"};
    for (const expr::ScopeInput& input : scope.inputs) {
      if (input.hidden) continue;
      taken_.insert(Folded(input.alias));
      taken_.insert(Folded(input.channel.name));
      for (const Field& field : ModelOf(input.channel.schema).root_table().fields) {
        if (!field.deprecated) taken_.insert(Folded(field.name));
      }
    }
  }

  // `value` must outlive the expander.
  void Define(const std::string& alias, const ast::Expr& value) {
    if (taken_.contains(Folded(alias))) return;
    exact_.emplace(alias, &value);
    loose_.emplace(Folded(alias), &value);
  }

  absl::Status Expand(ast::Expr& syntax, size_t depth = 1) {
    if (const ast::Expr* value = Find(syntax)) {
      DQUOB_RETURN_IF_ERROR(scope_.source->At(syntax.span, Charge(*value, depth)));
      const Span use = syntax.span;
      syntax = *value;
      syntax.span = use;
      return absl::OkStatus();
    }
    std::vector<ast::Expr> flat;
    const bool chain = syntax.kind == ast::Kind::kAnd || syntax.kind == ast::Kind::kOr;
    for (ast::Expr& child : syntax.children) {
      DQUOB_RETURN_IF_ERROR(Expand(child, depth + 1));
      if (chain && child.kind == syntax.kind) {
        for (ast::Expr& term : child.children) flat.push_back(std::move(term));
      } else {
        flat.push_back(std::move(child));
      }
    }
    syntax.children = std::move(flat);
    return absl::OkStatus();
  }

 private:
  const ast::Expr* Find(const ast::Expr& syntax) const {
    if (syntax.kind != ast::Kind::kName) return nullptr;
    if (const auto exact = exact_.find(syntax.text); exact != exact_.end()) return exact->second;
    const auto loose = loose_.find(Folded(syntax.text));
    return loose == loose_.end() ? nullptr : loose->second;
  }

  // Checks that `value` can be copied to that depth of a tree.
  absl::Status Charge(const ast::Expr& value, size_t depth) {
    const size_t cost = 1 + value.text.size();
    if (cost > budget_ || depth > ast::kMaxHeight) {
      return absl::ResourceExhaustedError(
          Cat("with its aliases written out, this select passes the limit of ", kMaxGrowth,
              " times its length or ", ast::kMaxHeight, " levels; compute some columns in a view"));
    }
    budget_ -= cost;
    if (value.kind == ast::Kind::kCall && scope_.registry != nullptr) {
      const std::shared_ptr<const Function> function = scope_.registry->FindFunction(value.text);
      if (function && !function->pure) {
        return Invalid("using this alias would call ", function->name,
                       " again, and it is not pure; compute the column in a view");
      }
    }
    for (const ast::Expr& child : value.children) DQUOB_RETURN_IF_ERROR(Charge(child, depth + 1));
    return absl::OkStatus();
  }

  const expr::Scope& scope_;
  size_t budget_;
  absl::flat_hash_set<std::string> taken_;
  absl::flat_hash_map<std::string, const ast::Expr*> exact_;
  absl::flat_hash_map<std::string, const ast::Expr*> loose_;
};

}  // namespace

absl::StatusOr<ast::Select> ExpandAliases(const ast::Select& select, const expr::Scope& scope) {
  ast::Select expanded = select;
  const auto named = [](const ast::Column& column) { return column.alias.has_value(); };
  if (std::ranges::none_of(select.columns, named)) return expanded;

  Expander expander(scope, select.span);
  for (ast::Column& column : expanded.columns) {
    DQUOB_RETURN_IF_ERROR(expander.Expand(column.value));
    for (ast::Column& one : column.replaced) DQUOB_RETURN_IF_ERROR(expander.Expand(one.value));
    if (column.alias) expander.Define(column.alias->text, column.value);
  }
  if (expanded.where) DQUOB_RETURN_IF_ERROR(expander.Expand(*expanded.where));
  if (expanded.qualify) DQUOB_RETURN_IF_ERROR(expander.Expand(*expanded.qualify));
  for (ast::Expr& key : expanded.order) DQUOB_RETURN_IF_ERROR(expander.Expand(key));
  return expanded;
}

}  // namespace dquob::logical
