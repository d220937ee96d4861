#include "schemas/timestamp.h"

#include <chrono>

namespace dquob {
namespace {

constexpr int64_t kNanosPerSecond = 1'000'000'000;
constexpr int64_t kSecondsPerDay = 86'400;

class Cursor {
 public:
  explicit Cursor(std::string_view text) : at_(text.data()), end_(text.data() + text.size()) {}

  bool done() const { return at_ == end_; }
  bool AtDigit() const { return !done() && *at_ >= '0' && *at_ <= '9'; }

  bool Skip(char c) {
    if (done() || *at_ != c) return false;
    ++at_;
    return true;
  }

  // A number of `least` to `most` digits, or else -1.
  int Number(int least, int most) {
    int value = 0;
    int digits = 0;
    for (; digits < most && AtDigit(); ++digits) value = value * 10 + (*at_++ - '0');
    return digits >= least ? value : -1;
  }

 private:
  const char* at_;
  const char* end_;
};

std::optional<int64_t> ReadDays(Cursor& in) {
  const int year = in.Number(4, 4);
  const char separator = in.Skip('-') ? '-' : '/';
  if (year < 0 || (separator == '/' && !in.Skip('/'))) return std::nullopt;
  const int month = in.Number(1, 2);
  if (month < 0 || !in.Skip(separator)) return std::nullopt;
  const int day = in.Number(1, 2);
  if (day < 0) return std::nullopt;
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count();
}

// Nanoseconds since midnight.
std::optional<int64_t> ReadTimeOfDay(Cursor& in) {
  const int hour = in.Number(1, 2);
  if (hour < 0 || !in.Skip(':')) return std::nullopt;
  const int minute = in.Number(2, 2);
  int second = 0;
  int64_t fraction = 0;
  if (in.Skip(':')) {
    second = in.Number(2, 2);
    if (in.Skip('.') || in.Skip(',')) {
      if (!in.AtDigit()) return std::nullopt;
      for (int64_t unit = kNanosPerSecond / 10; in.AtDigit(); unit /= 10) {
        const int digit = in.Number(1, 1);
        if (unit == 0 && digit != 0) return std::nullopt;
        fraction += digit * unit;
      }
    }
  }
  // A leap second runs into the next minute, as it does in POSIX time.
  if (minute < 0 || minute > 59 || second < 0 || second > (minute == 59 ? 60 : 59)) {
    return std::nullopt;
  }
  const int64_t nanos = ((hour * 60 + minute) * 60 + second) * kNanosPerSecond + fraction;
  if (hour > 23 && nanos != kSecondsPerDay * kNanosPerSecond) return std::nullopt;
  return nanos;
}

// Seconds ahead of UTC.
std::optional<int> ReadZone(Cursor& in) {
  if (in.done()) return 0;
  in.Skip(' ');
  if (in.Skip('Z') || in.Skip('z')) return 0;
  if (in.Skip('U')) return in.Skip('T') && in.Skip('C') ? std::optional(0) : std::nullopt;
  const bool behind = in.Skip('-');
  if (!behind && !in.Skip('+')) return std::nullopt;
  const int hours = in.Number(2, 2);
  const int minutes = in.Skip(':') || !in.done() ? in.Number(2, 2) : 0;
  if (hours < 0 || hours > 23 || minutes < 0 || minutes > 59) return std::nullopt;
  return (hours * 60 + minutes) * (behind ? -60 : 60);
}

void WriteDigits(int64_t value, int digits, char* at) {
  for (; digits-- > 0; value /= 10) at[digits] = static_cast<char>('0' + value % 10);
}

// Division that rounds down, leaving the remainder in `value`.
int64_t TakeWhole(int64_t& value, int64_t unit) {
  int64_t whole = value / unit;
  value %= unit;
  if (value < 0) {
    value += unit;
    --whole;
  }
  return whole;
}

}  // namespace

std::optional<int64_t> ParseTimestamp(std::string_view text) {
  Cursor in(text);
  const std::optional<int64_t> days = ReadDays(in);
  if (!days) return std::nullopt;
  __int128_t nanos = __int128_t{*days * kSecondsPerDay} * kNanosPerSecond;
  if (!in.done()) {
    if (!in.Skip('T') && !in.Skip(' ') && !in.Skip('t')) return std::nullopt;
    const std::optional<int64_t> time = ReadTimeOfDay(in);
    if (!time) return std::nullopt;
    const std::optional<int> zone = ReadZone(in);
    if (!zone || !in.done()) return std::nullopt;
    nanos += *time - *zone * kNanosPerSecond;
  }
  if (nanos < INT64_MIN || nanos > INT64_MAX) return std::nullopt;
  return static_cast<int64_t>(nanos);
}

std::optional<int64_t> ParseCompactDate(std::string_view text) {
  if (text.size() != 8) return std::nullopt;
  return ParseTimestamp(std::string(text).insert(6, 1, '-').insert(4, 1, '-'));
}

std::optional<EpochReading> ReadAsCoarserUnit(int64_t count) {
  // The starts of 1990 and 2101, in seconds.
  constexpr int64_t kEarliest = 631'152'000;
  constexpr int64_t kEnd = 4'133'980'800;
  for (const std::string_view unit : {"seconds", "milliseconds", "microseconds"}) {
    if (count >= kEarliest && count < kEnd) return EpochReading{unit, count * 1'000'000'000};
    count /= 1000;
  }
  return std::nullopt;
}

void AppendTimestamp(int64_t nanoseconds, std::string& out) {
  int64_t seconds = TakeWhole(nanoseconds, kNanosPerSecond);
  const std::chrono::sys_days day{std::chrono::days(TakeWhole(seconds, kSecondsPerDay))};
  const std::chrono::year_month_day date(day);
  char text[] = "0000-00-00T00:00:00.000000000Z";
  WriteDigits(static_cast<int>(date.year()), 4, text);
  WriteDigits(static_cast<unsigned>(date.month()), 2, text + 5);
  WriteDigits(static_cast<unsigned>(date.day()), 2, text + 8);
  WriteDigits(seconds / 3600, 2, text + 11);
  WriteDigits(seconds / 60 % 60, 2, text + 14);
  WriteDigits(seconds % 60, 2, text + 17);
  char* end = text + 19;
  if (nanoseconds != 0) {
    WriteDigits(nanoseconds, 9, text + 20);
    end += 10;
    while (end[-1] == '0') --end;
  }
  *end++ = 'Z';
  out.append(text, static_cast<size_t>(end - text));
}

std::string FormatTimestamp(int64_t nanoseconds) {
  std::string text;
  AppendTimestamp(nanoseconds, text);
  return text;
}

}  // namespace dquob
