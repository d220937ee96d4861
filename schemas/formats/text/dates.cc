#include "schemas/formats/text/dates.h"

#include <array>
#include <cstdlib>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/civil_time.h"
#include "absl/time/time.h"
#include "base/status.h"
#include "schemas/formats/text/input.h"
#include "schemas/timestamp.h"

namespace dquob::reading {
namespace {

constexpr size_t kShortestDate = 6;
constexpr size_t kLongestDate = 64;
// As in POSIX, 69 is 1969 and 68 is 2068.
constexpr int kFirstShortYear = 69;

constexpr std::array<std::string_view, 12> kMonths = {
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdays = {
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};

struct Number {
  int value = 0;
  size_t digits = 0;

  bool IsDayOrMonth() const { return digits == 1 || digits == 2; }
  bool IsYear() const { return digits == 2 || digits == 4; }
  int Year() const {
    if (digits == 4) return value;
    return value + (value < kFirstShortYear ? 2000 : 1900);
  }
};

class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }

  bool Take(std::string_view word) {
    const bool there = absl::StartsWithIgnoreCase(ToAbsl(rest_), ToAbsl(word));
    if (there) rest_.remove_prefix(word.size());
    return there;
  }

  std::string_view TakeAny(std::string_view characters) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_not_of(characters));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  Number TakeNumber() {
    Number number;
    for (; number.digits < 5 && !rest_.empty() && absl::ascii_isdigit(rest_.front());
         ++number.digits, rest_.remove_prefix(1)) {
      number.value = number.value * 10 + (rest_.front() - '0');
    }
    return number;
  }

  // The position, from 1, of the name that comes next, whole or cut to three or more letters.
  int TakeName(std::span<const std::string_view> names) {
    size_t length = 0;
    while (length < rest_.size() && absl::ascii_isalpha(rest_[length])) ++length;
    for (size_t i = 0; length >= 3 && i < names.size(); ++i) {
      if (length <= names[i].size() && Take(names[i].substr(0, length))) {
        return static_cast<int>(i) + 1;
      }
    }
    return 0;
  }

 private:
  std::string_view rest_;
};

struct Date {
  int year = 0;
  int month = 0;
  int day = 0;
  bool needs_order = false;  // `day` is the one that came first.
  bool reversible = false;   // The year has two digits, and so has the day, which came first.
  bool may_be_code = false;
};

constexpr std::string_view kGaps = " ,-./";

std::optional<Date> TakeNamedDate(Scanner& in, int month, Number day) {
  const bool could_be_year = day.digits == 2;
  in.TakeAny(kGaps);
  if (day.digits == 0) day = in.TakeNumber();
  in.TakeAny(kGaps);
  const Number year = in.TakeNumber();
  if (day.digits == 4 && year.IsDayOrMonth()) return Date{day.value, month, year.value};
  if (!day.IsDayOrMonth() || !year.IsYear()) return std::nullopt;
  return Date{year.Year(), month, day.value, false, could_be_year && year.digits == 2};
}

std::optional<Date> TakeDate(Scanner& in) {
  if (in.TakeName(kWeekdays) != 0) in.TakeAny(kGaps);
  const Number first = in.TakeNumber();
  const std::string_view gap = first.digits > 0 ? in.TakeAny(kGaps) : "";
  if (const int month = in.TakeName(kMonths)) return TakeNamedDate(in, month, first);
  if (gap != "-" && gap != "/" && gap != ".") return std::nullopt;
  const Number second = in.TakeNumber();
  if (!second.IsDayOrMonth() || !in.Take(gap)) return std::nullopt;
  const Number third = in.TakeNumber();
  if (first.digits == 4 && third.IsDayOrMonth()) {
    // 2024.1.2 is more often a version.
    if (gap == "." && second.digits + third.digits < 4) return std::nullopt;
    return Date{first.value, second.value, third.value};
  }
  if (!first.IsDayOrMonth() || !third.IsYear()) return std::nullopt;
  const bool may_be_code = gap != "/" && third.digits == 2 && in.rest().empty();
  // 1.2.10 is a version.
  if (may_be_code && first.digits + second.digits < 4) return std::nullopt;
  return Date{third.Year(), second.value, first.value, true, first.digits == 2 && third.digits == 2,
              may_be_code};
}

// What follows the date, rewritten as ISO 8601.
std::optional<std::string> TakeTime(Scanner& in) {
  if (in.rest().empty()) return "";
  if (in.TakeAny(" ,T").empty()) return std::nullopt;
  Number hour = in.TakeNumber();
  if (!hour.IsDayOrMonth()) return std::nullopt;
  const std::string_view finer = in.TakeAny("0123456789:.,");
  if (!in.Take("\u202F")) in.TakeAny(" ");
  const bool afternoon = in.Take("pm");
  if (afternoon || in.Take("am")) {
    if (hour.value < 1 || hour.value > 12) return std::nullopt;
    hour.value = hour.value % 12 + (afternoon ? 12 : 0);
    in.TakeAny(" ");
  }
  if (!in.Take("GMT")) in.Take("UTC");
  return Cat("T", hour.value, finer, in.rest());
}

absl::CivilSecond CivilOf(int64_t ns) {
  return absl::ToCivilSecond(absl::FromUnixNanos(ns), absl::UTCTimeZone());
}

