// strftime and strptime, in UTC and in English whatever the locale.
#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "query/expr/functions/builtin.h"
#include "query/expr/functions/calendar.h"

namespace dquob::expr {
namespace {

constexpr std::array<std::string_view, 12> kMonths = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};
constexpr std::array<std::string_view, 7> kWeekdays = {
    "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"};
constexpr std::array<std::string_view, 2> kHalves = {"AM", "PM"};

constexpr std::string_view kReadable = "YymdjHIMSgfnaAbBpz";
constexpr std::string_view kOnlyWritable = "GVuwZ";

// A conversion such as `%d`, or else a character that stands for itself.
struct Piece {
  char symbol = 0;
  bool converts = false;
  uint8_t width = 0;  // To which a number is padded.
};
using Format = std::vector<Piece>;

// How many digits a numeric conversion has.
size_t WidthOf(char symbol) {
  constexpr std::string_view kSymbols = "YGjgfnuw";
  constexpr std::array<size_t, 8> kWidths = {4, 4, 3, 3, 6, 9, 1, 1};
  const size_t at = kSymbols.find(symbol);
  return at == std::string_view::npos ? 2 : kWidths[at];
}

absl::Status ParseFormat(std::string_view text, bool reading, Format& format) {
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      format.push_back({text[i]});
      continue;
    }
    const bool padded = text.substr(i + 1, 1) != "-";
    i += padded ? 1 : 2;
    const char symbol = i < text.size() ? text[i] : ' ';
    if (symbol == '%') {
      format.push_back({'%'});
    } else if (symbol == 'F' || symbol == 'T') {
      DQUOB_RETURN_IF_ERROR(ParseFormat(symbol == 'F' ? "%Y-%m-%d" : "%H:%M:%S", reading, format));
    } else if (std::ranges::count(kReadable, symbol) != 0 ||
               (!reading && std::ranges::count(kOnlyWritable, symbol) != 0)) {
      format.push_back({symbol, true, static_cast<uint8_t>(padded ? WidthOf(symbol) : 0)});
    } else {
      return Invalid("the format cannot have '%", std::string(1, symbol), "'; after % it can have ",
                     "one of FT", kReadable, reading ? "" : kOnlyWritable);
    }
  }
  return absl::OkStatus();
}

std::optional<std::string_view> WordFor(char symbol, int64_t t) {
  const Day day = Day::Of(t);
  const size_t letters = absl::ascii_islower(symbol) ? 3 : std::string_view::npos;
  switch (symbol) {
    case 'a':
    case 'A':
      return kWeekdays[day.iso_weekday() - 1].substr(0, letters);
    case 'b':
    case 'B':
      return kMonths[day.month() - 1].substr(0, letters);
    case 'p':
      return kHalves[FloorModulo(t, kDay) / (12 * kHour)];
    case 'z':
      return "+00";
    case 'Z':
      return "UTC";
    default:
      return std::nullopt;
  }
}

int64_t NumberFor(char symbol, int64_t t) {
  const Day day = Day::Of(t);
  const int64_t clock = FloorModulo(t, kDay);
  switch (symbol) {
    case 'Y':
      return day.year();
    case 'y':
      return day.year() % 100;
    case 'G':
      return day.iso_year();
    case 'V':
      return day.iso_week();
    case 'm':
      return day.month();
    case 'd':
      return day.day();
    case 'j':
      return day.day_of_year();
    case 'u':
      return day.iso_weekday();
    case 'w':
      return day.iso_weekday() % 7;
    case 'H':
      return clock / kHour;
    case 'I':
      return (clock / kHour + 11) % 12 + 1;
    case 'M':
      return clock / kMinute % 60;
    case 'S':
      return clock / kSecond % 60;
    case 'g':
      return clock % kSecond / kMillisecond;
    case 'f':
      return clock % kSecond / kMicrosecond;
    default:
      return clock % kSecond;
  }
}

// `n` is not negative.
void AppendPadded(int64_t n, size_t width, std::string& out) {
  std::array<char, 20> digits{};
  size_t count = 0;
  for (; n > 0 || count < std::max<size_t>(width, 1); n /= 10)
    digits[count++] = static_cast<char>('0' + n % 10);
  while (count > 0) out += digits[--count];
}

Value Write(const Call& call) {
  std::string& out = call.frame->Scratch();
  for (const Piece& piece : call.data<Format>()) {
    if (!piece.converts) {
      out += piece.symbol;
    } else if (const auto word = WordFor(piece.symbol, call[0].integer())) {
      out += *word;
    } else {
      AppendPadded(NumberFor(piece.symbol, call[0].integer()), piece.width, out);
    }
  }
  return call.frame->Keep(out);
}

class TimeReader {
 public:
  explicit TimeReader(std::string_view text) : text_(text) {}

  Value Read(const Format& format) {
    SkipSpace();
    for (const Piece& piece : format) {
      if (!(piece.converts ? Convert(piece.symbol) : Match(piece.symbol))) return {};
    }
    SkipSpace();
    if (!text_.empty()) return {};
    const Day day(Day::FirstOf(year_, month_).number() + day_ - 1);
    if (day.year() != year_ || (!by_day_of_year_ && day.month() != month_)) return {};
    const int64_t hour = half_ < 0 ? hour_ : hour_ % 12 + 12 * half_;
    return FitInt(day.start() + hour * kHour + minute_ * kMinute + second_ * kSecond + fraction_ -
                  zone_);
  }

