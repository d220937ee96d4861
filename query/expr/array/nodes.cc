#include "query/expr/array/nodes.h"

#include <memory>
#include <string>
#include <utility>

#include "query/expr/array/hooks.h"
#include "query/expr/paths.h"

namespace dquob::expr {
namespace {

// The node's `index` is the size of an element.
Value DescribeVector(const Call& call) {
  Result(call) = Array::Flat(call[0].address(), call[0].length(), call.node->index);
  return Value::At(&Result(call));
}

}  // namespace

ValueType ArrayType(const ValueType& element, uint32_t rank) {
  const Type& held = element.stored;
  return {.kind = Kind::kArray,
          .stored = {.base = BaseType::kVector,
                     .element = held.base,
                     .index = held.index,
                     .timestamp = held.timestamp,
                     .days = held.days},
          .schema = element.schema,
          .rank = rank};
}

ValueType ScalarType(BaseType type) { return ValueType::Stored({}, {.base = type}); }

bool HoldsReferences(const ValueType& sequence) {
  const BaseType element = sequence.stored.element;
  return element == BaseType::kString ||
         (element == BaseType::kObject && !sequence.object().is_struct);
}

Node ArrayCall(std::string name, const ValueType& type, Kernel kernel, Nodes children, Span span,
               Facts facts) {
  return {.op = Op::kCall,
          .type = type,
          .children = std::move(children),
          .span = span,
          .facts = facts,
          .name = std::move(name),
          .kernel = kernel,
          .make_state = [] { return std::make_shared<Array>(); }};
}

NodePtr AsArray(const NodePtr& sequence) {
  if (sequence->kind() == Kind::kArray) return sequence;
  Node array = ArrayCall("array", ArrayType(sequence->type.element(), 1), DescribeVector,
                         {sequence}, sequence->span, {.cost = 1});
  array.index = ElementSize(sequence->type);
  return Make(std::move(array));
}

Bound ExpectArray(const Context& context, const NodePtr& node, std::string_view who) {
  DQUOB_ASSIGN_OR_RETURN(const NodePtr value, Settle(context, AsSubarray(node)));
  if (!IsSequence(value->kind())) {
    return context.Error(value->span, who, " needs a vector or an array, but this is ",
                         value->type.Describe());
  }
  if (ElementOf(*value) == BaseType::kUnion) {
    return context.Error(value->span, who,
                         " does not apply to a vector of unions; use v[i] or len(v)");
  }
  return AsArray(value);
}

Bound ExpectScalars(const Context& context, const NodePtr& node, std::string_view who) {
  DQUOB_ASSIGN_OR_RETURN(NodePtr array, ExpectArray(context, node, who));
  if (IsScalar(ElementOf(*array))) return array;
  return context.Error(array->span, who, " needs an array of numbers, but each element here is ",
                       array->type.element().Describe());
}

Bound ExpectNumbers(const Context& context, const NodePtr& node, std::string_view who) {
  DQUOB_ASSIGN_OR_RETURN(NodePtr array, ExpectScalars(context, node, who));
  if (!HoldsTimes(*array)) return array;
  return context.Error(array->span, who, " needs numbers, but these are timestamps; subtract one ",
                       "first, as in v - v[0]");
}

bool IsWholeVector(const Node& array) { return array.kernel == DescribeVector; }

}  // namespace dquob::expr
