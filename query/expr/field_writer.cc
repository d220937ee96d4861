#include "query/expr/field_writer.h"

namespace dquob::expr {

void FieldWriter::Write(const ValueType& type, const Field& field, const Value& value) {
  switch (type.kind) {
    case Kind::kFloat:
    case Kind::kDouble:
      builder_.AddReal(field, value.real());
      break;
    case Kind::kText:
      builder_.AddRef(field.offset, builder_.String(value.text()));
      break;
    case Kind::kObject:
      WriteObject(type, field, value.address());
      break;
    case Kind::kUnion:
      WriteUnion(type, field, value);
      break;
    case Kind::kVector:
      builder_.AddRef(field.offset, CopyVector(type, field, value));
      break;
    case Kind::kArray:
      builder_.AddRef(field.offset, arrays_.Write(type, value));
      break;
    default:
      builder_.AddInteger(field, value.integer());
  }
}

void FieldWriter::WriteObject(const ValueType& type, const Field& field, const uint8_t* address) {
  const Object& object = type.object();
  if (object.is_struct) {
    builder_.AddStruct(field.offset, address, object.size, object.alignment);
  } else {
    builder_.AddRef(field.offset, copier_.Table(type.model(), object, address));
  }
}

void FieldWriter::WriteUnion(const ValueType& type, const Field& field, const Value& value) {
  const Type& member = *UnionMember(type.model().enums[type.stored.index], value.tag());
  builder_.Add(TagSlot(field), value.tag());
  builder_.AddRef(field.offset, copier_.Value(type.model(), member, value.address()));
}

Ref FieldWriter::CopyVector(const ValueType& type, const Field& field, const Value& vector) {
  // A vector's length comes just before its first element.
  const auto start = [](const uint8_t* first) { return first - sizeof(uint32_t); };
  if (type.nested_root >= 0) return copier_.NestedBuffer(start(vector.address()));
  if (type.stored.element != BaseType::kUnion) {
    return copier_.Elements(type.model(), type.stored.ElementType(), vector.address(),
                            vector.length());
  }
  const Type tags{
      .base = BaseType::kVector, .element = BaseType::kUnionTag, .index = type.stored.index};
  builder_.AddRef(TagSlot(field), copier_.Value(type.model(), tags, start(vector.tags())));
  return copier_.UnionVector(type.model(), type.model().enums[type.stored.index],
                             start(vector.tags()), start(vector.address()));
}

}  // namespace dquob::expr
