#include "schemas/copy.h"

#include <cstring>
#include <span>

#include "base/limits.h"
#include "schemas/access.h"

namespace dquob {

Ref Copier::Table(const SchemaModel& model, const Object& type, const uint8_t* table) {
  const Builder::Table copy = builder_.StartTable();
  const auto vtable_size = Load<uint16_t>(table - Load<int32_t>(table));
  for (const Field& field : type.fields) {
    if (field.offset >= vtable_size) break;
    AddField(model, field, table);
  }
  return builder_.EndTable(copy);
}

Ref Copier::Value(const SchemaModel& model, const Type& type, const uint8_t* value) {
  if (value == nullptr) return {};
  if (type.base == BaseType::kString) return builder_.String(StringAt(value));
  if (type.base == BaseType::kVector) {
    return Elements(model, type.ElementType(), VectorData(value), VectorLength(value));
  }
  if (type.base == BaseType::kArray) {
    return Elements(model, type.ElementType(), value, type.fixed_length);
  }
  const Object& object = model.objects[type.index];
  return object.is_struct ? builder_.Struct(value, object.size, object.alignment)
                          : Table(model, object, value);
}

Ref Copier::Elements(const SchemaModel& model, const Type& element, const uint8_t* first,
                     size_t count) {
  const size_t size = InlineSize(model, element);
  if (IsScalar(element.base) || IsStruct(model, element)) {
    return builder_.Vector(first, count, size, InlineAlignment(model, element));
  }
  const size_t start = refs_.size();
  for (size_t i = 0; i < count; ++i)
    refs_.push_back(Value(model, element, Follow(first + i * size)));
  return PopVector(start);
}

Ref Copier::UnionVector(const SchemaModel& model, const Enum& type, const uint8_t* tags,
                        const uint8_t* values) {
  if (values == nullptr) return {};
  const size_t start = refs_.size();
  for (size_t i = 0; i < VectorLength(values); ++i) {
    const uint8_t* offset = VectorData(values) + i * sizeof(uint32_t);
    refs_.push_back(Union(model, type, VectorData(tags)[i], offset));
  }
  return PopVector(start);
}

Ref Copier::NestedBuffer(const uint8_t* vector) {
  if (vector == nullptr) return {};
  return builder_.Vector(VectorData(vector), VectorLength(vector), 1, kMaxAlignment);
}

void Copier::AddField(const SchemaModel& model, const Field& field, const uint8_t* table) {
  const uint16_t slot = field.offset;
  const uint8_t* at = field.deprecated ? nullptr : FieldAt(table, slot);
  if (at == nullptr) return;
  const Type& type = field.type;
  if (IsScalar(type.base)) {
    const size_t size = ScalarSize(type.base);
    uint64_t bits = 0;
    std::memcpy(&bits, at, size);
    builder_.AddBits(slot, bits, size);
  } else if (IsStruct(model, type)) {
    const Object& object = model.objects[type.index];
    builder_.AddStruct(slot, at, object.size, object.alignment);
  } else if (type.base == BaseType::kUnion) {
    const uint8_t* tag = FieldAt(table, TagSlot(field));
    Ref member = Union(model, model.enums[type.index], tag == nullptr ? 0 : *tag, at);
    // A required union must point somewhere, even if at nothing that can be read.
    if (!member && field.required) member = builder_.EndTable(builder_.StartTable());
    builder_.AddRef(slot, member);
  } else if (type.element == BaseType::kUnion) {
    const uint8_t* tags = Follow(FieldAt(table, TagSlot(field)));
    builder_.AddRef(slot, UnionVector(model, model.enums[type.index], tags, Follow(at)));
  } else if (field.nested_root >= 0) {
    builder_.AddRef(slot, NestedBuffer(Follow(at)));
  } else {
    builder_.AddRef(slot, Value(model, type, Follow(at)));
  }
}

Ref Copier::Union(const SchemaModel& model, const Enum& type, uint8_t tag, const uint8_t* offset) {
  const Type* member = UnionMember(type, tag);
  return member == nullptr ? Ref{} : Value(model, *member, Follow(offset));
}

Ref Copier::PopVector(size_t first) {
  const Ref vector = builder_.RefVector(std::span(refs_).subspan(first));
  refs_.resize(first);
  return vector;
}

}  // namespace dquob
