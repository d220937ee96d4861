#include "query/expr/spelling.h"

#include <charconv>
#include <cmath>
#include <string>
#include <system_error>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/charconv.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "query/expr/numbers.h"
#include "query/syntax/literals.h"
#include "schemas/formats/json/json_writer.h"
#include "schemas/lookup.h"
#include "schemas/number_text.h"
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

std::optional<int64_t> FindEnumValue(const Enum& type, std::string_view name) {
  const std::vector<size_t> alike = SpeltAlike(type, name);
  for (const size_t position : alike) {
    if (type.values[position].name == name || alike.size() == 1) return type.values[position].value;
  }
  return std::nullopt;
}

// As output has it, but with SQL's words for what is not finite.
void AppendReal(double x, Kind kind, std::string& out) {
  if (std::isnan(x)) {
    out += "nan";
  } else if (std::isinf(x)) {
    out += x < 0 ? "-inf" : "inf";
  } else if (kind == Kind::kFloat) {
    AppendFloat(static_cast<float>(x), out);
  } else {
    AppendDouble(x, out);
  }
}

// "2013-01-31" or "2013-01-31 22:00:00.5": ISO 8601 without its letters.
void AppendTime(int64_t timestamp, bool is_date, std::string& out) {
  constexpr size_t kDateLength = std::string_view("2013-01-31").size();
  const size_t date_end = out.size() + kDateLength;
  AppendTimestamp(timestamp, out);
  out[date_end] = ' ';
  out.resize(is_date && IsMidnight(timestamp) ? date_end : out.size() - 1);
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
  const absl::StatusOr<int64_t> nanoseconds = ReadInterval(text);
  return nanoseconds.ok() ? std::optional(*nanoseconds) : std::nullopt;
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
  if (names != nullptr && AppendEnumName(*names, value.integer(), out)) return;
  switch (type.kind) {
    case Kind::kBool:
      out += value.boolean() ? "true" : "false";
      break;
    case Kind::kUint:
      absl::StrAppend(&out, value.bits());
      break;
    case Kind::kFloat:
    case Kind::kDouble:
      AppendReal(value.real(), type.kind, out);
      break;
    case Kind::kTimestamp:
      AppendTime(value.integer(), type.is_date(), out);
      break;
    case Kind::kDuration:
      out += PrintDuration(value.integer());
      break;
    case Kind::kText:
      out += value.text();
      break;
    default:
      absl::StrAppend(&out, value.integer());
  }
}

}  // namespace dquob::expr
