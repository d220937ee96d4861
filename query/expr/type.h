// The types of expressions.
#ifndef DQUOB_QUERY_EXPR_TYPE_H_
#define DQUOB_QUERY_EXPR_TYPE_H_

#include <cstdint>
#include <string>

#include "dquob/schema.h"
#include "schemas/model.h"

namespace dquob::expr {

// How a Value is to be read.
enum class Kind : uint8_t {
  kNull,  // The literal, before its context gives it a type.
  kBool,
  kInt,   // Every integer or enum but a `ulong`.
  kUint,  // A `ulong`.
  kFloat,
  kDouble,
  kTimestamp,
  kDuration,
  kText,
  kObject,  // A table or struct.
  kUnion,
  kVector,  // A vector or fixed array, where it lies in a record.
  kArray,   // A computed array; see array/hooks.h.
  kOpen,    // Waits for its context, and never leaves the binder; see coercion.h.
};

constexpr bool IsIntegral(Kind k) { return k == Kind::kInt || k == Kind::kUint; }
constexpr bool IsFloating(Kind k) { return k == Kind::kFloat || k == Kind::kDouble; }
constexpr bool IsNumber(Kind k) { return IsIntegral(k) || IsFloating(k); }
constexpr bool IsTemporal(Kind k) { return k == Kind::kTimestamp || k == Kind::kDuration; }
constexpr bool IsSequence(Kind k) { return k == Kind::kVector || k == Kind::kArray; }
// Whether values of the kind can be compared, and so be keys.
constexpr bool IsComparable(Kind k) { return k <= Kind::kText; }

struct ValueType {
  // A computed value of `kind`, which is comparable.
  static ValueType Of(Kind kind);
  // A timestamp whose arithmetic counts days. It is a midnight, unless its producer promised dates
  // and then built a record with a time; such a time is kept.
  static ValueType Date();
  // The integer that one date minus another gives. Beside a duration it is that many days.
  static ValueType Days();
  // A field or element of `schema`.
  static ValueType Stored(const Schema& schema, const Type& type);

  bool is_date() const { return kind == Kind::kTimestamp && stored.days; }
  bool is_days() const { return kind == Kind::kInt && stored.days; }
  // A duration that has been stored, as by a view, and so reads as an integer.
  bool is_stored_duration() const { return kind == Kind::kInt && stored.duration; }

  // It has no types if there is no schema, as for an array that a function gave.
  const SchemaModel& model() const { return schema ? ModelOf(schema) : NoTypes(); }
  static const SchemaModel& NoTypes();
  // The enum whose values it takes, or null. A union's tag counts.
  const Enum* enumeration() const;
  // Of a kObject.
  const Object& object() const { return model().objects[stored.index]; }
  // Of a kVector or kArray.
  ValueType element() const { return Stored(schema, stored.ElementType()); }

  // For errors: "text", "an integer", "the table Monster".
  std::string Describe() const;

  bool operator==(const ValueType& other) const;

  Kind kind = Kind::kNull;
  Type stored;               // What a column of this type is.
  Schema schema;             // What `stored.index` refers to, if it is not -1.
  uint32_t rank = 0;         // The number of dimensions of a kVector or kArray.
  int32_t nested_root = -1;  // As in Field.
};

// `result`, which if it is an integer counts days or a duration as `operand` does.
ValueType WithUnitOf(const ValueType& operand, ValueType result);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_TYPE_H_
