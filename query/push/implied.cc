// From `a.x = b.y AND a.x < 5` it follows that only the events of `b` with `y < 5` matter.
#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "query/join/placement.h"
#include "query/push/needs.h"
#include "query/syntax/parser.h"
#include "query/syntax/printer.h"

namespace dquob {
namespace {

// A field of an input's root table, or a part of its envelope.
struct Equated {
  bool operator<(const Equated& other) const {
    return std::tie(input, name) < std::tie(other.input, other.name);
  }

  size_t input = 0;
  std::string name;
};

// Whatever is true of `from` is true of `to`, in the events of `to` that matter.
struct Implication {
  Equated from;
  Equated to;
};

std::optional<Equated> AsEquated(const expr::Node& node, const expr::Scope& scope) {
  if (node.op == expr::Op::kField && node.children[0]->op == expr::Op::kInput) {
    return Equated{node.children[0]->index, node.field->name};
  }
  if (node.op != expr::Op::kTime && node.op != expr::Op::kStep) return std::nullopt;
  const std::string name = node.op == expr::Op::kTime ? "_time" : "_step";
  const auto hides = [&](const Field& field) { return absl::EqualsIgnoreCase(field.name, name); };
  const Object& table = ModelOf(scope.inputs[node.index].channel.schema).root_table();
  if (std::ranges::any_of(table.fields, hides)) return std::nullopt;
  return Equated{node.index, name};
}

// Whether no expression can tell equal values of these apart, as it can 0.0 and -0.0, 1 and 1.0, a
// date and its midnight, or the names that two enums give to one number.
bool AreInterchangeable(const expr::ValueType& a, const expr::ValueType& b) {
  return a.kind == b.kind && a.stored.base == b.stored.base && a.stored.days == b.stored.days &&
         !expr::IsFloating(a.kind) && a.enumeration() == nullptr && b.enumeration() == nullptr;
}

std::vector<Implication> FindImplications(const std::vector<join::Position>& positions,
                                          const expr::Scope& scope) {
  std::vector<Implication> found;
  uint64_t removable = 0;  // The inputs whose rows a term at this position can rule out.
  for (const join::Position& position : positions) {
    if (position.fences()) removable = 0;
    if (position.inner()) removable |= join::BitOf(position.input);
    // Its rows give results whether they match or not.
    if (position.right_outer) continue;
    for (const expr::Term& term : position.match) {
      const expr::Node& node = *term.condition;
      if (node.op != expr::Op::kCompare || node.comparison != expr::Comparison::kEqual) continue;
      std::optional<Equated> earlier = AsEquated(*node.children[0], scope);
      std::optional<Equated> own = AsEquated(*node.children[1], scope);
      if (!earlier || !own || earlier->input == own->input) continue;
      if (!AreInterchangeable(node.children[0]->type, node.children[1]->type)) continue;
      if (earlier->input == position.input) std::swap(earlier, own);
      if (own->input != position.input) continue;
      found.push_back({*earlier, *own});
      // An outer join keeps the earlier row whether it matches or not, and without that row a pick
      // would fall on another.
      if (!position.outer && !position.picks && (removable & join::BitOf(earlier->input)) != 0) {
        found.push_back({*own, *earlier});
      }
    }
  }
  return found;
}

// Gathers the names in `syntax`. False if it has a parameter: rows that met the old value stay in
// the join, and may match rows that the new one would turn away.
bool GatherNames(ast::Expr& syntax, std::vector<ast::Expr*>& names) {
  if (syntax.kind == ast::Kind::kName) names.push_back(&syntax);
  return syntax.kind != ast::Kind::kParameter &&
         std::ranges::all_of(syntax.children,
                             [&](ast::Expr& child) { return GatherNames(child, names); });
}

// If `term` is about one name of `input`, adds it to `stated` for each name that is equal to that.
void Spread(const std::string& term, size_t input, const std::vector<Implication>& implications,
            std::vector<std::set<std::string>>& stated) {
  absl::StatusOr<ast::Expr> syntax = ParseExpression({.text = term});
  std::vector<ast::Expr*> names;
  if (!syntax.ok() || !GatherNames(*syntax, names) || names.empty()) return;
  const Equated origin{input, names[0]->text};
  if (std::ranges::any_of(names, [&](auto* name) { return name->text != origin.name; })) return;

  std::set<Equated> reached = {origin};
  for (size_t before = 0; std::exchange(before, reached.size()) != reached.size();) {
    for (const auto& [from, to] : implications) {
      if (reached.contains(from)) reached.insert(to);
    }
  }
  reached.erase(origin);
  for (const Equated& target : reached) {
    for (ast::Expr* name : names) name->text = target.name;
    stated[target.input].insert(PrintConjunct(*syntax));
  }
}

// Leaving out events would change how often, and so on what, an impure function is called.
bool IsPure(const join::Position& position) {
  return std::ranges::all_of(position.match, &expr::Term::movable) &&
         std::ranges::all_of(position.after, &expr::Term::movable) &&
         std::ranges::all_of(position.alone, &expr::Term::movable);
}

}  // namespace

void NoteImpliedTerms(const join::BoundJoin& join, const expr::Scope& scope,
                      std::span<Need> needs) {
  const absl::StatusOr<std::vector<join::Position>> positions = join::Place(join, scope);
  if (!positions.ok() || !std::ranges::all_of(*positions, IsPure)) return;
  const std::vector<Implication> implications = FindImplications(*positions, scope);
  if (implications.empty()) return;

  std::vector<std::set<std::string>> implied(needs.size());
  for (const join::Position& position : *positions) {
    for (const expr::Term& term : position.alone) {
      if (!term.pushdown.empty()) Spread(term.pushdown, position.input, implications, implied);
    }
  }
  for (const join::Position& position : *positions) {
    // Every event takes its place in a window that the query bounds.
    if (!join.inputs[position.input].window.info.sized()) continue;
    for (const expr::Term& term : position.alone) implied[position.input].erase(term.pushdown);
    for (const std::string& term : implied[position.input]) {
      AddConjunct(term, needs[position.input].condition);
    }
  }
}

}  // namespace dquob
