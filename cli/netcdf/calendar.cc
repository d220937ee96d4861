#include "cli/netcdf/calendar.h"

#include <array>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/time/civil_time.h"

namespace dquob::cli::netcdf {
namespace {

constexpr int64_t kSecondNs = 1'000'000'000;
// Real calendars count from 1970-01-01 Gregorian, which is day 719,530 of the Julian era.
constexpr int64_t kJulianEpoch = 719'530;
constexpr int64_t kFirstGregorianDay = -141'427;

bool IsLeapYear(Calendar calendar, int64_t year) {
  if (calendar == Calendar::kNoLeap || calendar == Calendar::kAllLeap) {
    return calendar == Calendar::kAllLeap;
  }
  const bool is_julian =
      calendar == Calendar::kJulian || (calendar == Calendar::kStandard && year <= 1582);
  return year % 4 == 0 && (is_julian || year % 100 != 0 || year % 400 == 0);
}

// Not for kStandard.
int64_t FirstDayOfYear(Calendar calendar, int64_t year) {
  switch (calendar) {
    case Calendar::kNoLeap:
      return year * 365;
    case Calendar::kAllLeap:
      return year * 366;
    case Calendar::k360Day:
      return year * 360;
    case Calendar::kJulian:
      return year * 365 + ((year + 3) >> 2) - kJulianEpoch;
    default:
      return absl::CivilDay(year) - absl::CivilDay(1970);
  }
}

}  // namespace

std::optional<Calendar> CalendarNamed(std::string_view name) {
  std::string word;
  for (const char c : name) {
    if (absl::ascii_isalnum(c)) word += absl::ascii_tolower(c);
  }
  if (word.empty() || word == "standard" || word == "gregorian" || word == "utc" || word == "tai") {
    return Calendar::kStandard;
  }
  if (word == "prolepticgregorian" || word == "iso8601") return Calendar::kGregorian;
  if (word == "julian") return Calendar::kJulian;
  if (word == "noleap" || word.starts_with("365")) return Calendar::kNoLeap;
  if (word == "allleap" || word.starts_with("366")) return Calendar::kAllLeap;
  if (word == "thirtydaymonths" || word.starts_with("360")) return Calendar::k360Day;
  return std::nullopt;
}

bool HasUnrealDates(Calendar calendar) {
  return calendar == Calendar::kJulian || calendar == Calendar::kAllLeap ||
         calendar == Calendar::k360Day;
}

int DaysInMonth(Calendar calendar, int64_t year, int month) {
  constexpr std::array<int, 12> kDays = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  if (calendar == Calendar::k360Day) return 30;
  return month == 2 && IsLeapYear(calendar, year) ? 29 : kDays[month - 1];
}

int64_t DayNumber(Calendar calendar, const Label& label) {
  if (calendar == Calendar::kStandard) {
    const bool is_early = std::tie(label.year, label.month, label.day) < std::tuple(1582, 10, 15);
    calendar = is_early ? Calendar::kJulian : Calendar::kGregorian;
  }
  int64_t number = FirstDayOfYear(calendar, label.year) + label.day - 1;
  for (int month = 1; month < label.month; ++month) {
    number += DaysInMonth(calendar, label.year, month);
  }
  return number;
}

Label LabelOfDay(Calendar calendar, int64_t day_number) {
  if (calendar == Calendar::kStandard) {
    calendar = day_number < kFirstGregorianDay ? Calendar::kJulian : Calendar::kGregorian;
  }
  // Every calendar repeats in 400 years, so this guess is within a year or two.
  const int64_t origin = FirstDayOfYear(calendar, 0);
  Label label = {.year =
                     (day_number - origin) * 400 / (FirstDayOfYear(calendar, 400) - origin) + 1};
  while (FirstDayOfYear(calendar, label.year) > day_number) --label.year;
  label.day += static_cast<int>(day_number - FirstDayOfYear(calendar, label.year));
  while (label.day > DaysInMonth(calendar, label.year, label.month)) {
    label.day -= DaysInMonth(calendar, label.year, label.month++);
  }
  return label;
}

bool IsRealDate(const Label& label) {
  return label.day <= DaysInMonth(Calendar::kGregorian, label.year, label.month);
}

std::optional<int64_t> TimestampOf(const Label& label) {
  if (label.year < 1678 || label.year > 2261) return std::nullopt;
  const int64_t time = DayNumber(Calendar::kGregorian, label) * kDayNs + label.ns_of_day;
  if (IsRealDate(label)) return time;
  const int64_t month_end =
      DayNumber(Calendar::kGregorian, {.year = label.year, .month = label.month + 1}) * kDayNs;
  return month_end - kSecondNs / 1000 + (time - month_end) / kSecondNs;
}

std::string FormatLabel(const Label& label) {
  const int64_t seconds = label.ns_of_day / kSecondNs;
  std::string text =
      absl::StrFormat("%0*d-%02d-%02dT%02d:%02d:%02d", label.year < 0 ? 5 : 4, label.year,
                      label.month, label.day, seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (label.ns_of_day % kSecondNs == 0) return text;
  absl::StrAppendFormat(&text, ".%09d", label.ns_of_day % kSecondNs);
  return text.erase(text.find_last_not_of('0') + 1);
}

}  // namespace dquob::cli::netcdf
