#include "query/push/portion.h"

#include <algorithm>
#include <bit>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "base/names.h"
#include "base/status.h"
#include "query/push/needs.h"
#include "query/syntax/parser.h"
#include "query/syntax/printer.h"

namespace dquob {
namespace {

void GatherParameters(ast::Expr& syntax, std::vector<ast::Expr*>& found) {
  if (syntax.kind == ast::Kind::kParameter) found.push_back(&syntax);
  for (ast::Expr& child : syntax.children) GatherParameters(child, found);
}

std::string KeyOfValue(const std::string& name, const Parameter& value) {
  std::string bytes;
  if (const auto* flag = std::get_if<bool>(&value)) bytes = *flag ? "1" : "0";
  if (const auto* number = std::get_if<int64_t>(&value)) bytes = Cat(*number);
  if (const auto* number = std::get_if<uint64_t>(&value)) bytes = Cat(*number);
  if (const auto* real = std::get_if<double>(&value)) bytes = Cat(std::bit_cast<uint64_t>(*real));
  if (const auto* text = std::get_if<std::string>(&value)) bytes = *text;
  return Cat(" $", name, " ", value.index(), " ", bytes.size(), " ", bytes);
}

// Equal only for the same name and the very same value. It is no shorter than they are on the wire.
std::string KeyOfParameter(const std::string& name, const ParameterValue& value) {
  if (value.list() == nullptr) return KeyOfValue(name, value);
  std::string key = Cat(" $", name, " list ", value.list()->size());
  for (const Parameter& choice : *value.list()) key += KeyOfValue("", choice);
  return key;
}

std::optional<Portion::Term> MakeTerm(ast::Expr& syntax, const Parameters& values,
                                      std::span<const std::string> names) {
  Portion::Term term{.text = PrintConjunct(syntax)};
  std::vector<ast::Expr*> uses;
  GatherParameters(syntax, uses);
  for (const ast::Expr* use : uses) {
    const std::optional<size_t> match = FindName(use->text, names);
    if (!match) return std::nullopt;
    term.parameters.emplace(use->text, values.at(names[*match]));
  }
  term.key = Cat(term.text.size(), " ", term.text);
  for (const auto& [name, value] : term.parameters) term.key += KeyOfParameter(name, value);
  return term;
}

// Gives each distinct pair of a name and a value a name of its own.
class ParameterNamer {
 public:
  explicit ParameterNamer(Parameters& named) : named_(named) {}

  std::string Spell(const Portion::Term& term) {
    if (term.parameters.empty()) return term.text;
    absl::StatusOr<ast::Expr> syntax = ParseExpression({.text = term.text});
    if (!syntax.ok()) return "TRUE";
    std::vector<ast::Expr*> uses;
    GatherParameters(*syntax, uses);
    for (ast::Expr* use : uses) use->text = NameFor(use->text, term.parameters.at(use->text));
    return PrintConjunct(*syntax);
  }

 private:
  const std::string& NameFor(const std::string& name, const ParameterValue& value) {
    const auto [entry, is_new] = names_.try_emplace(KeyOfParameter(name, value), name);
    if (!is_new) return entry->second;
    while (!taken_.insert(absl::AsciiStrToLower(entry->second)).second) {
      entry->second = Cat(name, "_", ++clashes_);
    }
    named_.emplace(entry->second, value);
    return entry->second;
  }

  Parameters& named_;
  std::map<std::string, std::string> names_;
  absl::flat_hash_set<std::string> taken_;
  size_t clashes_ = 1;
};

}  // namespace

Portion Portion::Of(const Need& need) {
  Portion portion{.whole = need.whole};
  if (!need.whole) {
    portion.columns = need.columns;
    portion.cuts = need.cuts;
  }
  if (need.condition.empty()) return portion;
  absl::StatusOr<ast::Expr> condition = ParseExpression({.text = need.condition});
  if (!condition.ok()) return portion;

  std::vector<std::string> names;
  for (const auto& [name, value] : need.parameters) names.push_back(name);
  const bool is_list = condition->kind == ast::Kind::kAnd;
  Alternative terms;
  portion.rows.clear();
  for (ast::Expr& syntax : is_list ? std::span(condition->children) : std::span(&*condition, 1)) {
    if (syntax.kind == ast::Kind::kBool && syntax.integer == 0) return portion;
    if (std::optional<Term> term = MakeTerm(syntax, need.parameters, names)) {
      terms.insert(*std::move(term));
    }
  }
  portion.rows.insert(std::move(terms));
  return portion;
}

bool Portion::Covers(const Portion& other) const {
  if (!whole && (other.whole || !std::ranges::includes(columns, other.columns))) return false;
  const auto has = [&](const Cut& cut) { return cuts.contains(cut) || HasColumnsOf(columns, cut); };
  if (!whole && !std::ranges::all_of(other.cuts, has)) return false;
  return std::ranges::all_of(other.rows, [&](const Alternative& narrow) {
    return rows.contains(narrow) || std::ranges::any_of(rows, [&](const Alternative& wide) {
             return std::includes(narrow.begin(), narrow.end(), wide.begin(), wide.end());
           });
  });
}

Need Portion::ToNeed() const {
  Need need{.whole = whole, .columns = columns, .cuts = cuts};
  if (rows.empty()) need.condition = Need::kNoRows;
  if (all_rows()) return need;
  ParameterNamer namer(need.parameters);
  for (const Alternative& terms : rows) {
    std::string all;
    for (const Term& term : terms) AddConjunct(namer.Spell(term), all);
    need.condition += Cat(need.condition.empty() ? "" : " OR ", all);
  }
  return need;
}

}  // namespace dquob
