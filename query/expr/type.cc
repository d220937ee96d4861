#include "query/expr/type.h"

#include <string>

#include "base/status.h"

namespace dquob::expr {
namespace {

Kind KindOf(const Type& type) {
  switch (type.base) {
    case BaseType::kNone:
      return Kind::kNull;
    case BaseType::kBool:
      return Kind::kBool;
    case BaseType::kInt64:
      return type.timestamp ? Kind::kTimestamp : Kind::kInt;
    case BaseType::kUint64:
      return Kind::kUint;
    case BaseType::kFloat:
      return Kind::kFloat;
    case BaseType::kDouble:
      return Kind::kDouble;
    case BaseType::kString:
      return Kind::kText;
    case BaseType::kVector:
    case BaseType::kArray:
      return Kind::kVector;
    case BaseType::kObject:
      return Kind::kObject;
    case BaseType::kUnion:
      return Kind::kUnion;
    default:
      return Kind::kInt;
  }
}

BaseType BaseOf(Kind kind) {
  switch (kind) {
    case Kind::kBool:
      return BaseType::kBool;
    case Kind::kUint:
      return BaseType::kUint64;
    case Kind::kFloat:
      return BaseType::kFloat;
    case Kind::kDouble:
      return BaseType::kDouble;
    case Kind::kText:
      return BaseType::kString;
    default:
      return BaseType::kInt64;
  }
}

}  // namespace

ValueType ValueType::Of(Kind kind) {
  return {.kind = kind,
          .stored = {.base = BaseOf(kind),
                     .timestamp = kind == Kind::kTimestamp,
                     .duration = kind == Kind::kDuration}};
}

ValueType ValueType::Date() {
  return Stored({}, {.base = BaseType::kInt64, .timestamp = true, .days = true});
}

ValueType ValueType::Days() { return Stored({}, {.base = BaseType::kInt64, .days = true}); }

ValueType ValueType::Stored(const Schema& schema, const Type& type) {
  const Kind kind = KindOf(type);
  return {.kind = kind, .stored = type, .schema = schema, .rank = kind == Kind::kVector ? 1U : 0U};
}

const Enum* ValueType::enumeration() const {
  return IsIntegral(kind) && stored.index >= 0 ? &model().enums[stored.index] : nullptr;
}

std::string ValueType::Describe() const {
  if (const Enum* values = enumeration()) return Cat("the enum ", values->name);
  switch (kind) {
    case Kind::kNull:
      return "NULL";
    case Kind::kBool:
      return "a boolean";
    case Kind::kInt:
    case Kind::kUint:
      return "an integer";
    case Kind::kFloat:
      return "a float";
    case Kind::kDouble:
      return "a double";
    case Kind::kTimestamp:
      return is_date() ? "a date" : "a timestamp";
    case Kind::kDuration:
      return "a duration";
    case Kind::kText:
      return "text";
    case Kind::kObject:
      return Cat(object().is_struct ? "the struct " : "the table ", object().name);
    case Kind::kUnion:
      return Cat("the union ", model().enums[stored.index].name);
    case Kind::kVector:
      return "a vector";
    case Kind::kArray:
      return "an array";
    case Kind::kOpen:
      break;
  }
  return "a value of no fixed type";
}

bool ValueType::operator==(const ValueType& other) const {
  if (kind != other.kind || stored != other.stored || rank != other.rank ||
      nested_root != other.nested_root) {
    return false;
  }
  const bool names_a_type = stored.index >= 0 || nested_root >= 0;
  return !names_a_type || schema.fingerprint() == other.schema.fingerprint();
}

ValueType WithUnitOf(const ValueType& operand, ValueType result) {
  if (result.kind != Kind::kInt) return result;
  result.stored.days = operand.is_days();
  result.stored.duration = operand.is_stored_duration();
  return result;
}

const SchemaModel& ValueType::NoTypes() {
  static const SchemaModel* const none = new SchemaModel;
  return *none;
}

}  // namespace dquob::expr