bool DifferOnlyInYear(int64_t one_ns, int64_t other_ns) {
  const absl::CivilSecond one = CivilOf(one_ns);
  const absl::CivilSecond other = CivilOf(other_ns);
  return one.month() == other.month() && one.day() == other.day() &&
         one - absl::CivilSecond(absl::CivilDay(one)) ==
             other - absl::CivilSecond(absl::CivilDay(other));
}

}  // namespace

bool DateReadings::ambiguous() const {
  if (!needs_order) return false;
  return may_be_code || (day_first && month_first && day_first != month_first) ||
         (year_first && year_first != day_first);
}

std::optional<int64_t> DateReadings::In(DateOrder order) const {
  if (order == DateOrder::kDetect) {
    if (ambiguous()) return std::nullopt;
    return day_first ? day_first : month_first;
  }
  if (order == DateOrder::kYearFirst) return year_first;
  return order == DateOrder::kDayFirst ? day_first : month_first;
}

DateReadings ReadDate(std::string_view text) {
  if (text.size() < kShortestDate || text.size() > kLongestDate) return {};
  if (const std::optional<int64_t> time = ParseTimestamp(text)) return {time, time, time};
  Scanner in(text);
  const std::optional<Date> date = TakeDate(in);
  const std::optional<std::string> time = date ? TakeTime(in) : std::nullopt;
  if (!date || !time) return {};
  const auto parse = [&](int year, int month, int day) {
    return ParseTimestamp(Cat(year, "-", month, "-", day, *time));
  };
  const std::optional<int64_t> straight = parse(date->year, date->month, date->day);
  DateReadings readings = {straight, straight, straight, date->needs_order, date->may_be_code};
  if (date->needs_order) {
    readings.month_first = parse(date->year, date->day, date->month);
    readings.year_first.reset();
  }
  if (date->reversible) {
    readings.year_first = parse(Number{date->day, 2}.Year(), date->month, date->year % 100);
  }
  return readings;
}

bool DateGuess::See(std::string_view text, uint64_t line) {
  const DateReadings readings = ReadDate(text);
  has_time_ =
      has_time_ || (readings.any() &&
                    (text.find(':') != std::string_view::npos ||
                     !IsMidnight(readings.day_first.value_or(readings.month_first.value_or(0)))));
  if (!readings.needs_order) return readings.In(given_).has_value();
  if (!readings.any()) return false;
  const bool possible = day_first_ || month_first_ || year_first_;
  day_first_ &= readings.day_first.has_value();
  month_first_ &= readings.month_first.has_value();
  year_first_ &= readings.year_first.has_value();
  if (possible && (!needs_order_ || !(day_first_ || month_first_ || year_first_))) {
    example_ = text;
    example_line_ = line;
  }
  if (day_first_ && year_first_ && needs_order_) {
    const auto step = [&](DateOrder order) {
      return static_cast<double>(
          std::abs(readings.In(order).value_or(0) - previous_.In(order).value_or(0)));
    };
    day_first_steps_ += step(DateOrder::kDayFirst);
    year_first_steps_ += step(DateOrder::kYearFirst);
    may_be_yearly_ &= DifferOnlyInYear(*readings.year_first, *previous_.year_first);
    may_be_monthly_ &= CivilOf(*readings.year_first).day() == 1;
  }
  previous_ = readings;
  needs_order_ = true;
  ambiguous_ |= readings.ambiguous();
  may_be_codes_ |= readings.may_be_code && given_ == DateOrder::kDetect;
  return true;
}

DateOrder DateGuess::order() const {
  if (given_ == DateOrder::kYearFirst && year_first_) return given_;
  if (day_first_ == month_first_ || may_be_codes_) return DateOrder::kDetect;
  // Under the wrong order, a day between two rows becomes a year.
  constexpr double kDecisiveRatio = 10;
  if (year_first_ && (may_be_yearly_ || may_be_monthly_ ||
                      kDecisiveRatio * day_first_steps_ >= year_first_steps_)) {
    return DateOrder::kDetect;
  }
  return day_first_ ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
}

bool DateGuess::Readable(DateOrder elsewhere, bool open) const {
  if (!needs_order_ || order() != DateOrder::kDetect) return true;
  if (may_be_codes_) return false;
  if (elsewhere == DateOrder::kDetect) return day_first_ && month_first_ && !ambiguous_ && !open;
  return elsewhere == DateOrder::kDayFirst ? day_first_ : month_first_;
}

std::string DateGuess::Doubt() const {
  if (day_first_ || month_first_ || year_first_) {
    return Cat("the date ", Shown(example_), " ", kAmbiguousDate);
  }
  return Cat("the dates are ambiguous: ", Shown(example_),
             " has its day and month in another order than the dates before it, or than "
             "--date-order gives");
}

std::string DateGuess::Caveat() const {
  if (!year_first_ || order() != DateOrder::kDayFirst) return "";
  return Cat(Shown(example_),
             " is read with the day first; if it starts with the year, give --date-order ymd");
}

DateOrder DateEvidence::order() const {
  if (day_first_ == month_first_) return DateOrder::kDetect;
  return day_first_ ? DateOrder::kDayFirst : DateOrder::kMonthFirst;
}

}  // namespace dquob::reading
