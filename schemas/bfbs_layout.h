// The vtable slots of `reflection.fbs`, which never change once assigned.
//
// Its generated code is of no use here: it differs between FlatBuffers versions, and a stranger's
// schema can make its verifier take quadratic time.
#ifndef DQUOB_SCHEMAS_BFBS_LAYOUT_H_
#define DQUOB_SCHEMAS_BFBS_LAYOUT_H_

#include <cstdint>
#include <string_view>

namespace dquob::bfbs {

inline constexpr std::string_view kIdentifier = "BFBS";

// Our own attribute: the position of a nested root among the objects. The name that
// `nested_flatbuffer` gives is relative to a namespace, and so can be hidden by another type.
inline constexpr std::string_view kNestedIndexAttribute = "dquob_nested_index";
// Our own attribute for Field::no_default.
inline constexpr std::string_view kNoDefaultAttribute = "dquob_no_default";
// Those for Type::days: on a timestamp, and on any other int64.
inline constexpr std::string_view kDateAttribute = "date";
inline constexpr std::string_view kDaysAttribute = "dquob_days";
// For Type::duration.
inline constexpr std::string_view kDurationAttribute = "dquob_duration";

enum TypeSlot : uint16_t {
  kTypeBase = 4,
  kTypeElement = 6,
  kTypeIndex = 8,
  kTypeFixedLength = 10,
  kTypeBaseSize = 12,
  kTypeElementSize = 14,
};

enum AttributeSlot : uint16_t { kAttributeKey = 4, kAttributeValue = 6 };

enum ValueSlot : uint16_t { kValueName = 4, kValueNumber = 6, kValueMember = 10 };

enum EnumSlot : uint16_t {
  kEnumName = 4,
  kEnumValues = 6,
  kEnumIsUnion = 8,
  kEnumUnderlying = 10,
  kEnumAttributes = 12,
};

enum FieldSlot : uint16_t {
  kFieldName = 4,
  kFieldType = 6,
  kFieldId = 8,
  kFieldOffset = 10,
  kFieldDefaultInteger = 12,
  kFieldDefaultReal = 14,
  kFieldDeprecated = 16,
  kFieldRequired = 18,
  kFieldKey = 20,
  kFieldAttributes = 22,
  kFieldOptional = 26,
  kFieldPadding = 28,
  kFieldOffset64 = 30,
};

enum ObjectSlot : uint16_t {
  kObjectName = 4,
  kObjectFields = 6,
  kObjectIsStruct = 8,
  kObjectAlignment = 10,
  kObjectSize = 12,
};

enum SchemaSlot : uint16_t {
  kSchemaObjects = 4,
  kSchemaEnums = 6,
  kSchemaIdentifier = 8,
  kSchemaExtension = 10,
  kSchemaRoot = 12,
};

}  // namespace dquob::bfbs

#endif  // DQUOB_SCHEMAS_BFBS_LAYOUT_H_
