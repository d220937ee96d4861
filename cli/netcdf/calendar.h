// The calendars of the CF conventions, and the timestamps that their dates are given.
#ifndef DQUOB_CLI_NETCDF_CALENDAR_H_
#define DQUOB_CLI_NETCDF_CALENDAR_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace dquob::cli::netcdf {

enum class Calendar : uint8_t {
  kStandard,  // Julian before 15 October 1582, and Gregorian from then on.
  kGregorian,
  kJulian,
  kNoLeap,
  kAllLeap,
  k360Day,
};

inline constexpr int64_t kDayNs = 86'400'000'000'000;

// A moment as its calendar names it.
struct Label {
  int64_t year = 0;  // The year before 1 is 0.
  int month = 1;
  int day = 1;
  int64_t ns_of_day = 0;
};

// By the value of a `calendar` attribute, which may be empty.
std::optional<Calendar> CalendarNamed(std::string_view name);

// Whether, in the years that timestamps cover, it has dates that the real calendar lacks.
bool HasUnrealDates(Calendar calendar);

int DaysInMonth(Calendar calendar, int64_t year, int month);

// These number a calendar's days consecutively. The time of day is left out.
int64_t DayNumber(Calendar calendar, const Label& label);
Label LabelOfDay(Calendar calendar, int64_t day_number);

// Whether the real calendar has this date.
bool IsRealDate(const Label& label);

// The timestamp with the same label, or nothing outside the years 1678 to 2261. A date that the
// real calendar lacks is placed in the last millisecond of its month, a nanosecond for each of its
// seconds, so that moments keep their order and their month.
std::optional<int64_t> TimestampOf(const Label& label);

// Such as "2001-02-30T12:00:00".
std::string FormatLabel(const Label& label);

}  // namespace dquob::cli::netcdf

#endif  // DQUOB_CLI_NETCDF_CALENDAR_H_
