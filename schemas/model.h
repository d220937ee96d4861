// The plain description of a FlatBuffers type that all run-time code works from.
#ifndef DQUOB_SCHEMAS_MODEL_H_
#define DQUOB_SCHEMAS_MODEL_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "dquob/schema.h"

namespace dquob {

// Numbered as FlatBuffers' reflection numbers them.
enum class BaseType : uint8_t {
  kNone,
  kUnionTag,
  kBool,
  kInt8,
  kUint8,
  kInt16,
  kUint16,
  kInt32,
  kUint32,
  kInt64,
  kUint64,
  kFloat,
  kDouble,
  kString,
  kVector,
  kObject,  // A table or a struct.
  kUnion,
  kArray,  // Of fixed length, inside a struct.
};

constexpr bool IsScalar(BaseType t) { return t >= BaseType::kUnionTag && t <= BaseType::kDouble; }
constexpr bool IsInteger(BaseType t) { return t >= BaseType::kInt8 && t <= BaseType::kUint64; }
constexpr bool IsReal(BaseType t) { return t == BaseType::kFloat || t == BaseType::kDouble; }

constexpr size_t ScalarSize(BaseType t) {
  if (t <= BaseType::kUint8) return 1;
  if (t <= BaseType::kUint16) return 2;
  return t <= BaseType::kUint32 || t == BaseType::kFloat ? 4 : 8;
}

struct Type {
  BaseType base = BaseType::kNone;
  BaseType element = BaseType::kNone;  // Of a vector or array.
  // Into `objects` for kObject; into `enums` for a union, its tag, or an integer that is an enum.
  // For a vector or array it describes the element. Otherwise -1.
  int32_t index = -1;
  uint16_t fixed_length = 0;  // Of an array.
  bool timestamp = false;     // The int64, or each int64 element, is nanoseconds since 1970.

  Type ElementType() const { return {.base = element, .index = index, .timestamp = timestamp}; }
  bool operator==(const Type&) const = default;
};

struct Field {
  std::string name;
  Type type;
  // In a table, the position of its vtable entry (4 + 2 * id); in a struct, of its bytes.
  uint16_t offset = 0;
  int64_t default_integer = 0;  // A uint64 is held as its bits.
  double default_real = 0;      // Already narrowed for a float.
  bool optional = false;        // A scalar that is NULL when absent.
  bool required = false;
  bool deprecated = false;
  bool key = false;
  int32_t nested_root = -1;  // Into `objects`, for a [ubyte] marked `nested_flatbuffer`.
  std::string hash;          // The `hash` attribute, such as "fnv1_32".
};

// A table or struct.
struct Object {
  std::string name;  // With its namespace.
  bool is_struct = false;
  // In id order. A union, or a vector of unions, directly follows its `_type` field.
  std::vector<Field> fields;
  uint32_t size = 0;  // Of a struct.
  uint32_t alignment = 1;
};

struct EnumValue {
  std::string name;
  int64_t value = 0;  // For bit flags, the mask. A uint64 is held as its bits.
  Type member;        // Of a union: a table, struct or string; kNone for NONE.
};

// An enum or union.
struct Enum {
  std::string name;  // With its namespace.
  BaseType underlying = BaseType::kUint8;
  bool is_union = false;
  bool bit_flags = false;
  std::vector<EnumValue> values;
};

struct SchemaModel {
  std::vector<Object> objects;
  std::vector<Enum> enums;
  int32_t root = 0;  // Into `objects`; a table.
  std::string file_identifier;

  const Object& root_table() const { return objects[root]; }
};

// Appends `field` to a table, in the next free slot.
inline void AppendField(Object& table, Field field) {
  field.offset = static_cast<uint16_t>(4 + 2 * table.fields.size());
  table.fields.push_back(std::move(field));
}

// Validates `model`. Names may be any text. Types that the root does not reach may be left out and
// the others renumbered, so take indexes from ModelOf(result). The order of fields is kept.
absl::StatusOr<Schema> MakeSchema(SchemaModel model);

const SchemaModel& ModelOf(const Schema& schema);

// The alignment that the first byte of a record needs; at least 4.
size_t AlignmentOf(const Schema& schema);

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_MODEL_H_
