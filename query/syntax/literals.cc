#include "query/syntax/literals.h"

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status.h"

namespace dquob {
namespace {

constexpr int64_t kSecond = 1'000'000'000;
constexpr int64_t kDay = 86'400 * kSecond;

struct Unit {
  std::string_view suffix;  // Empty if it has none.
  std::string_view abbreviation;
  std::string_view word;
  int64_t nanoseconds;  // 0 if its length varies.
};

// From the longest.
constexpr Unit kUnits[] = {
    {"", "yr", "year", 0},
    {"", "mon", "month", 0},
    {"", "w", "week", 7 * kDay},
    {"d", "d", "day", kDay},
    {"h", "hr", "hour", 3600 * kSecond},
    {"m", "min", "minute", 60 * kSecond},
    {"s", "sec", "second", kSecond},
    {"ms", "msec", "millisecond", 1'000'000},
    {"us", "usec", "microsecond", 1000},
    {"ns", "nsec", "nanosecond", 1},
};

const Unit* FindUnit(std::string_view typed) {
  if (typed.empty()) return nullptr;
  const bool plural = absl::ascii_tolower(typed.back()) == 's';
  const auto is = [&](std::string_view name, bool has_plural) {
    const bool fits =
        typed.size() == name.size() || (has_plural && plural && typed.size() == name.size() + 1);
    return fits && absl::StartsWithIgnoreCase(ToAbsl(typed), ToAbsl(name));
  };
  for (const Unit& unit : kUnits) {
    if (is(unit.suffix, false) || is(unit.abbreviation, unit.abbreviation.size() > 1) ||
        is(unit.word, true)) {
      return &unit;
    }
  }
  return nullptr;
}

// Removes and returns the longest prefix of `text` whose characters pass `test`.
std::string_view Take(std::string_view& text, bool (*test)(unsigned char)) {
  const auto length = static_cast<size_t>(std::ranges::find_if_not(text, test) - text.begin());
  const std::string_view taken = text.substr(0, length);
  text.remove_prefix(length);
  return taken;
}

bool TakeSymbol(std::string_view& text, char c) {
  if (text.empty() || absl::ascii_tolower(text[0]) != c) return false;
  text.remove_prefix(1);
  return true;
}

template <typename Integer>
bool ReadWhole(std::string_view digits, Integer& value, int base = 10) {
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value, base);
  return error == std::errc() && stop == end;
}

absl::Status TooLong() { return Invalid("this duration is too long; the limit is 292 years"); }

// `whole`.`fraction` units.
absl::StatusOr<int64_t> Scale(std::string_view whole, std::string_view fraction, int64_t unit) {
  int64_t total = 0;
  if (!whole.empty() && !ReadWhole(whole, total)) return TooLong();
  if (__builtin_mul_overflow(total, unit, &total)) return TooLong();
  // From the last digit, so that no step exceeds ten units.
  int64_t part = 0;
  for (size_t i = fraction.size(); i-- > 0;) {
    part += (fraction[i] - '0') * unit;
    if (part % 10 != 0) return Invalid("a duration must be a whole number of nanoseconds");
    part /= 10;
  }
  if (__builtin_add_overflow(total, part, &total)) return TooLong();
  return total;
}

// `hours`, and the "MM[:SS[.fraction]]" that it takes from `text`.
absl::StatusOr<int64_t> TakeClock(std::string_view hours, std::string_view& text) {
  const std::string_view minutes = Take(text, absl::ascii_isdigit);
  const bool has_seconds = TakeSymbol(text, ':');
  const std::string_view seconds = has_seconds ? Take(text, absl::ascii_isdigit) : "0";
  const std::string_view fraction =
      has_seconds && TakeSymbol(text, '.') ? Take(text, absl::ascii_isdigit) : "";
  const auto is_below_sixty = [](std::string_view digits) {
    int value = 0;
    return digits.size() <= 2 && ReadWhole(digits, value) && value < 60;
  };
  if (!is_below_sixty(minutes) || !is_below_sixty(seconds)) {
    return Invalid("a duration with colons is hours, minutes and seconds, as in '18:30:00'");
  }
  DQUOB_ASSIGN_OR_RETURN(int64_t total, Scale(hours, "", 3600 * kSecond));
  DQUOB_ASSIGN_OR_RETURN(const int64_t of_minutes, Scale(minutes, "", 60 * kSecond));
  DQUOB_ASSIGN_OR_RETURN(const int64_t of_seconds, Scale(seconds, fraction, kSecond));
  if (__builtin_add_overflow(total, of_minutes + of_seconds, &total)) return TooLong();
  return total;
}

// Takes one part of a duration, after its sign.
absl::StatusOr<int64_t> TakePart(std::string_view& text) {
  const std::string_view whole = Take(text, absl::ascii_isdigit);
  if (!whole.empty() && TakeSymbol(text, ':')) return TakeClock(whole, text);
  const std::string_view fraction =
      TakeSymbol(text, '.') ? Take(text, absl::ascii_isdigit) : std::string_view();
  Take(text, absl::ascii_isspace);
  const std::string_view name = Take(text, absl::ascii_isalpha);
  const bool has_number = !whole.empty() || !fraction.empty();
  DQUOB_ASSIGN_OR_RETURN(const int64_t unit, UnitNanoseconds(has_number ? name : ""));
  return Scale(whole, fraction, unit);
}

// `token` without the underscores that stand between two digits.
std::string WithoutSeparators(std::string_view token) {
  std::string text;
  for (size_t i = 0; i < token.size(); ++i) {
    const bool separator = token[i] == '_' && i > 0 && i + 1 < token.size() &&
                           absl::ascii_isxdigit(token[i - 1]) && absl::ascii_isxdigit(token[i + 1]);
    if (!separator) text += absl::ascii_tolower(token[i]);
  }
  return text;
}

}  // namespace

