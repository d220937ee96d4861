#include "query/script.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "base/status.h"
#include "query/definitions.h"
#include "query/syntax/ast.h"
#include "query/syntax/lexer.h"
#include "query/syntax/parser.h"
#include "query/syntax/printer.h"
#include "query/syntax/walk.h"
#include "schemas/limit_table.h"

namespace dquob {
namespace {

// Keeps the first of each name.
std::vector<std::string> Distinct(std::vector<std::string> names) {
  absl::flat_hash_set<std::string> seen;
  std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
  return names;
}

Script::Statement Summarise(const ast::Statement& syntax, size_t position,
                            const Definitions& definitions) {
  Script::Statement statement{.name = syntax.name.text,
                              .replace = syntax.replace,
                              .disabled = syntax.disabled,
                              .span = syntax.span,
                              .name_span = syntax.name.span};
  const auto add = [&](const ast::Expr& expr) {
    AddNames(expr, ast::Kind::kCall, statement.calls);
    AddNames(expr, ast::Kind::kParameter, statement.parameters);
  };
  for (const ast::Select* select : AllSelects(syntax.query)) ForEachExpr(*select, add);
  for (const ast::Input* input : ChannelInputs(syntax.query)) {
    const auto& [name, span] = input->channel;
    statement.reads.push_back({name, span, definitions.FindSource(name, position)});
  }
  for (const ast::Action& action : syntax.actions) {
    const auto& [name, span] = action.name;
    if (action.kind == ast::Action::Kind::kFunc) {
      statement.actions.push_back({name, span});
      statement.calls.push_back(name);
    } else {
      statement.switches.push_back({name, span, definitions.Find(name)});
    }
    std::ranges::for_each(action.arguments, add);
  }
  for (std::string& call : statement.calls) absl::AsciiStrToLower(&call);
  statement.calls = Distinct(std::move(statement.calls));
  statement.parameters = Distinct(std::move(statement.parameters));
  return statement;
}

// The select of a text that has no other, if that only tests and projects the events of a channel.
const ast::Select* PlainSelect(const ast::Script& script) {
  const ast::Statement& statement = script.statements[0];
  const ast::Select& select = statement.query.selects[0];
  const bool is_plain = script.statements.size() == 1 && statement.actions.empty() &&
                        statement.query.selects.size() == 1 && select.inputs.size() == 1 &&
                        !select.inputs[0].query && !select.distinct && !select.group_window &&
                        !select.group_all && select.group_keys.empty() && !select.having &&
                        !select.qualify && select.order.empty() && !select.limit && !select.offset;
  return is_plain ? &select : nullptr;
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
  return Of(std::move(tree));
}

Script Script::Of(std::shared_ptr<const ast::Script> tree) {
  const Definitions definitions(*tree);
  auto statements = std::make_shared<std::vector<Statement>>();
  for (const ast::Statement& syntax : tree->statements) {
    statements->push_back(Summarise(syntax, statements->size(), definitions));
  }
  Script script;
  script.tree_ = std::move(tree);
  script.statements_ = std::move(statements);
  return script;
}

const Source& Script::source() const { return tree_->source; }

std::string Script::Canonical() const {
  std::string text;
  for (const ast::Statement& statement : tree_->statements) {
    if (!text.empty()) text += ";\n";
    text += Print(statement);
  }
  return text;
}

std::string Script::Canonical(size_t statement) const {
  return Print(tree_->statements[statement]);
}

std::string Script::Definition(size_t statement) const {
  const ast::Statement& own = tree_->statements[statement];
  return Print(ast::Statement{.kind = ast::Statement::Kind::kRule,
                              .on = own.on,
                              .query = own.query,
                              .actions = own.actions});
}

Script Script::AsRule(std::string_view name, bool disabled) const {
  auto tree = std::make_shared<ast::Script>(*tree_);
  ast::Statement& statement = tree->statements[0];
  statement.kind = ast::Statement::Kind::kRule;
  statement.name = {std::string(name), statement.span};
  statement.disabled = disabled;
  return Of(std::move(tree));
}

std::vector<std::string> Script::Sources() const {
  std::vector<std::string> names;
  for (const Statement& statement : *statements_) {
    for (const Statement::Reference& read : statement.reads) {
      if (!read.statement) names.push_back(read.name);
    }
  }
  return Distinct(std::move(names));
}

std::vector<std::string> Script::StandingSources() const {
  const Definitions definitions(*tree_);
  // Inputs whose events are standing requests, each with the statement that it is in.
  std::vector<std::pair<const ast::Input*, size_t>> standing;
  for (size_t i = 0; i < tree_->statements.size(); ++i) {
    for (const ast::Select* select : AllSelects(tree_->statements[i].query)) {
      for (const ast::Input& input : select->inputs) {
        const bool latest = input.window && input.window->kind == ast::Window::Kind::kLatest;
        if (latest) standing.emplace_back(&input, i);
      }
    }
  }
  std::vector<std::string> names;
  absl::flat_hash_set<const ast::Query*> visited;
  for (size_t next = 0; next < standing.size(); ++next) {
    const auto [input, reader] = standing[next];
    const std::optional<size_t> view =
        input->query ? std::nullopt : definitions.FindSource(input->channel.text, reader);
    const ast::Query* query = view ? &tree_->statements[*view].query : input->query.get();
    if (query == nullptr) names.push_back(input->channel.text);
    if (query == nullptr || !visited.insert(query).second) continue;
    for (const ast::Input* inner : ChannelInputs(*query)) {
      standing.emplace_back(inner, view.value_or(reader));
    }
  }
  return Distinct(std::move(names));
}

std::vector<std::string> Script::ParameterNames() const {
  std::vector<std::string> names;
  for (const Statement& each : *statements_) {
    names.insert(names.end(), each.parameters.begin(), each.parameters.end());
  }
  return Distinct(std::move(names));
}

std::vector<std::string> Script::Calls() const {
  std::vector<std::string> names;
  for (const Statement& each : *statements_) {
    names.insert(names.end(), each.calls.begin(), each.calls.end());
  }
  return Distinct(std::move(names));
}

bool Script::OnlyPicks() const {
  const auto is_computed = [](const ast::Expr& part) {
    return part.kind != ast::Kind::kName && part.kind != ast::Kind::kField &&
           part.kind != ast::Kind::kStar;
  };
  const auto is_picked = [&](const ast::Column& column) {
    return column.replaced.empty() && !AnyPart(column.value, is_computed);
  };
  const ast::Select* select = PlainSelect(*tree_);
  return select != nullptr && statements()[0].calls.empty() &&
         std::ranges::all_of(select->columns, is_picked);
}

std::optional<std::string> Script::SelectAllCondition() const {
  const ast::Select* select = PlainSelect(*tree_);
  if (select == nullptr || !statements()[0].name.empty() || select->columns.size() != 1 ||
      Print(select->columns[0]) != "*") {
    return std::nullopt;
  }
  return select->where ? Print(*select->where) : "";
}

std::string StoredSpelling(std::string_view canonical) {
  const Source source{.text = std::string(canonical)};
  const absl::StatusOr<std::vector<Token>> tokens = Tokenise(source);
  if (!tokens.ok()) return source.text;
  std::string text;
  size_t copied = 0;
  for (size_t i = 0; i + 1 < tokens->size(); ++i) {
    const Span word = (*tokens)[i].span;
    if (source.Text(word) != "DATE" || (*tokens)[i + 1].kind != Token::Kind::kString) continue;
    text += Cat(canonical.substr(copied, word.begin - copied), "TIMESTAMP");
    copied = word.end;
  }
  return text.append(canonical.substr(copied));
}

std::string QuoteName(std::string_view name) { return PrintName(name); }

}  // namespace dquob
