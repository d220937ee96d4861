#include "query/expr/paths.h"

#include <cstdint>
#include <memory>
#include <utility>

#include "query/expr/kernel.h"
#include "schemas/access.h"
#include "schemas/untyped.h"

namespace dquob::expr {
namespace {

const Envelope* EnvelopeOf(const Call& call) {
  return call.frame->row().inputs[call.node->index].envelope;
}

Value ReadEnvelope(const Call& call) {
  const Envelope* envelope = EnvelopeOf(call);
  if (envelope == nullptr) return {};
  switch (call.node->op) {
    case Op::kTime:
      return Value::Int(envelope->time_ns);
    case Op::kStep:
      return Value::Int(envelope->step);
    case Op::kSequence:
      return Value::Uint(envelope->sequence);
    default:
      return Value::Text(envelope->producer.name());
  }
}

Value ReadTableScalar(const Call& call) {
  const Field& field = *call.node->field;
  const uint8_t* at = FieldAt(call[0].address(), field.offset);
  return at != nullptr ? LoadScalar(field.type.base, at) : DefaultOf(field);
}

Value ReadTableString(const Call& call) {
  const uint8_t* at = FieldAt(call[0].address(), call.node->field->offset);
  return at != nullptr ? Value::Text(StringAt(Follow(at))) : Value();
}

Value ReadTableStruct(const Call& call) {
  const uint8_t* at = FieldAt(call[0].address(), call.node->field->offset);
  return at != nullptr ? Value::At(at) : Value();
}

Value ReadTableTable(const Call& call) {
  const uint8_t* at = FieldAt(call[0].address(), call.node->field->offset);
  return at != nullptr ? Value::At(Follow(at)) : Value();
}

Value ReadTableVector(const Call& call) {
  const Field& field = *call.node->field;
  const uint8_t* at = FieldAt(call[0].address(), field.offset);
  if (at == nullptr) return {};
  const uint8_t* tags = nullptr;
  if (field.type.element == BaseType::kUnion) {
    tags = FieldAt(call[0].address(), TagSlot(field));
    if (tags == nullptr) return {};
    tags = VectorData(Follow(tags));
  }
  return Value::Vector(VectorData(Follow(at)), VectorLength(Follow(at)), tags);
}

// The offset of a member that the schema does not know has not been verified.
Value UnionAt(const ValueType& type, int32_t union_index, uint8_t tag, const uint8_t* offset) {
  if (UnionMember(type.model().enums[union_index], tag) == nullptr) return {};
  return Value::Union(tag, Follow(offset));
}

Value ReadTableUnion(const Call& call) {
  const Field& field = *call.node->field;
  const uint8_t* tag = FieldAt(call[0].address(), TagSlot(field));
  const uint8_t* at = FieldAt(call[0].address(), field.offset);
  if (tag == nullptr || at == nullptr) return {};
  return UnionAt(call.node->children[0]->type, field.type.index, *tag, at);
}

Value ReadStructField(const Call& call) {
  const Field& field = *call.node->field;
  const uint8_t* at = call[0].address() + field.offset;
  if (field.type.base == BaseType::kObject) return Value::At(at);
  if (field.type.base == BaseType::kArray) return Value::Vector(at, field.type.fixed_length);
  return LoadScalar(field.type.base, at);
}

Value ReadTimeOfElement(const Call& call) { return TimeOrNull(ReadStructField(call)); }

// Whether `object` is a struct that is, or lies within, an element of a vector.
bool IsWithinElement(const Node& object) {
  if (!object.type.object().is_struct) return false;
  return object.op == Op::kField ? IsWithinElement(*object.children[0]) : object.op == Op::kElement;
}

Kernel FieldReader(const Node& holder, const Field& field) {
  const ValueType& object = holder.type;
  if (field.type.timestamp && IsScalar(field.type.base) && IsWithinElement(holder))
    return ReadTimeOfElement;
  if (object.object().is_struct) return ReadStructField;
  switch (field.type.base) {
    case BaseType::kString:
      return ReadTableString;
    case BaseType::kVector:
      return ReadTableVector;
    case BaseType::kUnion:
      return ReadTableUnion;
    case BaseType::kObject:
      return object.model().objects[field.type.index].is_struct ? ReadTableStruct : ReadTableTable;
    default:
      return ReadTableScalar;
  }
}

Value ReadObjectMember(const Call& call) {
  return call[0].tag() == call.node->index ? Value::At(call[0].address()) : Value();
}

Value ReadStringMember(const Call& call) {
  return call[0].tag() == call.node->index ? Value::Text(StringAt(call[0].address())) : Value();
}

struct ElementLayout {
  BaseType type;
  bool is_struct;
  size_t size;
};

Value ReadElement(const Call& call) {
  const Value& vector = call[0];
  const int64_t position = call[1].integer() + (call[1].integer() < 0 ? vector.length() : 0);
  if (position < 0 || position >= vector.length()) return {};
  const auto& layout = call.data<ElementLayout>();
  const uint8_t* at = vector.address() + static_cast<size_t>(position) * layout.size;
  switch (layout.type) {
    case BaseType::kString:
      return Value::Text(StringAt(Follow(at)));
    case BaseType::kObject:
      return Value::At(layout.is_struct ? at : Follow(at));
    case BaseType::kUnion: {
      const ValueType& type = call.node->children[0]->type;
      return UnionAt(type, type.stored.index, vector.tags()[position], at);
    }
    default:
      return LoadScalar(layout.type, at);
  }
}

// A column that has no type is NULL, whatever a record holds there. It keeps its stored type, so
// that it has none in the query's result either.
NodePtr AsNull(const NodePtr& column) {
  ValueType type = column->type;
  type.kind = Kind::kNull;
  return Make({.op = Op::kCall,
               .type = type,
               .children = {column},
               .span = column->span,
               .nullable = true,
               .name = "untyped",
               .kernel = [](const Call& /*call*/) { return Value(); }});
}

Value ReadTimeElement(const Call& call) { return TimeOrNull(ReadElement(call)); }

bool HoldsStructs(const ValueType& vector) {
  return vector.stored.element == BaseType::kObject && vector.object().is_struct;
}

}  // namespace

Value DefaultOf(const Field& field) {
  if (field.optional) return {};
  if (field.type.base == BaseType::kBool) return Value::Bool(field.default_integer != 0);
  return IsReal(field.type.base) ? Value::Real(field.default_real)
                                 : Value::Int(field.default_integer);
}

Value LoadScalar(BaseType type, const uint8_t* at) {
  switch (type) {
    case BaseType::kBool:
      return Value::Bool(*at != 0);
    case BaseType::kInt8:
      return Value::Int(Load<int8_t>(at));
    case BaseType::kInt16:
      return Value::Int(Load<int16_t>(at));
    case BaseType::kUint16:
      return Value::Int(Load<uint16_t>(at));
    case BaseType::kInt32:
      return Value::Int(Load<int32_t>(at));
    case BaseType::kUint32:
      return Value::Int(Load<uint32_t>(at));
    case BaseType::kFloat:
      return Value::Real(Load<float>(at));
    case BaseType::kInt64:
    case BaseType::kUint64:
    case BaseType::kDouble:
      return Value::Uint(Load<uint64_t>(at));
    default:
      return Value::Int(*at);
  }
}

size_t ElementSize(const ValueType& vector) {
  if (IsScalar(vector.stored.element)) return ScalarSize(vector.stored.element);
  return HoldsStructs(vector) ? vector.object().size : sizeof(uint32_t);
}

NodePtr MakeInput(size_t input, const Schema& schema, bool optional, Span span) {
  const Type root{.base = BaseType::kObject, .index = ModelOf(schema).root};
  return Make({.op = Op::kInput,
               .type = ValueType::Stored(schema, root),
               .span = span,
               .facts = {.inputs = uint64_t{1} << input},
               .nullable = optional,
               .index = input});
}

NodePtr MakeEnvelope(Op op, size_t input, bool optional, Span span) {
  Kind kind = Kind::kInt;
  if (op == Op::kTime) kind = Kind::kTimestamp;
  if (op == Op::kSource) kind = Kind::kText;
  return Make({.op = op,
               .type = ValueType::Of(kind),
               .span = span,
               .facts = {.inputs = uint64_t{1} << input, .cost = 2, .reads_time = op == Op::kTime},
               .nullable = optional,
               .index = input,
               .kernel = ReadEnvelope});
}

NodePtr MakeField(NodePtr object, const Field& field, Span span) {
  Node node{.op = Op::kField,
            .type = ValueType::Stored(object->type.schema, field.type),
            .span = span,
            .facts = {.cost = 1},
            .field = &field,
            .kernel = FieldReader(*object, field)};
  node.type.nested_root = field.nested_root;
  const bool always_there =
      object->type.object().is_struct || (IsScalar(field.type.base) && !field.optional);
  node.nullable = object->nullable || !always_there;
  const bool untyped = IsUntyped(object->type.model(), field.type);
  node.children = {std::move(object)};
  return untyped ? AsNull(Make(std::move(node))) : Make(std::move(node));
}

NodePtr MakeMember(NodePtr value, const EnumValue& member, Span span) {
  const ValueType type = ValueType::Stored(value->type.schema, member.member);
  return Make({.op = Op::kMember,
               .type = type,
               .children = {std::move(value)},
               .span = span,
               .facts = {.cost = 1},
               .index = static_cast<size_t>(member.value),
               .name = member.name,
               .kernel = type.kind == Kind::kText ? ReadStringMember : ReadObjectMember});
}

NodePtr MakeElement(NodePtr vector, NodePtr position, Span span) {
  const ValueType type = vector->type;
  const ElementLayout layout{type.stored.element, HoldsStructs(type), ElementSize(type)};
  return Make({.op = Op::kElement,
               .type = type.element(),
               .children = {std::move(vector), std::move(position)},
               .span = span,
               .facts = {.cost = 2},
               .kernel = type.stored.timestamp ? ReadTimeElement : ReadElement,
               .data = std::make_shared<const ElementLayout>(layout)});
}

NodePtr MakeLength(NodePtr vector, Span span) {
  const Kernel length = [](const Call& call) { return Value::Int(call[0].length()); };
  return MakeCall("len", Kind::kInt, length, {std::move(vector)}, span);
}

}  // namespace dquob::expr
