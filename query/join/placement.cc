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

// Whether WHERE rejects every tuple that lacks `input` after the join with input `at`, and leaving
// them out there would change nothing else.
bool WhereNeeds(const BoundJoin& join, size_t input, size_t at) {
  return std::ranges::none_of(std::span(join.inputs).subspan(at + 1), &BoundInput::one_to_one) &&
         std::ranges::any_of(join.where, [&](const expr::Term& term) {
           return term.movable && Needs(*term.condition, input);
         });
}

// An outer join whose unmatched rows WHERE rejects is an inner one, and can use WHERE's bounds.
Position PositionOf(const BoundJoin& join, size_t index) {
  const BoundInput& input = join.inputs[index];
  Position position{
      .input = index,
      .outer = input.join == ast::Join::kAnti || (input.left && !WhereNeeds(join, index, index)),
      .right_outer = input.right,
      .semi = input.semi(),
      .picks = input.picks(),
      .one_to_one = input.one_to_one};
  for (size_t left = 0; position.right_outer && left < index; ++left) {
    position.right_outer = !WhereNeeds(join, left, index);
  }
  return position;
}

// Whether a term of ON just rules out some of what comes before the join.
bool IsFilter(const expr::Term& term, const Position& position) {
  if (!term.movable || position.outer || position.picks) return false;
  return position.inner() || (term.facts().inputs & BitOf(position.input)) == 0;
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
  const bool alone =
      term.movable && term.facts().inputs == BitOf(position.input) && !position.right_outer;
  (alone || position.before == 0 ? position.alone : position.match).push_back(std::move(term));
}

// At the first of `positions` that has its inputs.
void PlaceFilter(expr::Term term, std::span<Position> positions) {
  Position& position = *std::ranges::find_if(positions, [&](const Position& p) {
    return (term.facts().inputs & ~(p.before | BitOf(p.input))) == 0;
  });
  if (position.inner()) {
    PlaceOwn(std::move(term), position);
  } else if (position.right_outer && !position.outer &&
             term.facts().inputs == BitOf(position.input)) {
    position.alone.push_back(std::move(term));
  } else {
    position.after.push_back(std::move(term));
  }
}

bool AllMovable(const Terms& terms) { return std::ranges::all_of(terms, &expr::Term::movable); }

}  // namespace

absl::StatusOr<std::vector<Position>> Place(const BoundJoin& join, const expr::Scope& scope) {
  std::vector<Position> positions;
  Terms filters;
  std::vector<size_t> fences;  // For each filter, the first position at which it may be tested.
  size_t fence = 0;
  for (const BoundInput& input : join.inputs) {
    const Position& position = positions.emplace_back(PositionOf(join, positions.size()));
    std::ranges::copy_if(input.on, std::back_inserter(filters),
                         [&](const expr::Term& term) { return IsFilter(term, position); });
    if (position.inner()) std::ranges::copy(input.implied, std::back_inserter(filters));
    fences.resize(filters.size(), fence);
    if (position.fences()) fence = position.input;
  }
  std::ranges::copy_if(join.where, std::back_inserter(filters), &expr::Term::movable);
  fences.resize(filters.size(), fence);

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

  for (size_t i = 0; i < filters.size(); ++i) {
    PlaceFilter(std::move(filters[i]), std::span(positions).subspan(fences[i]));
  }
  for (Position& position : positions) {
    const BoundInput& input = join.inputs[position.input];
    for (const expr::Term& term : position.inner() ? Terms() : input.implied) {
      position.match.push_back(term);
    }
    for (const expr::Term& term : input.on) {
      if (!IsFilter(term, position)) PlaceOwn(term, position);
    }
  }
  for (const expr::Term& term : join.where) {
    if (!term.movable) positions.back().after.push_back(term);
  }
  return positions;
}

}  // namespace dquob::join
