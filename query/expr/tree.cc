#include "query/expr/tree.h"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "base/status.h"
#include "query/expr/annex.h"
#include "query/expr/kernel.h"
#include "query/script.h"

namespace dquob::expr {
namespace {

Value ReadSupplied(const Call& call) { return call.frame->row().supplied[call.node->index]; }

bool SameConstant(const Node& a, const Node& b) {
  if (a.constant.null() || b.constant.null()) return a.constant.null() == b.constant.null();
  return a.kind() == Kind::kText ? a.constant.text() == b.constant.text()
                                 : a.constant.bits() == b.constant.bits();
}

}  // namespace

Comparison Negated(Comparison c) {
  using enum Comparison;
  constexpr Comparison kNegated[] = {kNotEqual, kEqual, kGreaterEqual, kGreater, kLessEqual, kLess};
  return kNegated[static_cast<size_t>(c)];
}

Comparison Mirrored(Comparison c) {
  using enum Comparison;
  constexpr Comparison kMirror[] = {kEqual, kNotEqual, kGreater, kGreaterEqual, kLess, kLessEqual};
  return kMirror[static_cast<size_t>(c)];
}

NodePtr Make(Node node) {
  node.own_facts = node.facts;
  Facts& all = node.facts;
  for (const NodePtr& child : node.children) {
    const Facts& part = child->facts;
    all.inputs |= part.inputs;
    all.cost += part.cost;
    all.nodes += part.nodes;
    all.inline_safe &= part.inline_safe;
    all.pure &= part.pure;
    all.calls_user |= part.calls_user;
    all.reads_time |= part.reads_time;
    all.reads_supplied |= part.reads_supplied;
  }
  return std::make_shared<const Node>(std::move(node));
}

NodePtr WithChildren(const Node& node, Nodes children) {
  Node copy = node;
  copy.facts = node.own_facts;
  copy.children = std::move(children);
  return Make(std::move(copy));
}

NodePtr WithType(const NodePtr& node, const ValueType& type) {
  if (node->type == type) return node;
  auto copy = std::make_shared<Node>(*node);
  copy->type = type;
  return copy;
}

NodePtr MakeConstant(const ValueType& type, Value value, Span span) {
  Node node{.type = type, .span = span, .constant = value};
  if (type.kind == Kind::kText && !value.null()) {
    auto text = std::make_shared<const std::string>(value.text());
    node.constant = Value::Text(*text);
    node.data = std::move(text);
  }
  return Make(std::move(node));
}

NodePtr MakeSupplied(size_t index, const ValueType& type, Span span) {
  return Make({.op = Op::kSupplied,
               .type = type,
               .span = span,
               .facts = {.cost = 1, .inline_safe = false, .reads_supplied = true},
               .index = index,
               .kernel = ReadSupplied});
}

NodePtr MakeLogic(Op op, Nodes children, Span span) {
  const ValueType type = ValueType::Of(Kind::kBool);
  if (op == Op::kAnd || op == Op::kOr) {
    if (children.empty()) return MakeConstant(type, Value::Bool(op == Op::kAnd), span);
    if (children.size() == 1) return children[0];
  }
  return Make({.op = op, .type = type, .children = std::move(children), .span = span});
}

bool Same(const Node& a, const Node& b) {
  if (!a.facts.pure || a.op != b.op || a.facts.nodes != b.facts.nodes || a.type != b.type) {
    return false;
  }
  if (a.op == Op::kConstant) return SameConstant(a, b) && a.name == b.name;
  return a.index == b.index && a.field == b.field && a.comparison == b.comparison &&
         a.name == b.name && a.kernel == b.kernel &&
         std::equal(a.children.begin(), a.children.end(), b.children.begin(), b.children.end(),
                    [](const NodePtr& x, const NodePtr& y) { return Same(*x, *y); });
}

bool DependsOnVectors(const Node& node) {
  const auto may_hold_one = [&](const Field& field) {
    const Type& type = field.type;
    return type.base == BaseType::kVector || type.base == BaseType::kUnion ||
           (type.base == BaseType::kObject && !IsStruct(node.type.model(), type));
  };
  if (IsSequence(node.kind()) || node.kind() == Kind::kUnion) return true;
  if (node.op == Op::kField && node.field->type.base == BaseType::kUnionTag) return true;
  if (node.kind() == Kind::kObject && node.op != Op::kInput &&
      std::ranges::any_of(node.type.object().fields, may_hold_one)) {
    return true;
  }
  return std::ranges::any_of(node.children, [&](const NodePtr& child) {
    // Only a field of a whole record can be told apart from the rest of it.
    if (child->op == Op::kInput) return node.op != Op::kField;
    return DependsOnVectors(*child);
  });
}

std::string PathOf(const Node& node) {
  if (&Uncut(node) != &node) return PathOf(Uncut(node));
  if (node.op != Op::kField && node.op != Op::kMember && node.op != Op::kElement) return "";
  const Node& base = *node.children[0];
  if (base.op == Op::kInput) return QuoteName(node.field->name);
  const std::string start = PathOf(base);
  if (start.empty()) return "";
  if (node.op != Op::kElement) {
    return Cat(start, ".", QuoteName(node.op == Op::kField ? node.field->name : node.name));
  }
  const Node& position = *node.children[1];
  if (position.op != Op::kConstant || position.constant.null()) return "";
  return Cat(start, "[", position.constant.integer(), "]");
}

}  // namespace dquob::expr
