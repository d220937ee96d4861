// Timestamps as days and times of day, in UTC.
#ifndef DQUOB_QUERY_EXPR_FUNCTIONS_CALENDAR_H_
#define DQUOB_QUERY_EXPR_FUNCTIONS_CALENDAR_H_

#include <chrono>
#include <cstdint>
#include <optional>

#include "query/expr/numbers.h"

namespace dquob::expr {

// In nanoseconds.
inline constexpr int64_t kMicrosecond = 1000;
inline constexpr int64_t kMillisecond = 1000 * kMicrosecond;
inline constexpr int64_t kSecond = 1000 * kMillisecond;
inline constexpr int64_t kMinute = 60 * kSecond;
inline constexpr int64_t kHour = 60 * kMinute;
inline constexpr int64_t kDay = 24 * kHour;
inline constexpr int64_t kWeek = 7 * kDay;

// A day, counted from 1970-01-01.
class Day {
 public:
  explicit Day(int64_t number) : number_(number) {}
  static Day Of(int64_t timestamp) { return Day(FloorDivide(timestamp, kDay)); }
  // A month past 12 runs on into later years.
  static Day FirstOf(int64_t year, int64_t month) {
    const std::chrono::year_month first =
        std::chrono::year(static_cast<int>(year)) / std::chrono::January +
        std::chrono::months(month - 1);
    return Day(std::chrono::sys_days(first / 1).time_since_epoch().count());
  }

  int64_t number() const { return number_; }
  Wide start() const { return Wide{number_} * kDay; }

  int64_t year() const { return static_cast<int>(date().year()); }
  int64_t month() const { return static_cast<unsigned>(date().month()); }
  int64_t day() const { return static_cast<unsigned>(date().day()); }
  int64_t day_of_year() const { return number_ - FirstOf(year(), 1).number_ + 1; }
  // From Monday as 1 to Sunday as 7.
  int64_t iso_weekday() const { return FloorModulo<int64_t>(number_ + 3, 7) + 1; }
  // An ISO week belongs to the year of its Thursday.
  int64_t iso_year() const { return thursday().year(); }
  int64_t iso_week() const { return (thursday().day_of_year() - 1) / 7 + 1; }

 private:
  std::chrono::year_month_day date() const {
    return std::chrono::sys_days(std::chrono::days(number_));
  }
  Day thursday() const { return Day(number_ - iso_weekday() + 4); }

  int64_t number_;
};

struct Node;

// Equal periods of time, in nanoseconds or else in months. One starts that many after 1970.
struct Periods {
  int64_t length = 0;
  int64_t origin = 0;
  bool in_months = false;
};

// The periods whose starts `call` gives, if it is date_trunc(), a cast to DATE, or a time_bucket()
// with constants. `timestamp` is set to its argument.
std::optional<Periods> PeriodsOf(const Node& call, const Node*& timestamp);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_FUNCTIONS_CALENDAR_H_