 private:
  void SkipSpace() { text_ = ToStd(absl::StripLeadingAsciiWhitespace(ToAbsl(text_))); }

  bool Match(char character) {
    if (absl::ascii_isspace(character)) {
      SkipSpace();
      return true;
    }
    if (!text_.starts_with(character)) return false;
    text_.remove_prefix(1);
    return true;
  }

  bool Number(size_t width, int64_t low, int64_t high, int64_t& out) {
    size_t size = 0;
    for (out = 0; size < std::min(width, text_.size()) && absl::ascii_isdigit(text_[size]);
         ++size) {
      out = out * 10 + (text_[size] - '0');
    }
    text_.remove_prefix(size);
    return size > 0 && out >= low && out <= high;
  }

  // Sets `out` to the position of the word, plus `first`.
  bool Word(std::span<const std::string_view> words, size_t letters, int64_t first, int64_t& out) {
    out = first;
    for (const std::string_view whole : words) {
      const std::string_view word = whole.substr(0, letters);
      if (absl::StartsWithIgnoreCase(ToAbsl(text_), ToAbsl(word))) {
        text_.remove_prefix(word.size());
        return true;
      }
      ++out;
    }
    return false;
  }

  bool Fraction(size_t width) {
    const size_t before = text_.size();
    if (!Number(width, 0, kSecond, fraction_)) return false;
    for (size_t digits = before - text_.size(); digits < 9; ++digits) fraction_ *= 10;
    return true;
  }

  bool Zone() {
    if (Match('Z')) return true;
    const bool negative = Match('-');
    int64_t hours = 0;
    int64_t minutes = 0;
    if ((!negative && !Match('+')) || !Number(2, 0, 23, hours)) return false;
    const bool has_minutes = Match(':') || (!text_.empty() && absl::ascii_isdigit(text_[0]));
    if (has_minutes && !Number(2, 0, 59, minutes)) return false;
    zone_ = (hours * kHour + minutes * kMinute) * (negative ? -1 : 1);
    return true;
  }

  bool Convert(char symbol) {
    const size_t width = WidthOf(symbol);
    const size_t letters = absl::ascii_islower(symbol) ? 3 : std::string_view::npos;
    int64_t ignored = 0;
    switch (symbol) {
      case 'Y':
        return Number(width, 1, 9999, year_);
      case 'y':
        if (!Number(width, 0, 99, year_)) return false;
        year_ += year_ < 69 ? 2000 : 1900;
        return true;
      case 'm':
        return Number(width, 1, 12, month_);
      case 'd':
        return Number(width, 1, 31, day_);
      case 'j':
        by_day_of_year_ = true;
        return Number(width, 1, 366, day_);
      case 'H':
        return Number(width, 0, 23, hour_);
      case 'I':
        return Number(width, 1, 12, hour_);
      case 'M':
        return Number(width, 0, 59, minute_);
      case 'S':
        return Number(width, 0, 59, second_);
      case 'a':
      case 'A':
        return Word(kWeekdays, letters, 0, ignored);
      case 'b':
      case 'B':
        return Word(kMonths, letters, 1, month_);
      case 'p':
        return Word(kHalves, letters, 0, half_);
      case 'z':
        return Zone();
      default:
        return Fraction(width);
    }
  }

  std::string_view text_;
  int64_t year_ = 1900;
  int64_t month_ = 1;
  int64_t day_ = 1;
  bool by_day_of_year_ = false;
  int64_t half_ = -1;
  int64_t hour_ = 0;
  int64_t minute_ = 0;
  int64_t second_ = 0;
  int64_t fraction_ = 0;
  int64_t zone_ = 0;
};

Value Read(const Call& call) { return TimeReader(call[0].text()).Read(call.data<Format>()); }

}  // namespace

Bound BindTimeFormat(const Context& context, std::string_view name, Nodes& arguments, Span span) {
  const bool reading = name == "strptime";
  if (arguments.size() == 1) {
    arguments.push_back(
        MakeLiteral(Kind::kText, Value::Text(name == "dayname" ? "%A" : "%B"), span));
  }
  // strftime takes its arguments in either order.
  if (!reading && IsTemporal(arguments[1]->kind())) std::swap(arguments[0], arguments[1]);
  const std::string who = Cat(name, "()");
  DQUOB_ASSIGN_OR_RETURN(
      arguments[0], Expect(context, arguments[0], reading ? Kind::kText : Kind::kTimestamp, who));
  DQUOB_ASSIGN_OR_RETURN(arguments[1], Expect(context, arguments[1], Kind::kText, who));
  const Node& text = *arguments[1];
  if (text.op != Op::kConstant) return context.Error(text.span, who, " needs a constant format");
  auto format = std::make_shared<Format>();
  DQUOB_RETURN_IF_ERROR(
      context.source->At(text.span, ParseFormat(text.constant.text(), reading, *format)));
  return Make({.op = Op::kCall,
               .type = ValueType::Of(reading ? Kind::kTimestamp : Kind::kText),
               .children = std::move(arguments),
               .span = span,
               .facts = Heavy(40),
               .name = std::string(name),
               .kernel = reading ? Read : Write,
               .data = std::move(format)});
}

}  // namespace dquob::expr