absl::StatusOr<ast::Expr> ReadNumber(std::string_view token) {
  const std::string text = WithoutSeparators(token);
  std::string_view rest = text;
  if (rest.starts_with("0x")) {
    uint64_t value = 0;
    if (!ReadWhole(rest.substr(2), value, 16)) {
      return Invalid("a hexadecimal number has from 1 to 16 digits after 0x");
    }
    return ast::Expr{.kind = ast::Kind::kInteger, .text = Cat(value)};
  }
  Take(rest, absl::ascii_isdigit);
  if (rest.empty()) return ast::Expr{.kind = ast::Kind::kInteger, .text = text};
  if (TakeSymbol(rest, '.')) Take(rest, absl::ascii_isdigit);
  if (rest.empty()) return ast::Expr{.kind = ast::Kind::kReal, .text = text};
  if (TakeSymbol(rest, 'e')) {
    if (!TakeSymbol(rest, '-')) TakeSymbol(rest, '+');
    if (!Take(rest, absl::ascii_isdigit).empty() && rest.empty()) {
      return ast::Expr{.kind = ast::Kind::kReal, .text = text};
    }
  } else if (IsUnit(Take(rest, absl::ascii_isalpha))) {
    DQUOB_RETURN_IF_ERROR(CheckUnits(token));
    DQUOB_ASSIGN_OR_RETURN(const int64_t nanoseconds, ReadInterval(text));
    return ast::Expr{.kind = ast::Kind::kDuration, .integer = nanoseconds};
  }
  return Invalid(
      "this is not a number, or a duration in ns, us, ms, s, m, h or d; a name that begins with a "
      "digit needs \"double quotes\"");
}

bool IsUnit(std::string_view word) { return FindUnit(word) != nullptr; }

absl::StatusOr<int64_t> UnitNanoseconds(std::string_view unit) {
  const Unit* found = FindUnit(unit);
  if (found == nullptr) {
    return Invalid("a duration is a number and a unit, as in 20ms or INTERVAL '20' MILLISECOND");
  }
  if (found->nanoseconds == 0) {
    return Invalid("a ", found->word, " has no fixed length; give the duration in days");
  }
  return found->nanoseconds;
}

absl::Status CheckUnits(std::string_view text) {
  // After another unit, as in 1H30M, it can only be minutes.
  for (bool first = true; !text.empty(); first = false) {
    Take(text, [](unsigned char c) { return !absl::ascii_isalpha(c); });
    const std::string_view unit = Take(text, absl::ascii_isalpha);
    if (first && unit == "M") {
      return Invalid(
          "M could mean minutes or months; write m for minutes, and give months in days");
    }
    if (IsUnit(unit)) DQUOB_RETURN_IF_ERROR(UnitNanoseconds(unit).status());
  }
  return absl::OkStatus();
}

absl::StatusOr<int64_t> ReadInterval(std::string_view text) {
  int64_t total = 0;
  Take(text, absl::ascii_isspace);
  bool negative = false;
  do {
    if (TakeSymbol(text, '+')) {
      negative = false;
    } else if (TakeSymbol(text, '-')) {
      negative = true;
    }
    DQUOB_ASSIGN_OR_RETURN(const int64_t part, TakePart(text));
    if (__builtin_add_overflow(total, negative ? -part : part, &total)) return TooLong();
    // A sign reaches as far as the next space between parts, so that '-1h30m' is as -1h30m.
    if (!Take(text, absl::ascii_isspace).empty()) negative = false;
  } while (!text.empty());
  // Every duration can be negated.
  if (total == std::numeric_limits<int64_t>::min()) return TooLong();
  return total;
}

std::string PrintDuration(int64_t nanoseconds) {
  if (nanoseconds == 0) return "0s";
  const Unit* unit = std::ranges::find_if(kUnits, [&](const Unit& candidate) {
    return !candidate.suffix.empty() && nanoseconds % candidate.nanoseconds == 0;
  });
  return Cat(nanoseconds / unit->nanoseconds, unit->suffix);
}

}  // namespace dquob
