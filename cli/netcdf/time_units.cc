#include "cli/netcdf/time_units.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "absl/numeric/int128.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "base/status.h"
#include "re2/re2.h"

namespace dquob::cli::netcdf {
namespace {

constexpr int64_t kMicro = 1000;
constexpr int64_t kMilli = 1000 * kMicro;
constexpr int64_t kSecond = 1000 * kMilli;
constexpr int64_t kMinute = 60 * kSecond;
constexpr int64_t kHour = 60 * kMinute;
constexpr long double kFarthestDays = 3e10;
// CDO writes this for what it calls an absolute time axis.
constexpr std::string_view kDateDigits = "day as %y%m%d.%f";

struct TimeUnit {
  const char* spellings;
  int64_t ns;
  int months = 0;
};

constexpr std::array<TimeUnit, 11> kTimeUnits = {{
    {"nanosec(ond)?s?|nsecs?|ns", 1},
    {"microsec(ond)?s?|usecs?|us|µs|μs", kMicro},
    {"millisec(ond)?s?|msecs?|ms", kMilli},
    {"sec(ond)?s?|s", kSecond},
    {"min(ute)?s?", kMinute},
    {"hours?|hrs?|h", kHour},
    {"days?|d", kDayNs},
    {"weeks?", 7 * kDayNs},
    {"common_years?", 365 * kDayNs},
    {"(calendar[ _])?mon(th)?s?", 0, 1},
    {"(calendar[ _])?(years?|yrs?)", 0, 12},
}};

std::string Tidied(std::string_view units) {
  std::string text = absl::AsciiStrToLower(ToAbsl(units));
  absl::RemoveExtraAsciiWhitespace(&text);
  return text;
}

int NumberOr(const std::string& digits, int absent) {
  int number = 0;
  return absl::SimpleAtoi(digits, &number) ? number : absent;
}

// The time of day in UTC, which a zone may move out of the day.
std::optional<int64_t> ParseTimeOfDay(const std::string& text) {
  static constexpr LazyRE2 kClock = {
      R"((?:[ t_]+(\d\d?)(?::?(\d\d?)(?::?(\d\d?)(?:\.(\d*))?)?)?)?)"
      R"( ?(?:z|utc?|gmt)? ?(?:([ +-])(\d\d?)(?::?(\d\d))?)?(?: ?utc)?)"};
  std::array<std::string, 7> parts;
  auto& [hour, minute, second, fraction, sign, zone_hour, zone_minute] = parts;
  if (!RE2::FullMatch(text, *kClock, &hour, &minute, &second, &fraction, &sign, &zone_hour,
                      &zone_minute) ||
      NumberOr(hour, 0) > 24 || NumberOr(minute, 0) > 59 || NumberOr(second, 0) > 60 ||
      NumberOr(zone_hour, 0) > 23) {
    return std::nullopt;
  }
  fraction.resize(9, '0');
  const int64_t zone = NumberOr(zone_hour, 0) * kHour + NumberOr(zone_minute, 0) * kMinute;
  return NumberOr(hour, 0) * kHour + NumberOr(minute, 0) * kMinute + NumberOr(second, 0) * kSecond +
         NumberOr(fraction, 0) + (sign == "-" ? zone : -zone);
}

bool IsDateOf(Calendar calendar, const Label& label) {
  return label.month >= 1 && label.month <= 12 && label.day >= 1 &&
         label.day <= DaysInMonth(calendar, label.year, label.month);
}

std::optional<Label> ParseOrigin(const std::string& text, Calendar calendar) {
  static constexpr LazyRE2 kCompact = {R"((\d{4})(\d\d)(\d\d)(\D.*|))"};
  static constexpr LazyRE2 kSpread = {R"(([+-]?\d{1,7})(?:[-/] ?(\d\d?)(?:[-/] ?(\d\d?))?)?(.*))"};
  std::array<std::string, 4> parts;
  auto& [year, month, day, rest] = parts;
  if (!RE2::FullMatch(text, *kCompact, &year, &month, &day, &rest) &&
      !RE2::FullMatch(text, *kSpread, &year, &month, &day, &rest)) {
    return std::nullopt;
  }
  const std::optional<int64_t> time_of_day = ParseTimeOfDay(rest);
  if (!time_of_day) return std::nullopt;
  Label origin = {NumberOr(year, 0), NumberOr(month, 1), NumberOr(day, 1), *time_of_day};
  // These two go from 1 BC, written as -1, straight to AD 1.
  if (calendar == Calendar::kStandard || calendar == Calendar::kJulian) {
    if (origin.year == 0) return std::nullopt;
    if (origin.year < 0) ++origin.year;
  }
  return IsDateOf(calendar, origin) ? std::optional(origin) : std::nullopt;
}

// `count` units as nanoseconds.
absl::int128 Elapsed(long double count, double error, int64_t unit_ns) {
  const long double whole = std::floor(count);
  const absl::int128 whole_ns = absl::int128(whole) * unit_ns;
  if (whole == count) return whole_ns;
  const long double part = (count - whole) * static_cast<long double>(unit_ns);
  const long double slack = std::max<long double>(error * static_cast<double>(unit_ns),
                                                  unit_ns >= kMinute ? kMicro / 2 : 0);
  for (const int64_t grain : {kHour, kMinute, kSecond, kMilli, kMicro}) {
    const int64_t near = std::llround(part / static_cast<long double>(grain)) * grain;
    if (grain < unit_ns && std::abs(static_cast<long double>(near) - part) <= slack) {
      return whole_ns + near;
    }
  }
  return whole_ns + static_cast<int64_t>(std::llround(part));
}

Label After(Calendar calendar, int64_t day_number, absl::int128 ns) {
  auto days = static_cast<int64_t>(ns / kDayNs);
  if (ns < absl::int128(days) * kDayNs) --days;
  Label label = LabelOfDay(calendar, day_number + days);
  label.ns_of_day = static_cast<int64_t>(ns - absl::int128(days) * kDayNs);
  return label;
}

// Splits `units` at "since" or one of its synonyms.
bool SplitUnits(const std::string& units, std::string& unit, std::string& origin) {
  static constexpr LazyRE2 kSince = {"(.+?)(?: since | after | from | ref | ?@ ?)(.+)"};
  return RE2::FullMatch(units, *kSince, &unit, &origin);
}

const TimeUnit* FindTimeUnit(const std::string& spelling) {
  const auto* const found = std::ranges::find_if(
      kTimeUnits, [&](const TimeUnit& unit) { return RE2::FullMatch(spelling, unit.spellings); });
  return found == kTimeUnits.end() ? nullptr : found;
}

}  // namespace

bool TimeUnits::AreMeant(std::string_view units) {
  const std::string text = Tidied(units);
  std::string unit;
  std::string origin;
  return text == kDateDigits || text.find(" since ") != std::string::npos ||
         (SplitUnits(text, unit, origin) && FindTimeUnit(unit) != nullptr);
}

absl::StatusOr<TimeUnits> TimeUnits::Parse(std::string_view units, std::string_view calendar) {
  const std::optional<Calendar> known = CalendarNamed(calendar);
  if (!known) return Invalid("its calendar, '", calendar, "', is not one that has dates");
  TimeUnits parsed;
  parsed.calendar_ = *known;
  const std::string text = Tidied(units);
  if (text == kDateDigits) return parsed;

  std::string unit_text;
  std::string origin_text;
  const TimeUnit* unit =
      SplitUnits(text, unit_text, origin_text) ? FindTimeUnit(unit_text) : nullptr;
  if (unit == nullptr) return Invalid("its units, '", units, "', do not start with a unit of time");
  const std::optional<Label> origin = ParseOrigin(origin_text, *known);
  if (!origin) {
    return Invalid("its units, '", units,
                   "', do not end with a date of its calendar, as YYYY-MM-DD");
  }
  parsed.unit_ns_ = unit->ns;
  parsed.unit_months_ = unit->months;
  parsed.origin_ = *origin;
  parsed.origin_day_ = DayNumber(*known, *origin);
  return parsed;
}

std::optional<Label> TimeUnits::LabelOf(long double value, double error) const {
  const long double unit_days = unit_ns_ > 0 ? static_cast<long double>(unit_ns_) / kDayNs : 366;
  if (!std::isfinite(value) || std::abs(value) * unit_days > kFarthestDays) return std::nullopt;
  if (unit_ns_ > 0) {
    return After(calendar_, origin_day_, Elapsed(value, error, unit_ns_) + origin_.ns_of_day);
  }
  if (unit_months_ == 0) {
    const auto digits = static_cast<int>(value);
    const Label date = {digits / 10'000, digits / 100 % 100, digits % 100};
    if (!IsDateOf(calendar_, date)) return std::nullopt;
    return After(calendar_, DayNumber(calendar_, date), Elapsed(value - digits, error, kDayNs));
  }
  // Months differ in length, so whole ones move the label, and a fraction is of the month reached.
  error *= unit_months_;
  long double months = value * unit_months_;
  if (std::abs(months - std::round(months)) <= error) months = std::round(months);
  const long double index = std::floor(months) + origin_.month - 1;
  const long double years = std::floor(index / 12);
  Label date = {origin_.year + static_cast<int64_t>(years),
                static_cast<int>(index - years * 12) + 1};
  const int days = DaysInMonth(calendar_, date.year, date.month);
  date.day = std::min(origin_.day, days);
  return After(calendar_, DayNumber(calendar_, date),
               Elapsed(months - std::floor(months), error, days * kDayNs) + origin_.ns_of_day);
}

}  // namespace dquob::cli::netcdf
