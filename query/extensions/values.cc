#include "query/extensions/values.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "dquob/value_view.h"

namespace dquob {
namespace {

static_assert(DQUOB_TIMESTAMP == DQUOB_BOOL + static_cast<int>(Function::Type::kTimestamp));
static_assert(DQUOB_DOUBLE_ARRAY == DQUOB_BOOL + static_cast<int>(Function::Type::kDoubleArray));

template <typename Range>
dquob_value Borrowed(uint32_t type, const Range& range) {
  return {.type = type, .data = range.data(), .length = range.size()};
}

struct Converter {
  dquob_value operator()(std::monostate /*null*/) const { return {}; }
  dquob_value operator()(bool v) const { return {.type = DQUOB_BOOL, .integer = v ? 1 : 0}; }
  dquob_value operator()(int64_t v) const { return {.type = DQUOB_INTEGER, .integer = v}; }
  dquob_value operator()(uint64_t v) const {
    return std::in_range<int64_t>(v) ? (*this)(static_cast<int64_t>(v))
                                     : (*this)(static_cast<double>(v));
  }
  dquob_value operator()(double v) const { return {.type = DQUOB_DOUBLE, .real = v}; }
  dquob_value operator()(std::string_view v) const { return Borrowed(DQUOB_STRING, v); }
  dquob_value operator()(std::span<const int64_t> v) const {
    return Borrowed(DQUOB_INTEGER_ARRAY, v);
  }
  dquob_value operator()(std::span<const float> v) const { return Borrowed(DQUOB_FLOAT_ARRAY, v); }
  dquob_value operator()(std::span<const double> v) const {
    return Borrowed(DQUOB_DOUBLE_ARRAY, v);
  }
};

template <typename T>
absl::StatusOr<dquob_value> Read(const ValueView& view) {
  DQUOB_ASSIGN_OR_RETURN(const T value, view.Get<T>());
  return Converter()(value);
}

absl::StatusOr<dquob_value> ReadArray(const ValueView& view) {
  if (auto floats = Read<std::span<const float>>(view); floats.ok()) return floats;
  if (auto doubles = Read<std::span<const double>>(view); doubles.ok()) return doubles;
  if (auto integers = Read<std::span<const int64_t>>(view); integers.ok()) return integers;
  return Invalid("only a vector of float, double or long can be read whole; use `visit`");
}

// Removes and returns the first part of a dotted path.
std::string_view NextPart(std::string_view& path) {
  const std::string_view part = path.substr(0, path.find('.'));
  path.remove_prefix(std::min(part.size() + 1, path.size()));
  return part;
}

template <typename T>
std::span<const T> Elements(const dquob_value& value) {
  return {static_cast<const T*>(value.data), value.length};
}

template <typename Container>
Function::Result Copied(const dquob_value& value) {
  const auto elements = Elements<typename Container::value_type>(value);
  return Container(elements.begin(), elements.end());
}

absl::Status Check(const dquob_value& value) {
  if (value.type == DQUOB_NULL) return absl::OkStatus();
  DQUOB_RETURN_IF_ERROR(FunctionType(value.type).status());
  const bool has_data = value.type == DQUOB_STRING || value.type >= DQUOB_INTEGER_ARRAY;
  if (has_data && value.data == nullptr && value.length > 0) {
    return Invalid("a value has a length and no data");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Function::Type> FunctionType(uint32_t type) {
  if (type < DQUOB_BOOL || type > DQUOB_DOUBLE_ARRAY)
    return Invalid(type, " is not a value's type");
  return static_cast<Function::Type>(type - DQUOB_BOOL);
}

dquob_value ToPluginValue(const Function::Argument& argument, Function::Type declared) {
  dquob_value value = std::visit(Converter(), argument);
  if (value.type != DQUOB_NULL && declared == Function::Type::kTimestamp) {
    value.type = DQUOB_TIMESTAMP;
  }
  return value;
}

dquob_value ToPluginValue(const Parameter& parameter) { return std::visit(Converter(), parameter); }

absl::StatusOr<dquob_value> GetPluginValue(const Record& record, std::string_view path) {
  ValueView view = record[NextPart(path)];
  while (!path.empty()) {
    const std::string_view part = NextPart(path);
    size_t index = 0;
    const bool indexes =
        view.kind() == ValueView::Kind::kVector && absl::SimpleAtoi(ToAbsl(part), &index);
    view = indexes ? view[index] : view[part];
  }
  switch (view.kind()) {
    case ValueView::Kind::kError:
      return view.status();
    case ValueView::Kind::kNull:
      return dquob_value{};
    case ValueView::Kind::kBool:
      return Read<bool>(view);
    case ValueView::Kind::kInteger:
    case ValueView::Kind::kEnum:
      return Read<int64_t>(view);
    case ValueView::Kind::kReal:
      return Read<double>(view);
    case ValueView::Kind::kTimestamp:
      return dquob_value{.type = DQUOB_TIMESTAMP, .integer = view.Get<int64_t>().value_or(0)};
    case ValueView::Kind::kString:
      return Read<std::string_view>(view);
    case ValueView::Kind::kVector:
      return ReadArray(view);
    case ValueView::Kind::kObject:
      break;
  }
  return Invalid("a table or struct cannot be read whole; name one of its fields");
}

absl::StatusOr<Function::Result> FromPluginValue(const dquob_value& value) {
  DQUOB_RETURN_IF_ERROR(Check(value));
  switch (value.type) {
    case DQUOB_BOOL:
      return Function::Result(value.integer != 0);
    case DQUOB_INTEGER:
    case DQUOB_TIMESTAMP:
      return Function::Result(value.integer);
    case DQUOB_DOUBLE:
      return Function::Result(value.real);
    case DQUOB_STRING:
      return Copied<std::string>(value);
    case DQUOB_INTEGER_ARRAY:
      return Copied<std::vector<int64_t>>(value);
    case DQUOB_FLOAT_ARRAY:
      return Copied<std::vector<float>>(value);
    case DQUOB_DOUBLE_ARRAY:
      return Copied<std::vector<double>>(value);
    default:
      return Function::Result();
  }
}

absl::Status SetPluginValue(RecordBuilder& builder, std::string_view path,
                            const dquob_value& value) {
  DQUOB_RETURN_IF_ERROR(Check(value));
  ValueSlot slot = builder[NextPart(path)];
  while (!path.empty()) slot = slot[NextPart(path)];
  switch (value.type) {
    case DQUOB_BOOL:
      slot.Set(value.integer != 0);
      break;
    case DQUOB_INTEGER:
    case DQUOB_TIMESTAMP:
      slot.Set(value.integer);
      break;
    case DQUOB_DOUBLE:
      slot.Set(value.real);
      break;
    case DQUOB_STRING:
      slot.Set(std::string_view(static_cast<const char*>(value.data), value.length));
      break;
    case DQUOB_INTEGER_ARRAY:
      slot.Set(Elements<int64_t>(value));
      break;
    case DQUOB_FLOAT_ARRAY:
      slot.Set(Elements<float>(value));
      break;
    case DQUOB_DOUBLE_ARRAY:
      slot.Set(Elements<double>(value));
      break;
    default:
      slot.Set(std::nullopt);
  }
  return absl::OkStatus();
}

}  // namespace dquob
