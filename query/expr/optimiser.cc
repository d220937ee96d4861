#include "query/expr/optimiser.h"

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "query/expr/comparison.h"
#include "query/expr/field_filter.h"
#include "query/expr/kernel.h"

namespace dquob::expr {
namespace {

// Whatever needs more is left for run time, so that compiling stays quick.
constexpr Limits kFoldingLimits{.work = 1 << 14, .work_memory = 1 << 10};

bool IsConstant(const NodePtr& node) { return node->op == Op::kConstant; }
bool IsNull(const NodePtr& node) { return IsConstant(node) && node->constant.null(); }
bool IsPure(const NodePtr& node) { return node->facts.pure; }
bool Is(const NodePtr& node, bool truth) {
  return IsConstant(node) && !node->constant.null() && node->constant.boolean() == truth;
}

NodePtr Folded(const Node& node, Value value) { return MakeConstant(node.type, value, node.span); }

// Whether it is a few tests of root scalars, which need no kernel.
bool IsFused(const NodePtr& term) {
  constexpr uint64_t kFewNodes = 32;
  if (term->facts.nodes > kFewNodes) return false;
  if (term->op == Op::kAnd || term->op == Op::kOr || term->op == Op::kNot) {
    return std::ranges::all_of(term->children, IsFused);
  }
  return RemainderFilter::Of(*term) || FieldFilter::Of(*term, true);
}

// The rules below take children that are already optimised.

NodePtr Junction(Op op, const Nodes& children, Span span) {
  const bool decisive = op == Op::kOr;
  Nodes terms;
  for (const NodePtr& child : children) {
    if (child->op == op) {
      terms.insert(terms.end(), child->children.begin(), child->children.end());
    } else if (!Is(child, !decisive)) {
      terms.push_back(child);
    }
  }
  // Nothing after a decisive constant runs, and what is pure just before it need not.
  const auto last = std::ranges::find_if(terms, [&](const NodePtr& n) { return Is(n, decisive); });
  if (last != terms.end()) {
    NodePtr constant = *last;
    terms.erase(last, terms.end());
    while (!terms.empty() && IsPure(terms.back())) terms.pop_back();
    terms.push_back(std::move(constant));
  }
  if (terms.size() > 1 && std::ranges::all_of(terms, IsNull)) return terms[0];
  Nodes ordered;
  ordered.reserve(terms.size());
  for (const size_t i : CheapFirst(terms)) ordered.push_back(terms[i]);
  return MakeLogic(op, std::move(ordered), span);
}

NodePtr Negation(const NodePtr& term, Span span) {
  switch (term->op) {
    case Op::kConstant:
      return IsNull(term) ? term : Folded(*term, Value::Bool(!term->constant.boolean()));
    case Op::kNot:
      return term->children[0];
    case Op::kCompare:
      return MakeComparison(Negated(term->comparison), term->children[0], term->children[1], span);
    case Op::kAnd:
    case Op::kOr: {
      Nodes terms;
      terms.reserve(term->children.size());
      for (const NodePtr& child : term->children) terms.push_back(Negation(child, child->span));
      return Junction(term->op == Op::kAnd ? Op::kOr : Op::kAnd, terms, span);
    }
    default:
      return MakeLogic(Op::kNot, {term}, span);
  }
}

NodePtr Case(const Node& node, const Nodes& children) {
  Nodes kept;
  NodePtr otherwise = children.back();
  for (size_t i = 0; i + 1 < children.size(); i += 2) {
    if (Is(children[i], true)) {
      otherwise = children[i + 1];
      break;
    }
    if (!IsConstant(children[i])) kept.insert(kept.end(), {children[i], children[i + 1]});
  }
  if (kept.empty()) return otherwise;
  kept.push_back(std::move(otherwise));
  return WithChildren(node, std::move(kept));
}

NodePtr Coalesce(const Node& node, const Nodes& children) {
  Nodes kept;
  for (const NodePtr& child : children) {
    if (IsNull(child)) continue;
    kept.push_back(child);
    if (IsConstant(child) || !child->nullable) break;
  }
  if (kept.empty()) return Folded(node, Value());
  return kept.size() == 1 ? kept[0] : WithChildren(node, std::move(kept));
}

// The value of a kernel whose arguments are constants; null if that is too much work.
NodePtr Evaluate(const Node& node) {
  Frame frame(kFoldingLimits);
  std::vector<const Value*> arguments;
  for (size_t i = 0; i < ArgumentCount(node); ++i) {
    arguments.push_back(&node.children[i]->constant);
    if (!frame.Spend(arguments.back()->length())) return nullptr;
  }
  const std::shared_ptr<void> state = node.make_state ? node.make_state() : nullptr;
  const Value value = Invoke({&node, &frame, arguments.data(), arguments.size(), state.get()});
  return frame.error().ok() ? Folded(node, value) : nullptr;
}

NodePtr KernelCall(const NodePtr& node) {
  const Nodes& children = node->children;
  if (!node->facts.pure || children.empty()) return node;
  const auto arguments = std::span(children).first(ArgumentCount(*node));
  if (node->strict && std::ranges::any_of(arguments, IsNull)) return Folded(*node, Value());
  if (!node->facts.calls_user && IsComparable(node->kind()) &&
      std::ranges::all_of(arguments, IsConstant)) {
    if (NodePtr value = Evaluate(*node)) return value;
  }
  if (node->op != Op::kCompare) return node;
  // Made afresh, since an operand that has become a constant may make it inline-safe.
  const bool swap = IsConstant(children[0]);
  return MakeComparison(swap ? Mirrored(node->comparison) : node->comparison,
                        children[swap ? 1 : 0], children[swap ? 0 : 1], node->span);
}

NodePtr Simplify(const NodePtr& node, Nodes children) {
  switch (node->op) {
    case Op::kAnd:
    case Op::kOr:
      return Junction(node->op, children, node->span);
    case Op::kNot:
      return Negation(children[0], node->span);
    case Op::kCase:
      return Case(*node, children);
    case Op::kCoalesce:
      return Coalesce(*node, children);
    case Op::kIsNull:
      if (IsConstant(children[0]) || !children[0]->nullable) {
        return Folded(*node, Value::Bool(IsNull(children[0])));
      }
      break;
    case Op::kIsTrue:
      if (IsConstant(children[0])) return Folded(*node, Value::Bool(Is(children[0], true)));
      break;
    default:
      break;
  }
  const NodePtr same = children == node->children ? node : WithChildren(*node, std::move(children));
  return same->kernel != nullptr ? KernelCall(same) : same;
}

class Optimiser {
 public:
  NodePtr Rewrite(const NodePtr& node) {
    if (node->op == Op::kLocal) {
      const auto known = constants_.find(node->index);
      return known == constants_.end() ? node : WithType(known->second, node->type);
    }
    if (node->children.empty()) return node;
    Nodes children;
    children.reserve(node->children.size());
    for (const NodePtr& child : node->children) {
      children.push_back(Rewrite(child));
      if (node->op == Op::kLet && IsConstant(children[0])) {
        constants_[node->index] = children[0];
        const NodePtr body = Rewrite(node->children[1]);
        constants_.erase(node->index);
        return WithType(body, node->type);
      }
    }
    return WithType(Simplify(node, std::move(children)), node->type);
  }

 private:
  absl::flat_hash_map<size_t, NodePtr> constants_;  // By the index of their kLet.
};

}  // namespace

std::vector<size_t> CheapFirst(const Nodes& terms) {
  std::vector<std::tuple<size_t, uint64_t, size_t>> keys;  // Run, cost and position.
  keys.reserve(terms.size());
  size_t run = 0;
  for (const NodePtr& term : terms) {
    // An impure term is a run of its own.
    const size_t barrier = IsPure(term) ? 0 : 1;
    keys.emplace_back(run + barrier, IsFused(term) ? 0 : term->facts.cost, keys.size());
    run += 2 * barrier;
  }
  std::ranges::sort(keys);
  std::vector<size_t> order;
  order.reserve(keys.size());
  for (const auto& key : keys) order.push_back(std::get<2>(key));
  return order;
}

NodePtr Optimise(const NodePtr& node) { return Optimiser().Rewrite(node); }

}  // namespace dquob::expr
