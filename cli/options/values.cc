#include "cli/options/values.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "cli/options/command.h"

namespace dquob::cli {
namespace {

constexpr Choice<double> kSizeUnits[] = {
    {"", 1},       {"b", 1},        {"kb", 1e3},     {"kib", 0x1p10}, {"k", 0x1p10},
    {"mb", 1e6},   {"mib", 0x1p20}, {"m", 0x1p20},   {"gb", 1e9},     {"gib", 0x1p30},
    {"g", 0x1p30}, {"tb", 1e12},    {"tib", 0x1p40}, {"t", 0x1p40},
};

}  // namespace

absl::StatusOr<absl::Duration> ParseDuration(std::string_view text) {
  // Abseil knows no days, so they are read as hours and scaled.
  const size_t day_mark = text.find('d');
  const bool has_days = day_mark != std::string_view::npos;
  const std::string_view count = has_days ? text.substr(0, day_mark) : "0";
  const std::string_view rest = has_days ? text.substr(day_mark + 1) : text;
  absl::Duration days;
  absl::Duration remainder;
  if (count.find_first_not_of("0123456789.") == std::string_view::npos &&
      absl::ParseDuration(Cat(count, "h"), &days) &&
      ((has_days && rest.empty()) || absl::ParseDuration(ToAbsl(rest), &remainder)) &&
      remainder >= absl::ZeroDuration()) {
    const absl::Duration duration = days * 24 + remainder;
    if (duration <= absl::Nanoseconds(INT64_MAX)) return duration;
  }
  return Invalid("expected a duration such as 500ms, 30s, 5m, 2h or 7d, not '", text, "'");
}

absl::StatusOr<absl::Duration> ParseTimeout(std::string_view text) {
  return text == "inf" ? absl::InfiniteDuration() : ParseDuration(text);
}

absl::StatusOr<size_t> ParseSize(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789. "), text.size());
  const std::string unit = absl::AsciiStrToLower(ToAbsl(text.substr(digits)));
  double number = 0;
  if (absl::SimpleAtod(ToAbsl(text.substr(0, digits)), &number)) {
    for (const auto& [word, scale] : kSizeUnits) {
      const double bytes = number * scale;
      if (word == unit && bytes >= 1 && bytes < 0x1p62) return static_cast<size_t>(bytes);
    }
  }
  return Invalid("expected a size such as 4096, 500kB or 64MiB, not '", text, "'");
}

absl::StatusOr<uint64_t> ParseCount(std::string_view text) {
  int64_t count = 0;
  if (absl::SimpleAtoi(ToAbsl(text), &count) && count >= 0) return static_cast<uint64_t>(count);
  return Invalid("expected a whole number, 0 or more, not '", text, "'");
}

absl::StatusOr<uint32_t> ParseFew(std::string_view text) {
  uint32_t count = 0;
  if (absl::SimpleAtoi(ToAbsl(text), &count) && count > 0) return count;
  return Invalid("expected a number from 1, not '", text, "'");
}

absl::StatusOr<double> ParsePositive(std::string_view text) {
  double number = 0;
  if (absl::SimpleAtod(ToAbsl(text), &number) && std::isfinite(number) && number > 0) return number;
  return Invalid("expected a number above 0, not '", text, "'");
}

std::optional<std::pair<std::string, std::string>> SplitNamed(std::string_view text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string_view::npos) return std::nullopt;
  return std::pair(std::string(text.substr(0, equals)), std::string(text.substr(equals + 1)));
}

absl::Status CheckExclusive(const Arguments& arguments, std::string_view one,
                            std::string_view other) {
  if (!arguments.Has(one) || !arguments.Has(other)) return absl::OkStatus();
  return Invalid("give ", one, " or ", other, ", not both");
}

}  // namespace dquob::cli
