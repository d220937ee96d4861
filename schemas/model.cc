#include "schemas/model.h"

#include <algorithm>
#include <array>

#include "base/status.h"

namespace dquob {

size_t InlineSize(const SchemaModel& model, const Type& type) {
  if (IsScalar(type.base)) return ScalarSize(type.base);
  if (type.base == BaseType::kArray) {
    return type.fixed_length * InlineSize(model, type.ElementType());
  }
  return IsStruct(model, type) ? model.objects[type.index].size : sizeof(uint32_t);
}

size_t InlineAlignment(const SchemaModel& model, const Type& type) {
  if (IsScalar(type.base)) return ScalarSize(type.base);
  if (type.base == BaseType::kArray) return InlineAlignment(model, type.ElementType());
  return IsStruct(model, type) ? model.objects[type.index].alignment : sizeof(uint32_t);
}

const EnumValue* FindEnumValue(const Enum& type, int64_t value) {
  const auto found = std::partition_point(
      type.values.begin(), type.values.end(),
      [&](const EnumValue& known) { return IntegerLess(type.underlying, known.value, value); });
  return found != type.values.end() && found->value == value ? &*found : nullptr;
}

const Type* UnionMember(const Enum& type, uint8_t tag) {
  const EnumValue* value = FindEnumValue(type, tag);
  return value == nullptr || value->member.base == BaseType::kNone ? nullptr : &value->member;
}

std::string TypeName(const SchemaModel& model, const Type& type) {
  static constexpr std::array kNames = {"none",  "ubyte",  "bool",   "byte",  "ubyte",
                                        "short", "ushort", "int",    "uint",  "long",
                                        "ulong", "float",  "double", "string"};
  switch (type.base) {
    case BaseType::kVector:
      return Cat("[", TypeName(model, type.ElementType()), "]");
    case BaseType::kArray:
      return Cat("[", TypeName(model, type.ElementType()), ":", type.fixed_length, "]");
    case BaseType::kObject:
      return model.objects[type.index].name;
    default:
      return type.index >= 0 ? model.enums[type.index].name
                             : kNames.at(static_cast<size_t>(type.base));
  }
}

}  // namespace dquob
