#include "query/syntax/printer.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "base/status.h"
#include "query/syntax/grammar.h"
#include "query/syntax/lexer.h"

namespace dquob {
namespace {

template <typename T, typename Printer>
std::string Joined(const std::vector<T>& items, std::string_view separator, Printer print) {
  std::string text;
  for (const T& item : items) {
    if (&item != items.data()) text += separator;
    text += print(item);
  }
  return text;
}

template <typename T>
std::string Joined(const std::vector<T>& items, std::string_view separator = ", ") {
  return Joined(items, separator, [](const T& item) { return Print(item); });
}

// The name of a channel, rule or action. Words joined by dots need no quotes, nor does a number
// after a last colon.
std::string Qualified(const ast::Name& name) {
  std::string_view rest = name.text;
  const size_t colon = rest.find_last_not_of("0123456789");
  if (colon != std::string_view::npos && colon + 1 < rest.size() && rest[colon] == ':') {
    rest = rest.substr(0, colon);
  }
  const std::string_view first = rest.substr(0, rest.find('.'));
  bool plain = !IsReserved(first) && !absl::EqualsIgnoreCase(ToAbsl(first), "IF");
  for (size_t begin = 0; plain && begin <= rest.size();) {
    const size_t end = std::min(rest.find('.', begin), rest.size());
    plain = IsWord(rest.substr(begin, end - begin));
    begin = end + 1;
  }
  return plain ? name.text : Quote(name.text, '"');
}

std::string PrintWindow(const ast::Window& window) {
  if (!window.size)
    return Cat("[LATEST", window.keys.empty() ? "" : " BY ", Joined(window.keys), "]");
  const char* word = "AUTO";
  if (window.kind == ast::Window::Kind::kRows) word = "ROWS";
  if (window.kind == ast::Window::Kind::kRange) word = "RANGE";
  return Cat("[", word, " ", Print(*window.size), "]");
}

std::string JoinWords(const ast::Input& input) {
  if (input.join == ast::Join::kCross) return ", ";
  return Cat(input.join == ast::Join::kAsOf ? " ASOF" : "",
             input.join == ast::Join::kNearest ? " NEAREST" : "", input.left ? " LEFT" : "",
             " JOIN ");
}

bool HasPrecedes(const ast::Expr& expr) {
  return expr.kind == ast::Kind::kPrecedes || std::ranges::any_of(expr.children, HasPrecedes);
}

std::string PrintExtent(const ast::Expr& extent, bool steps) {
  if (!steps) return Print(extent);
  // PRECEDES would take the word for its own.
  return HasPrecedes(extent) ? Cat("(", Print(extent), ") STEPS") : Cat(Print(extent), " STEPS");
}

std::string PrintInput(const ast::Input& input) {
  std::string text = Qualified(input.channel);
  if (input.window) text += " " + PrintWindow(*input.window);
  if (input.alias) text += " AS " + PrintName(input.alias->text);
  if (input.on) {
    // PRECEDES would take the join's WITHIN for its own.
    const bool enclose = input.within && HasPrecedes(*input.on);
    text += Cat(" ON ", enclose ? "(" : "", Print(*input.on), enclose ? ")" : "");
  }
  if (input.within) text += " WITHIN " + PrintExtent(*input.within, input.within_steps);
  return text;
}

}  // namespace

std::string Print(const ast::GroupWindow& window) {
  const std::string size = PrintExtent(window.size, window.steps);
  if (!window.slide) return Cat("TUMBLE(", size, ")");
  return Cat("HOP(", size, ", ", PrintExtent(*window.slide, window.steps), ")");
}

std::string Print(const ast::Column& column) {
  return Print(column.value) + (column.alias ? " AS " + PrintName(column.alias->text) : "");
}

std::string Print(const ast::Select& select) {
  std::string text = Cat("SELECT ", Joined(select.columns), " FROM ");
  for (const ast::Input& input : select.inputs) {
    if (&input != select.inputs.data()) text += JoinWords(input);
    text += PrintInput(input);
  }
  if (select.where) text += " WHERE " + Print(*select.where);
  if (select.group_window || !select.group_keys.empty()) text += " GROUP BY ";
  if (select.group_window) {
    text += Print(*select.group_window) + (select.group_keys.empty() ? "" : ", ");
  }
  text += Joined(select.group_keys);
  if (select.having) text += " HAVING " + Print(*select.having);
  return text;
}

std::string Print(const ast::Action& action) {
  const std::string name = Qualified(action.name);
  if (action.kind == ast::Action::Kind::kEnable) return "ENABLE RULE " + name;
  if (action.kind == ast::Action::Kind::kDisable) return "DISABLE RULE " + name;
  if (action.arguments.empty()) return "FUNC " + name;
  return Cat("FUNC ", name, "(", Joined(action.arguments), ")");
}

std::string Print(const ast::Statement& statement) {
  std::string selects = Joined(statement.selects, " UNION ALL ");
  if (statement.kind == ast::Statement::Kind::kSelect) return selects;
  const char* create = statement.replace ? "CREATE OR REPLACE" : "CREATE";
  if (statement.kind == ast::Statement::Kind::kView) {
    return Cat(create, " VIEW ", Qualified(statement.name), " AS ", selects);
  }
  std::string text = Cat(create, " RULE ", Qualified(statement.name));
  if (!statement.on.empty()) text += " ON " + Joined(statement.on, ", ", Qualified);
  text += Cat(statement.disabled ? " DISABLED" : "", " IF ", selects);
  if (!statement.actions.empty()) text += " THEN " + Joined(statement.actions);
  return text;
}

}  // namespace dquob
