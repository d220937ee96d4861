// Arrays that come from the fields of a record: `v.name`, and a vector with its shape.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/status.h"
#include "query/expr/array/blocks.h"
#include "query/expr/array/elementwise.h"
#include "query/expr/array/hooks.h"
#include "query/expr/array/nodes.h"
#include "query/expr/paths.h"
#include "schemas/access.h"
#include "schemas/shape_fields.h"
#include "schemas/timestamp.h"

namespace dquob::expr {
namespace {

// The node's `index` is the size of the field.
Value FieldOfStructs(const Call& call) {
  Array& result = Result(call) = ArrayOf(call[0]);
  if (result.Count() > 0) result.data += call.node->field->offset;
  result.element_size = call.node->index;
  return Value::At(&result);
}

// Writes what stands for `field` in a table that lacks it. False if nothing can.
bool StoreAbsent(const Field& field, uint8_t* out) {
  if (field.type.base == BaseType::kString) {
    static constexpr uint8_t kEmptyString[kOffsetBytes + 1] = {};
    const uint8_t* target = kEmptyString;
    std::memcpy(out, static_cast<const void*>(&target), sizeof(target));
    return true;
  }
  if (!IsScalar(field.type.base)) return false;
  Value value = DefaultOf(field);
  if (value.null() && IsReal(field.type.base)) value = Value::Real(std::nan(""));
  if (value.null() && field.type.timestamp) value = Value::Int(kNotATime);
  if (!value.null()) StoreElement(field.type.base, value, out);
  return !value.null();
}

// The node's `index` is the size of the field; 0 for a string or table.
Value FieldOfTables(const Call& call) {
  const Array& tables = ArrayOf(call[0]);
  const Field& field = *call.node->field;
  const bool by_pointer = call.node->index == 0;
  const size_t size = by_pointer ? sizeof(const uint8_t*) : call.node->index;
  Array& result = Result(call) = tables;
  uint8_t* out = AllocateArray(result, size, *call.frame);
  constexpr uint64_t kStepsPerTable = 4;
  if (out == nullptr || !call.frame->Spend(result.Count() * kStepsPerTable)) return {};
  result.holds_pointers = by_pointer;
  Cursor cursor(tables);
  for (size_t left = result.Count(); left > 0; --left, out += size) {
    const uint8_t* at = FieldAt(tables.Target(cursor.Next()), field.offset);
    if (at == nullptr) {
      if (!StoreAbsent(field, out)) return {};
      continue;
    }
    const uint8_t* target = by_pointer ? Follow(at) : nullptr;
    std::memcpy(out, by_pointer ? static_cast<const void*>(&target) : at, size);
  }
  return Value::At(&result);
}

const Field* ShapeFieldOf(const Node& node) {
  if (node.op != Op::kField || node.kind() != Kind::kVector) return nullptr;
  return FindShapeField(node.children[0]->type.object(), *node.field);
}

}  // namespace

Bound BindArrayField(const Context& context, const NodePtr& objects, const NodePtr& of_one) {
  const Span span = of_one->span;
  const ValueType& type = of_one->type;
  if (of_one->op != Op::kField || IsSequence(type.kind) || type.kind == Kind::kUnion ||
      type.stored.base == BaseType::kUnionTag) {
    return context.Error(span, "an array cannot hold ", type.Describe(), " for each element; ",
                         "choose an element first, as in [0]");
  }
  const ValueType result = ArrayType(type, objects->type.rank);
  const bool of_tables = HoldsReferences(objects->type);
  Node node = ArrayCall("field", result, of_tables ? FieldOfTables : FieldOfStructs,
                        {AsArray(objects)}, span, of_tables ? kScanFacts : kViewFacts);
  node.field = of_one->field;
  node.index = HoldsReferences(result) ? 0 : ElementSize(result);
  return Make(std::move(node));
}

NodePtr Shaped(const NodePtr& node) {
  if (!IsSequence(node->kind()) || node->type.rank != 1) return node;
  const NodePtr& vector = IsWholeVector(*node) ? node->children[0] : node;
  if (const Field* shape = ShapeFieldOf(*vector)) {
    if (ElementOf(*vector) == BaseType::kUnion || !vector->facts.pure) return node;
    const NodePtr lengths = MakeField(vector->children[0], *shape, vector->span);
    return MakeShaped(AsArray(node), AsArray(lengths));
  }
  // The union's member that is present, or the first that is not NULL, brings its own shape.
  const bool chooses = vector->op == Op::kCoalesce;
  if (!chooses && !IsElementwise(*vector) && vector->kernel != FieldOfStructs &&
      vector->kernel != FieldOfTables && !IsArrayCoalesce(*vector)) {
    return node;
  }
  Nodes children;
  for (const NodePtr& child : vector->children) children.push_back(Shaped(child));
  if (children == vector->children) return node;
  const ValueType type = ArrayType(node->type.element(), kUnknownRank);
  for (NodePtr& child : children) {
    if (chooses || IsArrayCoalesce(*vector)) child = WithType(AsArray(child), type);
  }
  return WithType(WithChildren(*vector, std::move(children)), type);
}

NodePtr WithHiddenShape(const NodePtr& node) {
  const Field* shape = ShapeFieldOf(*node);
  return shape != nullptr && IsHiddenShape(*shape) ? Shaped(node) : node;
}

}  // namespace dquob::expr
