// What the numbers of a time variable mean, by its attributes `units` and `calendar`.
#ifndef DQUOB_CLI_NETCDF_TIME_UNITS_H_
#define DQUOB_CLI_NETCDF_TIME_UNITS_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "cli/netcdf/calendar.h"

namespace dquob::cli::netcdf {

class TimeUnits {
 public:
  // Whether `units` is meant to give times, as "days since launch" is, readable or not.
  static bool AreMeant(std::string_view units);
  static absl::StatusOr<TimeUnits> Parse(std::string_view units, std::string_view calendar);

  Calendar calendar() const { return calendar_; }

  // The moment that `value` stands for, or nothing if there is none within 100 million years.
  // `error` is how far storing it may have moved a value that is not whole. The roundest time
  // within that distance is taken, so that a 24th of a day is 01:00 and not just before.
  std::optional<Label> LabelOf(long double value, double error) const;

 private:
  Calendar calendar_ = Calendar::kStandard;
  // A unit is one of these. With neither, a value is the digits of a date: 20010228.5.
  int64_t unit_ns_ = 0;
  int unit_months_ = 0;
  Label origin_;  // In UTC, so its time of day may lie outside the day.
  int64_t origin_day_ = 0;
};

}  // namespace dquob::cli::netcdf

#endif  // DQUOB_CLI_NETCDF_TIME_UNITS_H_
