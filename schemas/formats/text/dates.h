// Dates and times as files spell them.
#ifndef DQUOB_SCHEMAS_FORMATS_TEXT_DATES_H_
#define DQUOB_SCHEMAS_FORMATS_TEXT_DATES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "schemas/formats/text/reader.h"

namespace dquob::reading {

// What a text means, in nanoseconds since 1970, under each order of day, month and year.
struct DateReadings {
  std::optional<int64_t> day_first;
  std::optional<int64_t> month_first;
  std::optional<int64_t> year_first;
  bool needs_order = false;  // It is spelt like 01/02/2024, whatever its numbers.
  bool may_be_code = false;  // It is spelt like 22.04.01, as versions are too.

  bool any() const { return day_first || month_first || year_first; }
  bool ambiguous() const;
  // With kDetect, the only reading.
  std::optional<int64_t> In(DateOrder order) const;
};

// Reads ISO 8601, 2024.01.31, 31.01.2024, 1/31/24, 24-01-31, 31 Jan 2024 and January 31, 2024;
// each with any weekday before it, and any time, AM or PM and zone after it.
DateReadings ReadDate(std::string_view text);

// The end of a message about a date that has several readings.
inline constexpr std::string_view kAmbiguousDate =
    "is ambiguous, as day, month and year cannot be told apart; give --date-order dmy, mdy or ymd";

// Learns the order of day and month from the dates of one column. It never takes a year of two
// digits to come first unless it is told so.
class DateGuess {
 public:
  // `given` is the user's order, or kDetect.
  explicit DateGuess(DateOrder given)
      : given_(given),
        day_first_(given == DateOrder::kDetect || given == DateOrder::kDayFirst),
        month_first_(given == DateOrder::kDetect || given == DateOrder::kMonthFirst),
        year_first_(given == DateOrder::kDetect || given == DateOrder::kYearFirst) {}

  // Whether `text` is a date in some order.
  bool See(std::string_view text, uint64_t line);

  bool needs_order() const { return needs_order_; }
  // Whether any of the dates has a time of day.
  bool has_time() const { return has_time_; }
  // The one order that fits all of the dates, or else kDetect.
  DateOrder order() const;

  // Whether the dates can be read, if the rest of the file is in the order `elsewhere`. `open` says
  // that more may follow.
  bool Readable(DateOrder elsewhere, bool open) const;
  // If they cannot: whether they are surely dates, of which only the place of the year is in doubt.
  bool YearInDoubt() const { return day_first_ && year_first_ && !month_first_ && !may_be_codes_; }
  // If they cannot: why, and where.
  std::string Doubt() const;
  uint64_t doubt_line() const { return example_line_; }
  // If order() is day first, though every date could also start with its year: a warning of that.
  std::string Caveat() const;

 private:
  DateOrder given_;
  bool day_first_;
  bool month_first_;
  bool year_first_;
  // While day first and year first are both possible: the sum of the steps between dates under
  // each.
  double day_first_steps_ = 0;
  double year_first_steps_ = 0;
  // Likewise: whether, with the year first, the dates are one day of each year, or firsts of
  // months.
  bool may_be_yearly_ = true;
  bool may_be_monthly_ = true;
  DateReadings previous_;
  bool may_be_codes_ = false;
  bool needs_order_ = false;
  bool ambiguous_ = false;
  bool has_time_ = false;
  std::string example_;
  uint64_t example_line_ = 0;
};

// The order that the columns of a file agree on.
class DateEvidence {
 public:
  void Add(const DateGuess& column) {
    day_first_ |= column.order() == DateOrder::kDayFirst;
    month_first_ |= column.order() == DateOrder::kMonthFirst;
  }
  bool conflicting() const { return day_first_ && month_first_; }
  DateOrder order() const;

 private:
  bool day_first_ = false;
  bool month_first_ = false;
};

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_TEXT_DATES_H_
