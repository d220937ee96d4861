#include "query/expr/casts.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "base/names.h"
#include "base/status.h"
#include "query/expr/days.h"
#include "query/expr/functions/calendar.h"
#include "query/expr/numbers.h"
#include "query/expr/spelling.h"
#include "query/syntax/literals.h"

namespace dquob::expr {
namespace {

struct TypeName {
  std::string_view name;
  Kind kind;
  BaseType narrow = BaseType::kNone;  // For an integer of fewer than 64 bits.
};

constexpr auto kTypeNames = std::to_array<TypeName>({
    {"BOOLEAN", Kind::kBool},
    {"BOOL", Kind::kBool},
    {"TINYINT", Kind::kInt, BaseType::kInt8},
    {"BYTE", Kind::kInt, BaseType::kInt8},
    {"UTINYINT", Kind::kInt, BaseType::kUint8},
    {"UBYTE", Kind::kInt, BaseType::kUint8},
    {"UINT8", Kind::kInt, BaseType::kUint8},
    {"SMALLINT", Kind::kInt, BaseType::kInt16},
    {"SHORT", Kind::kInt, BaseType::kInt16},
    {"INT16", Kind::kInt, BaseType::kInt16},
    {"USMALLINT", Kind::kInt, BaseType::kUint16},
    {"USHORT", Kind::kInt, BaseType::kUint16},
    {"UINT16", Kind::kInt, BaseType::kUint16},
    {"INTEGER", Kind::kInt, BaseType::kInt32},
    {"INT", Kind::kInt, BaseType::kInt32},
    {"INT4", Kind::kInt, BaseType::kInt32},
    {"INT32", Kind::kInt, BaseType::kInt32},
    {"UINTEGER", Kind::kInt, BaseType::kUint32},
    {"UINT", Kind::kInt, BaseType::kUint32},
    {"UINT32", Kind::kInt, BaseType::kUint32},
    {"BIGINT", Kind::kInt},
    {"LONG", Kind::kInt},
    {"INT8", Kind::kInt},  // SQL counts this one in bytes.
    {"INT64", Kind::kInt},
    {"UBIGINT", Kind::kUint},
    {"ULONG", Kind::kUint},
    {"UINT64", Kind::kUint},
    {"FLOAT", Kind::kFloat},
    {"REAL", Kind::kFloat},
    {"FLOAT4", Kind::kFloat},
    {"FLOAT32", Kind::kFloat},
    {"DOUBLE", Kind::kDouble},
    {"DOUBLE PRECISION", Kind::kDouble},
    {"FLOAT8", Kind::kDouble},
    {"FLOAT64", Kind::kDouble},
    {"VARCHAR", Kind::kText},
    {"TEXT", Kind::kText},
    {"STRING", Kind::kText},
    {"CHAR", Kind::kText},
    {"TIMESTAMP", Kind::kTimestamp},
    {"TIMESTAMPTZ", Kind::kTimestamp},
    {"TIMESTAMP_NS", Kind::kTimestamp},
    {"TIMESTAMP WITH TIME ZONE", Kind::kTimestamp},
    {"TIMESTAMP WITHOUT TIME ZONE", Kind::kTimestamp},
    {"DATETIME", Kind::kTimestamp},
    {"DATE", Kind::kTimestamp},
    {"INTERVAL", Kind::kDuration},
});

// These are no misspellings of those.
constexpr auto kMissingTypeNames = std::to_array<std::string_view>(
    {"BIT", "BLOB", "BYTEA", "FLOAT16", "HUGEINT", "INT1", "INT128", "INT2", "JSON", "TIME",
     "TIMESTAMP_MS", "TIMESTAMP_S", "TIMESTAMP_US", "TIMETZ", "UHUGEINT", "UINT128", "UUID",
     "VARBINARY", "VARINT"});

const TypeName* FindTypeName(std::string_view name) {
  for (const TypeName& type : kTypeNames) {
    if (type.name == name) return &type;
  }
  return nullptr;
}

Value FromInteger(const Value& value, Kind from, Kind to) {
  const bool is_unsigned = from == Kind::kUint;
  switch (to) {
    case Kind::kBool:
      return Value::Bool(value.bits() != 0);
    case Kind::kFloat:
      return Value::Real(is_unsigned ? static_cast<float>(value.bits())
                                     : static_cast<float>(value.integer()));
    case Kind::kDouble:
      return Value::Real(is_unsigned ? static_cast<double>(value.bits())
                                     : static_cast<double>(value.integer()));
    default:
      return Fit(ToWide(value, from), to);
  }
}

Value FromReal(double x, Kind to) {
  switch (to) {
    case Kind::kBool:
      return std::isnan(x) ? Value() : Value::Bool(x != 0);
    case Kind::kFloat:
      return RoundToFloat(x);
    case Kind::kDouble:
      return Value::Real(x);
    default:
      return FitReal(std::nearbyint(x), to);
  }
}

// `text` is a number with a fraction or an exponent, whose nearest double is `x`. Decimal digits
// round half away from zero.
Value RoundDigits(std::string_view text, double x, Kind to) {
  const size_t point = text.find('.');
  const bool is_plain =
      point != std::string_view::npos && text.find_first_of("eExX") == std::string_view::npos;
  // A double would lose the last digits of a long one.
  const std::optional<Number> whole = is_plain ? ParseNumber(text.substr(0, point)) : std::nullopt;
  if (whole && IsIntegral(whole->kind)) {
    const bool rounds_away = text.substr(point + 1) >= "5";
    return Fit(ToWide(whole->value, whole->kind) + (rounds_away ? (x < 0 ? -1 : 1) : 0), to);
  }
  // At 2^63 a double cannot say whether the digits fit.
  return std::round(x) == -0x1p63 ? Value() : FitReal(std::round(x), to);
}

Value FromText(std::string_view text, Kind to) {
  if (to == Kind::kBool) {
    const std::optional<bool> value = ParseBool(text);
    return value ? Value::Bool(*value) : Value();
  }
  if (to == Kind::kDuration && !CheckUnits(text).ok()) return {};
  if (IsTemporal(to)) {
    const auto value = to == Kind::kTimestamp ? ParseTime(text) : ParseDuration(text);
    return value ? Value::Int(*value) : Value();
  }
  if (to == Kind::kFloat) {
    const std::optional<float> value = ParseFloat(text);
    return value ? Value::Real(*value) : Value();
  }
  const std::optional<Number> number = ParseNumber(text);
  if (!number) return {};
  if (number->kind != Kind::kDouble) return FromInteger(number->value, number->kind, to);
  return to == Kind::kDouble ? number->value : RoundDigits(text, number->value.real(), to);
}

Value RunConversion(const Call& call) {
  return Convert(call[0], call.node->children[0]->type, static_cast<Kind>(call.node->index),
                 *call.frame);
}

Value RunNarrowing(const Call& call) {
  const IntegerRange range = RangeOf(static_cast<BaseType>(call.node->index));
  return call[0].integer() >= range.min && call[0].integer() <= range.max ? call[0] : Value();
}

Value StartOfDay(const Call& call) { return FitInt(Day::Of(call[0].integer()).start()); }

bool HeldAlike(Kind a, Kind b) {
  const auto is_int64 = [](Kind k) { return k == Kind::kInt || IsTemporal(k); };
  return a == b || a == Kind::kNull || (is_int64(a) && is_int64(b)) ||
         (a == Kind::kBool && IsIntegral(b)) || (a == Kind::kFloat && b == Kind::kDouble);
}

NodePtr MakeCastStep(NodePtr value, const ValueType& type, Kernel kernel, size_t index,
                     Facts facts) {
  const Span span = value->span;
  return Make({.op = Op::kCall,
               .type = type,
               .children = {std::move(value)},
               .span = span,
               .facts = facts,
               .index = index,
               .name = "cast",
               .kernel = kernel});
}

}  // namespace

bool CanConvert(Kind from, Kind to) {
  if (!IsComparable(from) || !IsComparable(to)) return false;
  if (from == to || from == Kind::kNull || from == Kind::kText || to == Kind::kText) return true;
  if (IsTemporal(from)) return IsIntegral(to);
  return !IsTemporal(to) || IsIntegral(from);
}

Value Convert(const Value& value, const ValueType& from, Kind to, Frame& frame) {
  if (value.null() || from.kind == to) return value;
  if (to == Kind::kText) {
    std::string& text = frame.Scratch();
    AppendValue(from, value, text);
    return frame.Keep(text);
  }
  if (from.kind == Kind::kText) return FromText(value.text(), to);
  return IsFloating(from.kind) ? FromReal(value.real(), to) : FromInteger(value, from.kind, to);
}

NodePtr MakeConversion(const NodePtr& value, Kind to) {
  const ValueType type = ValueType::Of(to);
  if (value->type.is_days() && to == Kind::kDuration) return DaysAsDuration(value);
  if (HeldAlike(value->kind(), to)) return WithType(value, type);
  if (value->op == Op::kConstant) {
    Frame frame;
    return MakeConstant(type, Convert(value->constant, value->type, to, frame), value->span);
  }
  const bool textual = to == Kind::kText || value->kind() == Kind::kText;
  return MakeCastStep(value, type, RunConversion, static_cast<size_t>(to),
                      textual ? Heavy(15) : Facts{.cost = 1});
}

absl::StatusOr<Kind> KindOfTypeName(std::string_view type_name) {
  if (const TypeName* type = FindTypeName(type_name)) return type->kind;
  if (type_name.starts_with("DECIMAL") || type_name.starts_with("NUMERIC")) {
    return Invalid("there is no decimal type; use DOUBLE, and round(x, digits) if need be");
  }
  if (std::ranges::count(kMissingTypeNames, type_name) != 0) {
    return Invalid("SQL's type ", type_name, " is not supported");
  }
  std::vector<std::string> names;
  names.reserve(kTypeNames.size());
  for (const TypeName& type : kTypeNames) names.emplace_back(type.name);
  return Invalid("there is no type '", type_name, "'", Suggestion(type_name, names));
}

NodePtr MakeCast(const NodePtr& value, std::string_view type_name, Span span) {
  const TypeName& target = *FindTypeName(type_name);
  NodePtr result = value;
  // A literal stands for its decimal digits, which round half away from zero.
  if (value->literal && value->kind() == Kind::kDouble && IsIntegral(target.kind) &&
      !value->constant.null()) {
    result = MakeConstant(value->type, Value::Real(std::round(value->constant.real())), span);
  }
  result = MakeConversion(result, target.kind);
  if (target.narrow != BaseType::kNone) {
    result = MakeCastStep(result, {.kind = Kind::kInt, .stored = {.base = target.narrow}},
                          RunNarrowing, static_cast<size_t>(target.narrow), {.cost = 1});
  } else if (type_name == "DATE") {
    result = MakeCastStep(result, ValueType::Date(), StartOfDay, 0, {.cost = 2});
  }
  auto cast = std::make_shared<Node>(*result);
  cast->span = span;
  cast->literal = false;
  if (value->type.is_days()) cast->type = WithUnitOf(value->type, cast->type);
  return cast;
}

}  // namespace dquob::expr
