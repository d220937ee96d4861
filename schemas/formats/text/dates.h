// Dates and times as files spell them.
#ifndef DQUOB_SCHEMAS_FORMATS_TEXT_DATES_H_
#define DQUOB_SCHEMAS_FORMATS_TEXT_DATES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "schemas/formats/text/reader.h"

namespace dquob::reading {

// What a text means, in nanoseconds since 1970, under each order of day and month.
struct DateReadings {
  std::optional<int64_t> day_first;
  std::optional<int64_t> month_first;
  bool needs_order = false;  // It is spelt like 01/02/2024, whatever its numbers.

  bool any() const { return day_first || month_first; }
  bool ambiguous() const { return day_first && month_first && day_first != month_first; }
  // With kDetect, the only reading.
  std::optional<int64_t> In(DateOrder order) const;
};

// Reads ISO 8601, 2024.01.31, 31.01.2024, 1/31/24, 31 Jan 2024 and January 31, 2024; each with any
// weekday before it, and any time, AM or PM and zone after it.
DateReadings ReadDate(std::string_view text);

// The end of a message about a date that has two readings.
inline constexpr std::string_view kAmbiguousDate =
    "is ambiguous, as day and month cannot be told apart; give --date-order dmy or mdy";

// Learns the order of day and month from the dates of one column.
class DateGuess {
 public:
  // `given` is the user's order, or kDetect.
  explicit DateGuess(DateOrder given)
      : day_first_(given != DateOrder::kMonthFirst), month_first_(given != DateOrder::kDayFirst) {}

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
  // If they cannot: why, and where.
  std::string Doubt() const;
  uint64_t doubt_line() const { return example_line_; }

 private:
  bool day_first_;
  bool month_first_;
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
