#include "query/join/placement.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

#include "base/status.h"

namespace dquob::join {
namespace {

using expr::Node;
using expr::Op;

bool IsNullWithout(const Node& node, size_t input) {
  if ((node.facts.inputs & BitOf(input)) == 0) return false;
  if (node.children.empty()) return true;
  const auto operands =
      std::span(node.children).first(node.op == Op::kIn ? 1 : node.children.size());
  return node.kernel != nullptr && node.strict &&
         std::ranges::any_of(operands, [&](const auto& n) { return IsNullWithout(*n, input); });
}

// Whether `condition` cannot be true when `input` is absent.
bool Needs(const Node& condition, size_t input) {
  const auto needs = [&](const expr::NodePtr& term) { return Needs(*term, input); };
  if (condition.op == Op::kAnd) return std::ranges::any_of(condition.children, needs);
  if (condition.op == Op::kOr) return std::ranges::all_of(condition.children, needs);
  return IsNullWithout(condition, input);
}

// A left join whose unmatched rows WHERE rejects is an inner one, and can use WHERE's bounds.
bool IsOuter(const BoundJoin& join, size_t input) {
  return join.inputs[input].left && std::ranges::none_of(join.where, [&](const expr::Term& term) {
           return term.movable && Needs(*term.condition, input);
         });
}

// How well the terms tie `input` to those `before`: by a key, in some other way, or not at all.
int Affinity(const Terms& terms, uint64_t before, size_t input) {
  int best = 0;
  for (const expr::Term& term : terms) {
    const uint64_t others = term.facts().inputs ^ BitOf(input);
    if (others == 0 || (others & ~before) != 0) continue;
    const Node& node = *term.condition;
    const bool equates = node.op == Op::kCompare && node.comparison == expr::Comparison::kEqual;
    best = std::max(best, equates ? 2 : 1);
  }
  return best;
}

// Orders the inner joins that FROM begins with, so that no stage is a bare product if it need not
// be. Standing requests go last, where they are looked up and nothing waits for them.
void Reorder(const BoundJoin& join, const Terms& terms, std::span<Position> inner) {
  uint64_t before = 0;
  const auto rank = [&](const Position& position) {
    return std::pair(!join.inputs[position.input].window.standing(),
                     Affinity(terms, before, position.input));
  };
  for (auto next = inner.begin(); next != inner.end(); ++next) {
    const auto best = std::ranges::max_element(next, inner.end(), {}, rank);
    std::rotate(next, best, best + 1);
    before |= BitOf(next->input);
  }
}

void PlaceOwn(expr::Term term, Position& position) {
  const bool alone = term.movable && term.facts().inputs == BitOf(position.input);
  (alone || position.before == 0 ? position.alone : position.match).push_back(std::move(term));
}

void PlaceFilter(expr::Term term, std::vector<Position>& positions) {
  Position& position = *std::ranges::find_if(positions, [&](const Position& p) {
    return (term.facts().inputs & ~(p.before | BitOf(p.input))) == 0;
  });
  if (position.inner()) {
    PlaceOwn(std::move(term), position);
  } else {
    position.after.push_back(std::move(term));
  }
}

bool AllMovable(const Terms& terms) { return std::ranges::all_of(terms, &expr::Term::movable); }

}  // namespace

absl::StatusOr<std::vector<Position>> Place(const BoundJoin& join, const expr::Scope& scope) {
  std::vector<Position> positions;
  Terms filters;
  for (const BoundInput& input : join.inputs) {
    const size_t index = positions.size();
    Position& position = positions.emplace_back();
    position = {
        .input = index, .outer = IsOuter(join, index), .picks = input.join >= ast::Join::kAsOf};
    if (!position.inner()) continue;
    std::ranges::copy_if(input.on, std::back_inserter(filters), &expr::Term::movable);
    std::ranges::copy(input.implied, std::back_inserter(filters));
  }
  std::ranges::copy_if(join.where, std::back_inserter(filters), &expr::Term::movable);

  const auto fixed = std::ranges::find_if(positions, [&](const Position& position) {
    return !position.inner() || !AllMovable(join.inputs[position.input].on);
  });
  Reorder(join, filters, std::span(positions.begin(), fixed));
  if (const BoundInput& first = join.inputs[positions[0].input]; first.window.standing()) {
    return scope.source->Error(first.span, "a [LATEST] input triggers no results, so the join ",
                               "needs another kind of input first");
  }
  for (size_t i = 1; i < positions.size(); ++i) {
    positions[i].before = positions[i - 1].before | BitOf(positions[i - 1].input);
  }

  for (expr::Term& term : filters) PlaceFilter(std::move(term), positions);
  for (Position& position : positions) {
    const BoundInput& input = join.inputs[position.input];
    for (const expr::Term& term : position.inner() ? Terms() : input.implied) {
      position.match.push_back(term);
    }
    for (const expr::Term& term : input.on) {
      if (!position.inner() || !term.movable) PlaceOwn(term, position);
    }
  }
  for (const expr::Term& term : join.where) {
    if (!term.movable) positions.back().after.push_back(term);
  }
  return positions;
}

}  // namespace dquob::join
