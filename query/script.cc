#include "query/script.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "base/status.h"
#include "query/definitions.h"
#include "query/syntax/ast.h"
#include "query/syntax/parser.h"
#include "query/syntax/printer.h"
#include "query/syntax/walk.h"
#include "schemas/limit_table.h"

namespace dquob {
namespace {

// Each name once, in the order first met.
struct NameList {
  void Add(const std::string& name) {
    if (seen.insert(name).second) names.push_back(name);
  }

  std::vector<std::string> names;
  absl::flat_hash_set<std::string> seen;
};

void AddParameters(const ast::Expr& expr, NameList& list) {
  if (expr.kind == ast::Kind::kParameter) list.Add(expr.text);
  for (const ast::Expr& child : expr.children) AddParameters(child, list);
}

}  // namespace

absl::StatusOr<Script> Script::Parse(std::string_view text, std::string_view origin) {
  return Parse(text, origin, WidestLimits());
}

absl::StatusOr<Script> Script::Parse(std::string_view text, std::string_view origin,
                                     const Limits& limits) {
  auto tree = std::make_shared<ast::Script>();
  tree->source = {.origin = std::string(origin), .text = std::string(text)};
  DQUOB_ASSIGN_OR_RETURN(tree->statements, ParseStatements(tree->source, limits));
  Script script;
  script.tree_ = std::move(tree);
  return script;
}

std::string Script::Canonical() const {
  std::string text;
  for (const ast::Statement& statement : tree_->statements) {
    if (!text.empty()) text += ";\n";
    text += Print(statement);
  }
  return text;
}

std::vector<std::string> Script::Sources() const {
  const Definitions definitions(*tree_);
  NameList list;
  for (size_t i = 0; i < tree_->statements.size(); ++i) {
    for (const ast::Input* input : ChannelInputs(tree_->statements[i].query)) {
      if (!definitions.FindSource(input->channel.text, i)) list.Add(input->channel.text);
    }
  }
  return std::move(list.names);
}

std::vector<std::string> Script::ParameterNames() const {
  NameList list;
  for (const ast::Statement& statement : tree_->statements) {
    const auto add = [&](const ast::Expr& expr) { AddParameters(expr, list); };
    for (const ast::Select* select : AllSelects(statement.query)) ForEachExpr(*select, add);
    for (const ast::Action& action : statement.actions)
      std::ranges::for_each(action.arguments, add);
  }
  return std::move(list.names);
}

std::string QuoteName(std::string_view name) { return PrintName(name); }

}  // namespace dquob
