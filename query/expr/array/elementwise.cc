#include "query/expr/array/elementwise.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "base/status.h"
#include "query/expr/array/broadcast.h"
#include "query/expr/array/chain.h"
#include "query/expr/array/hooks.h"
#include "query/expr/array/nodes.h"

namespace dquob::expr {
namespace {

// Each link that joins a chain plans it afresh, and each of its children takes a slot.
constexpr size_t kMaxLinks = 32;
constexpr size_t kMaxJoinedChildren = 64;

bool SpendOnChain(const Call& call, size_t count) {
  return call.frame->Spend(count * call.data<ChainPlan>().root->size);
}

Value RunChain(const Call& call) {
  auto& runner = *static_cast<ChainRunner*>(call.state);
  if (!runner.Start(call)) return {};
  const size_t count = SafeCount(runner);
  uint8_t* out = call.frame->Allocate(count, runner.element_size);
  if (out == nullptr || !SpendOnChain(call, count) || !runner.Compute(out)) return {};
  runner.data = out;
  ReleaseOperands(call);
  return Value::At(static_cast<Array*>(&runner));
}

Value DeferChain(const Call& call) {
  auto& runner = *static_cast<ChainRunner*>(call.state);
  if (!runner.Start(call)) return {};
  const size_t count = SafeCount(runner);
  const bool may_run =
      call.frame->Charge({.array_bytes = count * runner.element_size}) && SpendOnChain(call, count);
  return may_run ? Value::At(static_cast<Array*>(&runner)) : Value();
}

const ChainPlan& ChainOf(const Node& node) {
  return *static_cast<const ChainPlan*>(node.data.get());
}

bool IsArrayNode(const NodePtr& node) { return node->kind() == Kind::kArray; }

uint32_t RankOf(const Nodes& operands) {
  uint32_t rank = 1;
  for (const NodePtr& operand : operands) {
    if (!IsArrayNode(operand)) continue;
    if (operand->type.rank == kUnknownRank) return kUnknownRank;
    rank = std::max(rank, operand->type.rank);
  }
  return rank;
}

}  // namespace

BaseType HeldAs(const Node& operand) {
  if (operand.kind() == Kind::kArray) return ElementOf(operand);
  if (IsFloating(operand.kind())) return BaseType::kDouble;
  return ValueType::Of(operand.kind()).stored.base;
}

bool IsElementwise(const Node& node) { return node.kernel == RunChain; }

NodePtr MakeElementwise(std::string name, Elementwise how, Nodes operands, Span span) {
  if (RankOf(operands) != 1) {
    for (NodePtr& operand : operands) operand = Shaped(operand);
  }
  const ValueType type = ArrayType(how.result, RankOf(operands));
  Facts facts = kScanFacts;
  if (how.form) facts.nodes = how.form->weight();
  auto link = std::make_shared<Link>(Link{.how = std::move(how)});
  link->costly = link->how.costly || (link->how.kernel == nullptr && !link->how.chooses);
  const bool may_broadcast = std::ranges::count_if(operands, IsArrayNode) > 1;
  Nodes children;
  name += "(";
  for (NodePtr& operand : operands) {
    Link::Input& input = link->inputs.emplace_back(Link::Input{nullptr, HoldsTimes(*operand)});
    const Link* inner = IsElementwise(*operand) ? ChainOf(*operand).root.get() : nullptr;
    // Within the chain, an operand that is broadcast would be computed for each repetition.
    if (inner == nullptr || link->size + inner->size > kMaxLinks ||
        children.size() + operand->children.size() > kMaxJoinedChildren ||
        (inner->costly && may_broadcast)) {
      name += ",";
      children.push_back(std::move(operand));
      continue;
    }
    input.link = ChainOf(*operand).root;
    link->size += inner->size;
    link->costly |= inner->costly;
    facts.cost += operand->own_facts.cost;
    facts.nodes += operand->own_facts.nodes;
    name += Cat(operand->name, ",");
    children.insert(children.end(), operand->children.begin(), operand->children.end());
  }
  name += ")";
  Node node = ArrayCall(std::move(name), type, RunChain, std::move(children), span, facts);
  node.data = std::make_shared<const ChainPlan>(PlanChain(std::move(link), node.children));
  node.make_state = [] { return std::make_shared<ChainRunner>(); };
  return Make(std::move(node));
}

Bound BindElementwise(const Context& context, std::string name, Elementwise how, Nodes operands,
                      Span span) {
  Array shape;
  for (const NodePtr& operand : operands) {
    const Array own = KnownShape(*operand);
    if (shape.rank == 0) {
      shape = own;
      continue;
    }
    if (WidenToFit(shape, own)) continue;
    return context.Error(
        span, "the shapes ", KnownShapeText(shape), " and ", KnownShapeText(own),
        " never agree: from the last axis back, two lengths must be equal, or one ",
        "of them 1; use reshape() or transpose() to line the axes up");
  }
  return MakeElementwise(std::move(name), std::move(how), std::move(operands), span);
}

void ReleaseOperands(const Call& call) {
  for (size_t i = 0; i < call.size; ++i) {
    if (!IsElementwise(*call.node->children[i]) || call[i].null()) continue;
    const Array& array = ArrayOf(call[i]);
    call.frame->Release(array.data, array.Count() * array.element_size);
  }
}

NodePtr Deferred(const NodePtr& node) {
  if (!IsElementwise(*node) || !ChainOf(*node).has_every_result) return node;
  auto deferred = std::make_shared<Node>(*node);
  deferred->kernel = DeferChain;
  return deferred;
}

bool IsDeferred(const Node& node) { return node.kernel == DeferChain; }

void ComputeDeferred(const Value& value, uint8_t* out) {
  static_cast<ChainRunner&>(const_cast<Array&>(ArrayOf(value))).Compute(out);
}

}  // namespace dquob::expr
