#include "schemas/view.h"

namespace dquob {
namespace {

// The value that is stored, or pointed to, at `at`.
View Stored(const SchemaModel& model, const Type& type, const uint8_t* at) {
  const bool is_inline = IsScalar(type.base) || IsStruct(model, type);
  return {type, is_inline ? at : Follow(at)};
}

View Member(const Enum& type, uint8_t tag, const uint8_t* offset) {
  const Type* member = UnionMember(type, tag);
  return member == nullptr ? View{} : View{*member, Follow(offset)};
}

View Absent(const Field& field) {
  if (!IsScalar(field.type.base) || field.optional) return NullView(field);
  if (IsReal(field.type.base)) {
    return {field.type, reinterpret_cast<const uint8_t*>(&field.default_real), nullptr, true};
  }
  return {field.type, reinterpret_cast<const uint8_t*>(&field.default_integer)};
}

}  // namespace

View RootView(const SchemaModel& model, Bytes record) {
  return {{.base = BaseType::kObject, .index = model.root}, Follow(record.data())};
}

View FieldView(const SchemaModel& model, const View& object, const Field& field) {
  const Type& type = field.type;
  if (model.objects[object.type.index].is_struct) return {type, object.at + field.offset};
  const uint8_t* at = FieldAt(object.at, field.offset);
  if (at == nullptr) return Absent(field);
  if (type.base == BaseType::kUnion) {
    const uint8_t* tag = FieldAt(object.at, TagSlot(field));
    return Member(model.enums[type.index], tag == nullptr ? 0 : *tag, at);
  }
  if (type.element == BaseType::kUnion) {
    return {type, Follow(at), VectorData(Follow(FieldAt(object.at, TagSlot(field))))};
  }
  if (field.nested_root >= 0) return {NullView(field).type, Follow(VectorData(Follow(at)))};
  return Stored(model, type, at);
}

View NullView(const Field& field) {
  if (field.nested_root < 0) return {field.type};
  return {{.base = BaseType::kObject, .index = field.nested_root}};
}

View ElementView(const SchemaModel& model, const View& series, size_t i) {
  const Type element = series.type.ElementType();
  const uint8_t* at = series.data() + i * InlineSize(model, element);
  return element.base == BaseType::kUnion ? Member(model.enums[element.index], series.tags[i], at)
                                          : Stored(model, element, at);
}

}  // namespace dquob
