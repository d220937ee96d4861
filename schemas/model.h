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

// These take a uint64 as its bits.
constexpr bool IntegerLess(BaseType t, int64_t a, int64_t b) {
  return t == BaseType::kUint64 ? static_cast<uint64_t>(a) < static_cast<uint64_t>(b) : a < b;
}

constexpr bool IntegerFits(BaseType t, int64_t value) {
  if (t == BaseType::kBool) return value == 0 || value == 1;
  const size_t bits = 8 * ScalarSize(t);
  if (bits == 64) return true;
  const bool is_signed = t == BaseType::kInt8 || t == BaseType::kInt16 || t == BaseType::kInt32;
  const int64_t least = is_signed ? -(int64_t{1} << (bits - 1)) : 0;
  return value >= least && value < least + (int64_t{1} << bits);
}

struct Type {
  BaseType base = BaseType::kNone;
  BaseType element = BaseType::kNone;  // Of a vector or array.
  // Into `objects` for kObject; into `enums` for a union, its tag, or an integer that is an enum.
  // For a vector or array it describes the element. Otherwise -1.
  int32_t index = -1;
  uint16_t fixed_length = 0;  // Of an array.
  bool timestamp = false;     // The int64, or each int64 element, is nanoseconds since 1970.
  // Queries count in days with it: a timestamp is a date, and any other int64 is a number of days.
  bool days = false;
  // The int64 is a query's duration, in nanoseconds. It reads as a plain integer, but is never
  // taken for days or for a moment.
  bool duration = false;

  Type ElementType() const {
    return {.base = element,
            .index = index,
            .timestamp = timestamp,
            .days = days,
            .duration = duration};
  }
  // Unlike the other two marks, this changes what the bytes mean.
  bool counts_days() const { return days && !timestamp; }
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
  // A scalar that is not optional, and whose type dquob inferred or generated. Nobody declared its
  // default, so writers store every value of it, 0 included. It is no part of the fingerprint.
  bool no_default = false;
  bool required = false;
  bool deprecated = false;  // Not verified, so it must never be read.
  bool key = false;
  int32_t nested_root = -1;  // Into `objects`, for a [ubyte] marked `nested_flatbuffer`.
  std::string hash;          // The `hash` attribute, such as "fnv1_32".
};

// Whether a writer may leave out a scalar that equals its default.
inline bool MayOmitDefault(const Field& field) { return !field.optional && !field.no_default; }

// Where a union, or a vector of unions, has its `_type` field.
inline uint16_t TagSlot(const Field& field) { return static_cast<uint16_t>(field.offset - 2); }

// A table or struct.
struct Object {
  std::string name;  // With its namespace.
  bool is_struct = false;
  // In id order. A union, or a vector of unions, directly follows its `_type` field.
  std::vector<Field> fields;
  uint32_t size = 0;  // Of a struct.
  uint32_t alignment = 1;
  std::vector<uint32_t> by_name;  // For SpeltAlike. MakeSchema fills it in.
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
  std::vector<uint32_t> by_name;  // As for an Object.
};

struct SchemaModel {
  std::vector<Object> objects;
  std::vector<Enum> enums;
  int32_t root = 0;  // Into `objects`; a table.
  std::string file_identifier;

  const Object& root_table() const { return objects[root]; }
};

inline bool IsStruct(const SchemaModel& model, const Type& type) {
  return type.base == BaseType::kObject && model.objects[type.index].is_struct;
}

// The room that a value takes in a table, struct or vector. For all but scalars, structs and
// arrays, that is an offset.
size_t InlineSize(const SchemaModel& model, const Type& type);
size_t InlineAlignment(const SchemaModel& model, const Type& type);

// The first of an enum's or union's values that equals `value`, or null. For validated models.
const EnumValue* FindEnumValue(const Enum& type, int64_t value);

// What a union holds under `tag`. Null for NONE and for a member that the schema does not know:
// such a value is not verified, and must be read as NULL.
const Type* UnionMember(const Enum& type, uint8_t tag);

// `type` as a `.fbs` file spells it.
std::string TypeName(const SchemaModel& model, const Type& type);

// Appends `field` to a table, in the next free slot.
inline void AppendField(Object& table, Field field) {
  field.offset = static_cast<uint16_t>(4 + 2 * table.fields.size());
  table.fields.push_back(std::move(field));
}

// Validates `model`. Names may be any text. Types that the root does not reach may be left out and
// the others renumbered, so take indexes from ModelOf(result). The order of fields is kept;
// an enum's values are sorted. Of types that share a name, all but the first reached get a suffix.
absl::StatusOr<Schema> MakeSchema(SchemaModel model);

const SchemaModel& ModelOf(const Schema& schema);

// The alignment that the first byte of a record needs; at least 4.
size_t AlignmentOf(const Schema& schema);

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_MODEL_H_
