#include "query/expr/spelling.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>
#include <system_error>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/charconv.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "query/expr/numbers.h"
#include "schemas/lookup.h"
#include "schemas/status.h"
#include "schemas/timestamp.h"

namespace dquob::expr {
namespace {

std::string_view Trimmed(std::string_view text) {
  return ToStd(absl::StripAsciiWhitespace(ToAbsl(text)));
}

bool SameWord(std::string_view a, std::string_view b) {
  return absl::EqualsIgnoreCase(ToAbsl(a), ToAbsl(b));
}

// from_chars takes no '+'.
std::string_view NumberText(std::string_view text) {
  text = Trimmed(text);
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  return text;
}

template <typename T>
std::optional<T> ReadInteger(std::string_view text, int base = 10) {
  T value = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value, base);
  return result.ec == std::errc() && result.ptr == end ? std::optional(value) : std::nullopt;
}

template <typename T>
std::optional<T> ReadReal(std::string_view text) {
  T value = 0;
  const char* end = text.data() + text.size();
  const auto result = absl::from_chars(text.data(), end, value);
  if (result.ec == std::errc::invalid_argument || result.ptr != end) return std::nullopt;
  // What is too small is zero; what is too large is no number.
  if (result.ec == std::errc::result_out_of_range && std::fabs(value) > 1) return std::nullopt;
  return value;
}

struct Unit {
  std::string_view symbol;
  std::string_view word;
  int64_t nanoseconds;
};

constexpr std::array<Unit, 8> kUnits = {{
    {"w", "week", 604'800'000'000'000},
    {"d", "day", 86'400'000'000'000},
    {"h", "hour", 3'600'000'000'000},
    {"m", "minute", 60'000'000'000},
    {"s", "second", 1'000'000'000},
    {"ms", "millisecond", 1'000'000},
    {"us", "microsecond", 1'000},
    {"ns", "nanosecond", 1},
}};

const Unit* FindUnit(std::string_view name) {
  const bool plural = name.size() > 2 && absl::ascii_tolower(name.back()) == 's';
  const std::string_view word = name.substr(0, name.size() - (plural ? 1 : 0));
  for (const Unit& unit : kUnits) {
    if (SameWord(name, unit.symbol) || SameWord(word, unit.word)) return &unit;
  }
  return nullptr;
}

// Takes from the front of `text` the characters that `wanted` accepts.
std::string_view Take(std::string_view& text, bool (*wanted)(unsigned char)) {
  const auto size =
      static_cast<size_t>(std::find_if_not(text.begin(), text.end(), wanted) - text.begin());
  const std::string_view taken = text.substr(0, size);
  text.remove_prefix(size);
  return taken;
}

// Takes one "1.5 hours".
std::optional<Wide> TakeDurationPart(std::string_view& text) {
  constexpr size_t kMaxDigits = 19;
  const std::string_view whole = Take(text, absl::ascii_isdigit);
  std::string_view fraction;
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    fraction = Take(text, absl::ascii_isdigit);
  }
  Take(text, absl::ascii_isspace);
  const Unit* unit = FindUnit(Take(text, absl::ascii_isalpha));
  Take(text, absl::ascii_isspace);
  const size_t digits = whole.size() + fraction.size();
  if (unit == nullptr || digits == 0 || digits > kMaxDigits) return std::nullopt;
  Wide count = 0;
  Wide scale = 1;
  for (const char digit : whole) count = count * 10 + (digit - '0');
  for (const char digit : fraction) {
    count = count * 10 + (digit - '0');
    scale *= 10;
  }
  count *= unit->nanoseconds;
  return count % scale == 0 ? std::optional(count / scale) : std::nullopt;
}

std::optional<int64_t> FindEnumValue(const Enum& type, std::string_view name) {
  const std::vector<size_t> alike = SpeltAlike(type, name);
  for (const size_t position : alike) {
    if (type.values[position].name == name || alike.size() == 1) return type.values[position].value;
  }
  return std::nullopt;
}

// The shortest text that reads back the same, and does not look like an integer.
template <typename T>
void AppendReal(T x, std::string& out) {
  if (std::isnan(x)) {
    out += "nan";
    return;
  }
  std::array<char, 48> buffer{};
  const bool plain = x == 0 || (std::fabs(x) >= T(1e-4) && std::fabs(x) < T(1e16));
  const char* end = std::to_chars(buffer.data(), buffer.data() + buffer.size(), x,
                                  plain ? std::chars_format::fixed : std::chars_format::scientific)
                        .ptr;
  const std::string_view text(buffer.data(), static_cast<size_t>(end - buffer.data()));
  out += text;
  if (plain && text.find('.') == std::string_view::npos) out += ".0";
}

// Gives false, and appends nothing, if the value has no name.
bool AppendEnumName(const Enum& type, uint64_t bits, std::string& out) {
  for (const EnumValue& value : type.values) {
    if (static_cast<uint64_t>(value.value) != bits) continue;
    out += value.name;
    return true;
  }
  if (!type.bit_flags || bits == 0) return false;
  const size_t start = out.size();
  for (const EnumValue& flag : type.values) {
    const auto mask = static_cast<uint64_t>(flag.value);
    if (mask == 0 || (bits & mask) != mask) continue;
    absl::StrAppend(&out, out.size() > start ? " " : "", flag.name);
    bits &= ~mask;
  }
  if (bits != 0) out.resize(start);
  return bits == 0;
}

void AppendDuration(int64_t nanoseconds, std::string& out) {
  if (nanoseconds == 0) {
    out += "0s";
    return;
  }
  // From days, as a query has no symbol for weeks.
  const auto* unit = std::find_if(kUnits.begin() + 1, kUnits.end(), [&](const Unit& candidate) {
    return nanoseconds % candidate.nanoseconds == 0;
  });
  absl::StrAppend(&out, nanoseconds / unit->nanoseconds, ToAbsl(unit->symbol));
}

}  // namespace

std::optional<Number> ParseNumber(std::string_view text) {
  text = NumberText(text);
  if (const auto n = ReadInteger<int64_t>(text)) return Number{Kind::kInt, Value::Int(*n)};
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  if (const auto n = ReadInteger<uint64_t>(text.substr(hex ? 2 : 0), hex ? 16 : 10)) {
    return Number{FitInt(*n).null() ? Kind::kUint : Kind::kInt, Value::Uint(*n)};
  }
  if (const auto x = ReadReal<double>(text)) return Number{Kind::kDouble, Value::Real(*x)};
  return std::nullopt;
}

std::optional<float> ParseFloat(std::string_view text) { return ReadReal<float>(NumberText(text)); }

std::optional<bool> ParseBool(std::string_view text) {
  text = Trimmed(text);
  for (const std::string_view word : {"true", "t", "yes", "y", "1"}) {
    if (SameWord(text, word)) return true;
  }
  for (const std::string_view word : {"false", "f", "no", "n", "0"}) {
    if (SameWord(text, word)) return false;
  }
  return std::nullopt;
}

std::optional<int64_t> ParseTime(std::string_view text) { return ParseTimestamp(Trimmed(text)); }

std::optional<int64_t> ParseDuration(std::string_view text) {
  text = Trimmed(text);
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  Wide total = 0;
  do {
    const std::optional<Wide> part = TakeDurationPart(text);
    if (!part) return std::nullopt;
    total += negative ? -*part : *part;
    if (FitInt(total).null()) return std::nullopt;
  } while (!text.empty());
  return static_cast<int64_t>(total);
}

std::optional<int64_t> ParseEnum(const Enum& type, std::string_view text) {
  if (!type.bit_flags) return FindEnumValue(type, text);
  int64_t mask = 0;
  for (const absl::string_view name :
       absl::StrSplit(ToAbsl(text), absl::ByAnyChar(" |"), absl::SkipEmpty())) {
    const std::optional<int64_t> flag = FindEnumValue(type, ToStd(name));
    if (!flag) return std::nullopt;
    mask |= *flag;
  }
  return mask;
}

void AppendValue(const ValueType& type, const Value& value, std::string& out) {
  const Enum* names = type.enumeration();
  if (names != nullptr && AppendEnumName(*names, value.bits(), out)) return;
  switch (type.kind) {
    case Kind::kBool:
      out += value.boolean() ? "true" : "false";
      break;
    case Kind::kUint:
      absl::StrAppend(&out, value.bits());
      break;
    case Kind::kFloat:
      AppendReal(static_cast<float>(value.real()), out);
      break;
    case Kind::kDouble:
      AppendReal(value.real(), out);
      break;
    case Kind::kTimestamp:
      AppendTimestamp(value.integer(), out);
      break;
    case Kind::kDuration:
      AppendDuration(value.integer(), out);
      break;
    case Kind::kText:
      out += value.text();
      break;
    default:
      absl::StrAppend(&out, value.integer());
  }
}

}  // namespace dquob::expr
