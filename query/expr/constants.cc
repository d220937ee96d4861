#include "query/expr/constants.h"

#include <cmath>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/names.h"
#include "query/expr/casts.h"
#include "query/expr/functions/calendar.h"
#include "query/expr/numbers.h"
#include "query/expr/spelling.h"
#include "query/syntax/literals.h"
#include "schemas/timestamp.h"

namespace dquob::expr {
namespace {

const Parameter& ValueOf(const Node& parameter) {
  return *static_cast<const Parameter*>(parameter.data.get());
}

// A constant that stands where `original` did, and is still a literal.
NodePtr InPlaceOf(const Node& original, const ValueType& type, Value value) {
  auto node = std::make_shared<Node>(*MakeConstant(type, value, original.span));
  node->literal = true;
  node->name = original.name;
  return node;
}

NodePtr InPlaceOf(const Node& original, Kind kind, Value value) {
  return InPlaceOf(original, ValueType::Of(kind), value);
}

// For errors: "'abc'" or "$name is 'abc', which".
std::string Subject(const Node& node, std::string_view text) {
  constexpr size_t kMaxShown = 60;
  const std::string shown = Cat(text.substr(0, kMaxShown), text.size() > kMaxShown ? "..." : "");
  return node.name.empty() ? Cat("'", shown, "'") : Cat("$", node.name, " is '", shown, "', which");
}

absl::Status NoSuchValue(const Context& context, const Node& node, std::string_view text,
                         const Enum& type) {
  constexpr size_t kMaxListed = 12;
  std::vector<std::string> names;
  names.reserve(type.values.size());
  for (const EnumValue& value : type.values) names.push_back(value.name);
  std::string hint = Suggestion(text, names);
  if (hint.empty() && names.size() <= kMaxListed) {
    for (const std::string& name : names) hint += Cat(hint.empty() ? "; it has " : ", ", name);
  }
  return context.Error(node.span, Subject(node, text), " is not a value of the enum ", type.name,
                       hint);
}

// Whether a value of `type` can be written as a string.
bool HasSpelling(const ValueType& type) {
  return type.kind == Kind::kBool || IsTemporal(type.kind) || type.enumeration() != nullptr;
}

Bound ReadSpelling(const Context& context, const Node& node, std::string_view text,
                   const ValueType& type) {
  if (const Enum* names = type.enumeration()) {
    const std::optional<int64_t> value = ParseEnum(*names, text);
    if (!value) return NoSuchValue(context, node, text, *names);
    return InPlaceOf(node, type, Value::Int(*value));
  }
  if (type.kind == Kind::kDuration) {
    DQUOB_RETURN_IF_ERROR(context.source->At(node.span, CheckUnits(text)));
  }
  Frame frame;
  const Value value = Convert(Value::Text(text), ValueType::Of(Kind::kText), type.kind, frame);
  if (!value.null()) {
    const bool is_date = type.is_date() && IsMidnight(value.integer());
    return InPlaceOf(node, is_date ? ValueType::Date() : ValueType::Of(type.kind), value);
  }
  std::string_view example = "true or false";
  if (type.kind == Kind::kDuration) example = "one such as 20ms, 30s or 2h";
  if (type.kind == Kind::kTimestamp) {
    example = "one from 1678 to 2261, such as '2013-01-31' or '2013-01-31T22:00:00-05:00'";
  }
  return context.Error(node.span, Subject(node, text), " is not ", type.Describe(), "; write ",
                       example);
}

std::optional<Number> NumberOf(const Parameter& value) {
  if (const auto* n = std::get_if<int64_t>(&value)) return Number{Kind::kInt, Value::Int(*n)};
  if (const auto* n = std::get_if<uint64_t>(&value)) {
    return Number{FitInt(*n).null() ? Kind::kUint : Kind::kInt, Value::Uint(*n)};
  }
  if (const auto* x = std::get_if<double>(&value)) return Number{Kind::kDouble, Value::Real(*x)};
  if (const auto* b = std::get_if<bool>(&value)) return Number{Kind::kInt, Value::Bool(*b)};
  if (const auto* text = std::get_if<std::string>(&value)) return ParseNumber(*text);
  return std::nullopt;
}

// `value` is not NULL.
std::string TextOf(const Parameter& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  const Number number = NumberOf(value).value();
  std::string text;
  AppendValue(ValueType::Of(std::holds_alternative<bool>(value) ? Kind::kBool : number.kind),
              number.value, text);
  return text;
}

Value ConvertNumber(const Number& number, Kind to) {
  Frame frame;
  return Convert(number.value, ValueType::Of(number.kind), to, frame);
}

// NULL if it is beyond every float.
Value NearestFloat(const Number& number, const std::string* spelling) {
  if (spelling == nullptr || number.kind != Kind::kDouble) {
    return ConvertNumber(number, Kind::kFloat);
  }
  const std::optional<float> value = ParseFloat(*spelling);
  return value ? Value::Real(*value) : Value();
}

Bound NumberBeside(const Context& context, const Node& parameter, const Number& number, Kind kind) {
  const Parameter& given = ValueOf(parameter);
  if (kind == Kind::kFloat) {
    const Value value = NearestFloat(number, std::get_if<std::string>(&given));
    if (!value.null()) return InPlaceOf(parameter, kind, value);
  }
  if (context.free && IsNumber(kind)) return InPlaceOf(parameter, number.kind, number.value);
  const Value value = ConvertNumber(number, kind);
  const bool exact = !value.null() && Compare(value, kind, number.value, number.kind) == 0;
  if (exact || kind == Kind::kDouble) return InPlaceOf(parameter, kind, value);
  const std::string subject = Subject(parameter, TextOf(given));
  const std::string wanted = ValueType::Of(kind).Describe();
  if (!IsNumber(kind)) return context.Error(parameter.span, subject, " is not ", wanted);
  return context.Error(parameter.span, subject, " does not fit the type that it has here, ", wanted,
                       "; write CAST($", parameter.name, " AS DOUBLE)");
}

// A parameter that spells the duration `length`, beside an integer of type `other`.
Bound LengthBeside(const Context& context, const Node& parameter, int64_t length,
                   const ValueType& other) {
  if (!other.is_days()) {
    return NumberBeside(context, parameter, {Kind::kInt, Value::Int(length)}, other.kind);
  }
  if (context.free) return InPlaceOf(parameter, Kind::kDuration, Value::Int(length));
  if (length % kDay == 0) return InPlaceOf(parameter, Kind::kInt, Value::Int(length / kDay));
  return context.Error(parameter.span, Subject(parameter, TextOf(ValueOf(parameter))),
                       " is not a whole number of days; write CAST($", parameter.name,
                       " AS INTERVAL)");
}

Bound ReadParameter(const Context& context, const Node& parameter, const ValueType& other) {
  const Parameter& given = ValueOf(parameter);
  const Kind kind =
      IsComparable(other.kind) && other.kind != Kind::kNull ? other.kind : Kind::kText;
  if (std::holds_alternative<std::monostate>(given)) return InPlaceOf(parameter, kind, Value());
  const std::string text = TextOf(given);
  if (kind == Kind::kText) return InPlaceOf(parameter, kind, Value::Text(text));
  if (const std::optional<Number> number = NumberOf(given)) {
    DQUOB_ASSIGN_OR_RETURN(const NodePtr value, NumberBeside(context, parameter, *number, kind));
    auto plain = std::make_shared<Node>(*value);
    plain->lacks_unit = true;
    return plain;
  }
  if (HasSpelling(other)) return ReadSpelling(context, parameter, text, other);
  // An integer may be a count of nanoseconds or days.
  if (const auto length = ParseDuration(text); length && IsIntegral(kind)) {
    DQUOB_RETURN_IF_ERROR(context.source->At(parameter.span, CheckUnits(text)));
    return LengthBeside(context, parameter, *length, other);
  }
  return context.Error(parameter.span, Subject(parameter, text), " is not a number");
}

}  // namespace

NodePtr MakeLiteral(Kind kind, Value value, Span span, std::string_view spelling) {
  auto node = std::make_shared<Node>(*MakeConstant(ValueType::Of(kind), value, span));
  node->literal = true;
  if (kind == Kind::kDouble) node->data = std::make_shared<const std::string>(spelling);
  return node;
}

NodePtr MakeParameter(std::string name, const Parameter& value, Span span) {
  // Each use copies the text, so a long one counts as many nodes.
  constexpr size_t kBytesPerNode = 64;
  const auto* text = std::get_if<std::string>(&value);
  return Make({.op = Op::kParameter,
               .type = {.kind = Kind::kOpen},
               .span = span,
               .facts = {.nodes = 1 + (text != nullptr ? text->size() / kBytesPerNode : 0)},
               .name = std::move(name),
               .data = std::make_shared<const Parameter>(value)});
}

Kind NaturalKind(const Node& parameter) {
  const Parameter& value = ValueOf(parameter);
  if (std::holds_alternative<std::monostate>(value)) return Kind::kNull;
  if (std::holds_alternative<bool>(value)) return Kind::kBool;
  const std::optional<Number> number = NumberOf(value);
  return number ? number->kind : Kind::kText;
}

Bound LiteralBeside(const Context& context, const NodePtr& literal, const ValueType& other) {
  if (literal->constant.null()) return literal;
  if (literal->kind() == Kind::kText && HasSpelling(other)) {
    return ReadSpelling(context, *literal, literal->constant.text(), other);
  }
  if (literal->kind() == Kind::kText && other.is_days()) {
    return ReadSpelling(context, *literal, literal->constant.text(),
                        ValueType::Of(Kind::kDuration));
  }
  if (IsIntegral(literal->kind()) && other.is_date()) {
    return context.Error(literal->span, "a number is not a date; write one such as '2013-01-31'");
  }
  if (IsNumber(literal->kind()) && other.kind == Kind::kFloat) {
    const Value value = NearestFloat({literal->kind(), literal->constant},
                                     static_cast<const std::string*>(literal->data.get()));
    if (!value.null()) return InPlaceOf(*literal, Kind::kFloat, value);
  }
  return literal;
}

Bound ParameterBeside(const Context& context, const Node& parameter, const ValueType& other) {
  DQUOB_ASSIGN_OR_RETURN(const NodePtr value, ReadParameter(context, parameter, other));
  // Whatever its time of day, since no type may depend on its value.
  return other.is_date() ? WithType(value, ValueType::Date()) : value;
}

Bound MakeTimeLiteral(const Context& context, std::string_view text, bool is_date, Span span) {
  const ValueType type = is_date ? ValueType::Date() : ValueType::Of(Kind::kTimestamp);
  const NodePtr written = MakeLiteral(Kind::kText, Value::Text(text), span);
  DQUOB_ASSIGN_OR_RETURN(NodePtr time, ReadSpelling(context, *written, text, type));
  if (!is_date) return time;
  return InPlaceOf(*time, type, FitInt(Day::Of(time->constant.integer()).start()));
}

}  // namespace dquob::expr
