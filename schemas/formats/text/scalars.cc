#include "schemas/formats/text/scalars.h"

#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/names.h"
#include "base/status.h"
#include "flatbuffers/hash.h"
#include "schemas/formats/text/dates.h"
#include "schemas/formats/text/input.h"
#include "schemas/formats/text/numbers.h"
#include "schemas/lookup.h"
#include "schemas/timestamp.h"

namespace dquob::reading {
namespace {

struct Function {
  std::string_view opening;
  double (*apply)(double);
};

constexpr int kDeepestCall = 16;
constexpr std::array<Function, 8> kFunctions = {{
    {"deg(", [](double x) { return x / std::numbers::pi * 180; }},
    {"rad(", [](double x) { return x * std::numbers::pi / 180; }},
    {"sin(", [](double x) { return std::sin(x); }},
    {"cos(", [](double x) { return std::cos(x); }},
    {"tan(", [](double x) { return std::tan(x); }},
    {"asin(", [](double x) { return std::asin(x); }},
    {"acos(", [](double x) { return std::acos(x); }},
    {"atan(", [](double x) { return std::atan(x); }},
}};

std::string_view Stripped(std::string_view text) {
  return ToStd(absl::StripAsciiWhitespace(ToAbsl(text)));
}

std::optional<double> Evaluate(std::string_view text, int depth) {
  if (!text.ends_with(')')) return ParseReal(text, BaseType::kDouble);
  for (const Function& function : kFunctions) {
    if (!text.starts_with(function.opening) || depth == kDeepestCall) continue;
    text.remove_prefix(function.opening.size());
    text.remove_suffix(1);
    const std::optional<double> argument = Evaluate(Stripped(text), depth + 1);
    return argument ? std::optional(function.apply(*argument)) : std::nullopt;
  }
  return std::nullopt;
}

uint64_t RealBits(BaseType type, double value) {
  return type == BaseType::kFloat ? std::bit_cast<uint32_t>(static_cast<float>(value))
                                  : std::bit_cast<uint64_t>(value);
}

absl::StatusOr<uint64_t> ParseFloating(std::string_view text, BaseType type,
                                       const ScalarRules& rules) {
  std::optional<double> value = ParseReal(text, type);
  if (!value && text.ends_with(')')) value = Evaluate(text, 0);
  if (value && (!rules.inferred || (FitsOf(text) & kFitsDouble) != 0))
    return RealBits(type, *value);
  if (FitsOf(text) == 0) return Invalid(Shown(text), " is not a number");
  return Invalid(Shown(text), " does not fit a ", type == BaseType::kFloat ? "float" : "double");
}

// Whether `name`, with its namespace, may be written as `written`.
bool IsCalled(std::string_view name, std::string_view written) {
  return name == written ||
         (name.ends_with(written) && name[name.size() - written.size() - 1] == '.');
}

// `word` is "Red" or "Color.Red". A union's member may have dots of its own.
absl::StatusOr<int64_t> FindValue(std::string_view word, const Enum& type) {
  if (type.by_name.empty()) {
    for (const EnumValue& value : type.values) {
      if (value.name == word) return value.value;
    }
  }
  const std::vector<size_t> alike = SpeltAlike(type, word);
  for (const size_t position : alike) {
    if (type.values[position].name == word || alike.size() == 1) return type.values[position].value;
  }
  std::vector<std::string> names;
  names.reserve(type.values.size());
  for (const EnumValue& value : type.values) names.push_back(value.name);
  const size_t dot = word.rfind('.');
  const bool qualified = dot != std::string_view::npos && IsCalled(type.name, word.substr(0, dot));
  if (const auto index = FindName(qualified ? word.substr(dot + 1) : word, names)) {
    return type.values[*index].value;
  }
  return Invalid(type.name, " has no value ", Shown(word), Suggestion(word, names));
}

// Names, with spaces between those of bit flags.
absl::StatusOr<__int128_t> ParseNames(std::string_view text, const Enum& type) {
  uint64_t bits = 0;
  size_t count = 0;
  for (const absl::string_view piece :
       absl::StrSplit(ToAbsl(text), absl::ByAnyChar(" |"), absl::SkipEmpty())) {
    const std::optional<__int128_t> number = ParseWhole(ToStd(piece));
    if (number && type.bit_flags && *number >= 0 && *number <= UINT64_MAX) {
      bits |= static_cast<uint64_t>(*number);
    } else {
      DQUOB_ASSIGN_OR_RETURN(const int64_t value, FindValue(ToStd(piece), type));
      bits |= static_cast<uint64_t>(value);
    }
    ++count;
  }
  if (count != 1 && !type.bit_flags) return Invalid(type.name, " has no value ", Shown(text));
  return type.underlying == BaseType::kUint64 ? __int128_t{bits} : static_cast<int64_t>(bits);
}

// flatc lets a plain integer be given as "Color.Red".
const Enum* EnumNamedIn(std::string_view text, const SchemaModel& model) {
  const std::string_view word = text.substr(0, text.find(' '));
  const size_t dot = word.rfind('.');
  if (dot == std::string_view::npos || dot == 0) return nullptr;
  for (const Enum& type : model.enums) {
    if (IsCalled(type.name, word.substr(0, dot))) return &type;
  }
  return nullptr;
}

absl::StatusOr<__int128_t> ParseDate(std::string_view text, DateOrder order) {
  const DateReadings readings = ReadDate(text);
  if (const std::optional<int64_t> time = readings.In(order)) return *time;
  if (order == DateOrder::kDetect && readings.ambiguous()) {
    return Invalid("the date ", Shown(text), " ", kAmbiguousDate);
  }
  if (readings.any()) {
    const char* first = order == DateOrder::kYearFirst ? "year" : "day";
    return Invalid(Shown(text), " is not a date with the ",
                   order == DateOrder::kMonthFirst ? "month" : first, " first; see --date-order");
  }
  return Invalid(Shown(text), " is not a time such as 2024-05-01T13:00:00Z, from 1678 to 2261",
                 ParseWhole(text) ? "; leave a count since 1970 as a number, and convert it with "
                                    "to_timestamp() or epoch_ms()"
                                  : "");
}

absl::StatusOr<__int128_t> ParseIntegral(std::string_view text, const Type& type,
                                         const SchemaModel& model, const ScalarRules& rules) {
  if (type.timestamp && type.days) {
    if (const std::optional<int64_t> day = ParseCompactDate(text)) return *day;
  }
  const bool numbers_fit =
      !rules.inferred || (IsInteger(type.base) && !type.timestamp && FitsOf(text) != 0);
  if (const auto number = numbers_fit ? ParseWhole(text) : std::nullopt) return *number;
  if (type.timestamp) return ParseDate(text, rules.date_order);
  if (type.base == BaseType::kBool) {
    if (const std::optional<bool> truth = ParseBoolean(text)) return *truth ? 1 : 0;
    return Invalid(Shown(text), " is neither true nor false");
  }
  const Enum* names = type.index >= 0 ? &model.enums[type.index] : EnumNamedIn(text, model);
  if (names != nullptr) return ParseNames(text, *names);
  return Invalid(Shown(text), " is not an integer");
}

}  // namespace

absl::StatusOr<uint64_t> ParseScalar(std::string_view text, const Type& type,
                                     const SchemaModel& model, const ScalarRules& rules) {
  if (!text.empty() && (text.front() == ' ' || text.back() == ' ')) text = Stripped(text);
  if (IsReal(type.base)) return ParseFloating(text, type.base, rules);
  __int128_t value = 0;
  if (int64_t small = 0;
      IsInteger(type.base) && !type.timestamp && ParseShortInteger(text, small)) {
    value = small;
  } else {
    DQUOB_ASSIGN_OR_RETURN(value, ParseIntegral(text, type, model, rules));
  }
  const bool fits = type.base == BaseType::kUint64
                        ? value >= 0 && value <= UINT64_MAX
                        : value >= INT64_MIN && value <= INT64_MAX &&
                              IntegerFits(type.base, static_cast<int64_t>(value));
  if (fits && type.timestamp && type.days && !IsMidnight(static_cast<int64_t>(value))) {
    return Invalid(Shown(text), " has a time of day, so it needs the type timestamp and not date");
  }
  if (fits) return static_cast<uint64_t>(value);
  return Invalid(Shown(text), " is out of range for ", TypeName(model, {.base = type.base}));
}

absl::StatusOr<uint64_t> HashScalar(std::string_view text, const Field& field, BaseType type) {
  const std::string terminated(text);
  const char* name = field.hash.c_str();
  const size_t size = ScalarSize(type);
  if (const auto hash = flatbuffers::FindHashFunction16(name); hash != nullptr && size == 2) {
    const uint16_t bits = hash(terminated.c_str());
    return type == BaseType::kInt16 ? static_cast<uint64_t>(static_cast<int16_t>(bits)) : bits;
  }
  if (const auto hash = flatbuffers::FindHashFunction32(name); hash != nullptr && size == 4) {
    const uint32_t bits = hash(terminated.c_str());
    return type == BaseType::kInt32 ? static_cast<uint64_t>(static_cast<int32_t>(bits)) : bits;
  }
  if (const auto hash = flatbuffers::FindHashFunction64(name); hash != nullptr && size == 8) {
    return hash(terminated.c_str());
  }
  return Invalid("the hash ", Shown(field.hash), " is unknown for this type; give a number");
}

uint64_t DefaultBits(const Field& field) {
  return IsReal(field.type.base) ? RealBits(field.type.base, field.default_real)
                                 : static_cast<uint64_t>(field.default_integer);
}

bool ScalarLess(BaseType type, uint64_t a, uint64_t b) {
  if (!IsReal(type)) return IntegerLess(type, static_cast<int64_t>(a), static_cast<int64_t>(b));
  const auto real = [&](uint64_t bits) -> double {
    return type == BaseType::kFloat ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                                    : std::bit_cast<double>(bits);
  };
  // NaN goes last, so that the order is total.
  return std::isnan(real(b)) ? !std::isnan(real(a)) : real(a) < real(b);
}

}  // namespace dquob::reading
