#include "query/syntax/printer.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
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

std::string Names(const std::vector<ast::Name>& names) {
  return Joined(names, ", ", [](const ast::Name& name) { return PrintName(name.text); });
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
  if (input.join == ast::Join::kSemi) return " SEMI JOIN ";
  if (input.join == ast::Join::kAnti) return " ANTI JOIN ";
  if (input.right) return input.left ? " FULL JOIN " : " RIGHT JOIN ";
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

// A call of one of these would pass for a clause.
std::string PrintKey(const ast::Expr& key) {
  const std::string text = Print(key);
  constexpr std::string_view kSession = "session(";
  const bool has_length =
      text.starts_with(kSession) && text.find_first_of("$.0123456789") == kSession.size();
  const bool misleads = has_length || text.starts_with("rollup(") || text.starts_with("cube(");
  return misleads ? Cat("(", text, ")") : text;
}

std::string PrintInput(const ast::Input& input) {
  const bool in_place = input.query && input.channel.text.empty();
  std::string text = in_place ? Cat("(", Print(*input.query), ")") : Qualified(input.channel);
  if (input.window) text += " " + PrintWindow(*input.window);
  if (input.alias) text += " AS " + PrintName(input.alias->text);
  if (input.on) {
    // PRECEDES would take the join's WITHIN for its own.
    const bool enclose = input.within && HasPrecedes(*input.on);
    text += Cat(" ON ", enclose ? "(" : "", Print(*input.on), enclose ? ")" : "");
  }
  if (!input.using_fields.empty()) text += Cat(" USING (", Names(input.using_fields), ")");
  if (input.within) text += " WITHIN " + PrintExtent(*input.within, input.within_steps);
  if (input.one_to_one) text += " ONE TO ONE";
  return text;
}

}  // namespace

std::string Print(const ast::GroupWindow& window) {
  using Kind = ast::GroupWindow::Kind;
  std::string text = PrintExtent(window.size, window.steps);
  if (window.months == 1) text += " MONTH";
  if (window.months > 1) text += window.months == 3 ? " QUARTER" : " YEAR";
  if (window.kind == Kind::kEvery) return "EMIT EVERY " + text;
  if (window.kind == Kind::kSession) {
    // Only a number or parameter shows the parser that this is a window.
    const ast::Expr* first = &window.size;
    while (!first->children.empty()) first = &first->children[0];
    const bool plain = text.starts_with(Print(*first)) && !text.starts_with('-');
    return plain ? Cat("SESSION(", text, ")")
                 : Cat("SESSION(1 * (", Print(window.size), window.steps ? ") STEPS)" : "))");
  }
  if (window.slide) text += ", " + PrintExtent(*window.slide, window.steps);
  if (window.alignment) text += ", " + Print(*window.alignment);
  return Cat(window.slide ? "HOP(" : "TUMBLE(", text, ")");
}

std::string Print(const ast::Column& column) {
  std::string text = Print(column.value);
  if (!column.excluded.empty()) text += Cat(" EXCLUDE (", Names(column.excluded), ")");
  if (!column.replaced.empty()) text += Cat(" REPLACE (", Joined(column.replaced), ")");
  return text + (column.alias ? " AS " + PrintName(column.alias->text) : "");
}

std::string Print(const ast::Select& select) {
  std::string text =
      Cat("SELECT ", select.distinct ? "DISTINCT " : "", Joined(select.columns), " FROM ");
  for (const ast::Input& input : select.inputs) {
    if (&input != select.inputs.data()) text += JoinWords(input);
    text += PrintInput(input);
  }
  if (select.where) text += " WHERE " + Print(*select.where);
  const std::optional<ast::GroupWindow>& window = select.group_window;
  const bool every = window && window->kind == ast::GroupWindow::Kind::kEvery;
  std::vector<std::string> keys;
  if (window && !every) keys.push_back(Print(*window));
  if (select.group_all) keys.emplace_back("ALL");
  for (const ast::Expr& key : select.group_keys) keys.push_back(PrintKey(key));
  if (!keys.empty()) text += " GROUP BY " + absl::StrJoin(keys, ", ");
  if (every) text += " " + Print(*window);
  if (select.having) text += " HAVING " + Print(*select.having);
  if (select.qualify) text += " QUALIFY " + Print(*select.qualify);
  if (!select.order.empty()) text += " ORDER BY " + Joined(select.order);
  if (select.limit) text += " LIMIT " + Print(*select.limit);
  if (select.offset) text += " OFFSET " + Print(*select.offset);
  return text;
}

std::string Print(const ast::Query& query) {
  const std::string with = Joined(query.with, ", ", [](const ast::NamedQuery& named) {
    return Cat(Qualified(named.name), " AS (", Print(*named.query), ")");
  });
  const std::string selects = Joined(query.selects, " UNION ALL ", [&](const ast::Select& select) {
    const bool has_ending = !select.order.empty() || select.limit || select.offset;
    return has_ending && query.selects.size() > 1 ? Cat("(", Print(select), ")") : Print(select);
  });
  return with.empty() ? selects : Cat("WITH ", with, " ", selects);
}

std::string Print(const ast::Action& action) {
  const std::string name = Qualified(action.name);
  if (action.kind == ast::Action::Kind::kEnable) return "ENABLE RULE " + name;
  if (action.kind == ast::Action::Kind::kDisable) return "DISABLE RULE " + name;
  if (action.arguments.empty()) return "FUNC " + name;
  return Cat("FUNC ", name, "(", Joined(action.arguments), ")");
}

std::string Print(const ast::Statement& statement) {
  std::string selects = Print(statement.query);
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
