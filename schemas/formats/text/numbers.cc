#include "schemas/formats/text/numbers.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status.h"

namespace dquob::reading {
namespace {

constexpr __int128_t kBeyond64Bits = __int128_t{1} << 70;
constexpr size_t kDigitsInAnyDouble = 15;
constexpr size_t kShortestTelephoneNumber = 8;
constexpr std::string_view kFullWidthLead = "\xEF\xBC";
constexpr std::string_view kMinusSign = "−";

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

std::string_view TakeDigits(std::string_view& text) {
  size_t count = 0;
  while (count < text.size() && IsDigit(text[count])) ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

bool Take(std::string_view& text, std::string_view prefix) {
  const bool there = text.starts_with(prefix);
  if (there) text.remove_prefix(prefix.size());
  return there;
}

// Whether the sign is a minus.
bool TakeSign(std::string_view& text) { return !Take(text, "+") && Take(text, "-"); }

bool TakeHexPrefix(std::string_view& text) { return Take(text, "0x") || Take(text, "0X"); }

struct Decimal {
  bool negative = false;
  bool integer = true;  // Written with no point or exponent.
  std::string_view whole;
  std::string_view fraction;
  int64_t exponent = 0;
};

std::optional<Decimal> ParseDecimal(std::string_view text) {
  Decimal number;
  number.negative = TakeSign(text);
  number.whole = TakeDigits(text);
  number.integer = text.empty();
  if (Take(text, ".")) number.fraction = TakeDigits(text);
  if (number.whole.empty() && number.fraction.empty()) return std::nullopt;
  if (Take(text, "e") || Take(text, "E")) {
    const bool negative = TakeSign(text);
    const std::string_view digits = TakeDigits(text);
    if (digits.empty()) return std::nullopt;
    for (const char c : digits) {
      number.exponent = std::min(number.exponent * 10 + (c - '0'), int64_t{1} << 40);
    }
    if (negative) number.exponent = -number.exponent;
  }
  return text.empty() ? std::optional(number) : std::nullopt;
}

std::optional<__int128_t> WholeValue(const Decimal& number) {
  int64_t places = static_cast<int64_t>(number.whole.size()) + number.exponent;
  __int128_t value = 0;
  for (const std::string_view digits : {number.whole, number.fraction}) {
    for (const char c : digits) {
      if (places-- > 0) {
        value = std::min(value * 10 + (c - '0'), kBeyond64Bits);
      } else if (c != '0') {
        return std::nullopt;
      }
    }
  }
  for (; places > 0 && value != 0 && value < kBeyond64Bits; --places) value *= 10;
  return number.negative ? -value : value;
}

// Whether the double nearest to `digits` equals them, or is at least printed as them.
bool SurvivesDouble(std::string_view digits) {
  const std::optional<double> value = ParseReal(digits, BaseType::kDouble);
  if (!value) return false;
  std::array<char, 320> text = {};
  const auto print = [&](std::chars_format format) {
    const char* end = std::to_chars(text.begin(), text.end(), *value, format).ptr;
    return std::string_view(text.data(), end - text.data());
  };
  if (print(std::chars_format::fixed) == digits) return true;
  std::string shortest;
  for (const char c : print(std::chars_format::scientific)) {
    if (c == 'e') break;
    if (c != '.') shortest += c;
  }
  return shortest == digits.substr(0, digits.find_last_not_of('0') + 1);
}

bool IsNonFinite(std::string_view text) {
  TakeSign(text);
  return absl::EqualsIgnoreCase(ToAbsl(text), "nan") ||
         absl::EqualsIgnoreCase(ToAbsl(text), "inf") ||
         absl::EqualsIgnoreCase(ToAbsl(text), "infinity");
}

template <typename Real>
std::optional<double> ParseMagnitude(std::string_view text) {
  const bool hex = TakeHexPrefix(text);
  if (text.starts_with('-') || text.ends_with(')')) return std::nullopt;
  Real value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(
      text.data(), end, value, hex ? std::chars_format::hex : std::chars_format::general);
  if (stop != end || error == std::errc::invalid_argument) return std::nullopt;
  if (error == std::errc()) return value;
  // Out of range. Rounding to zero is rounding like any other.
  const std::optional<Decimal> number = hex ? std::nullopt : ParseDecimal(text);
  if (!number) return std::nullopt;
  const size_t zeros = std::min(number->whole.find_first_not_of('0'), number->whole.size());
  const auto places = static_cast<int64_t>(number->whole.size() - zeros) + number->exponent;
  return places <= 0 ? std::optional(0.0) : std::nullopt;
}

// Accountants write (3.50) or 3.50- for a loss. With no fraction, (3) or 3- is more often a label.
bool TakeLedgerMinus(std::string_view& text, char mark) {
  const bool brackets = text.starts_with('(') && text.ends_with(')');
  if ((!brackets && !text.ends_with('-')) || text.find(mark) == std::string_view::npos)
    return false;
  text.remove_suffix(1);
  if (brackets) text.remove_prefix(1);
  return true;
}

// Replaces the full-width signs, marks and digits of East Asian keyboards, U+FF0B to U+FF19.
std::string Narrowed(std::string_view text) {
  std::string narrow;
  while (!text.empty()) {
    const auto last = static_cast<uint8_t>(text.size() >= 3 ? text[2] : 0);
    const bool wide = text.starts_with(kFullWidthLead) && last >= 0x8B && last <= 0x99;
    narrow += wide ? static_cast<char>('+' + (last - 0x8B)) : text.front();
    text.remove_prefix(wide ? 3 : 1);
  }
  return narrow;
}

// Where Fortran's 1.5D+02 has its letter, or npos. With no point or sign, 1D2 is more often a code.
size_t FortranExponent(std::string_view text) {
  const size_t letter = text.find_first_not_of("+-.0123456789");
  if (letter == std::string_view::npos || (text[letter] != 'D' && text[letter] != 'd') ||
      (!text.starts_with('.') && text.find_first_of("+-.", 1) == std::string_view::npos)) {
    return std::string_view::npos;
  }
  return letter;
}

// Moves the groups of three that follow the first digits of a number to `out`.
bool TakeGroups(std::string_view& text, char mark, std::string& out) {
  // Digits with plain spaces between them and no fraction are more often a code.
  const bool spaces = text.find(mark) != std::string_view::npos;
  for (const std::string_view separator :
       {mark == '.' ? "," : ".", "\u00A0", "\u202F", "'", "’", spaces ? " " : "'"}) {
    if (!text.starts_with(separator)) continue;
    while (Take(text, separator)) {
      const std::string_view group = TakeDigits(text);
      if (group.size() != 3) return false;
      out += group;
    }
    break;
  }
  return true;
}

}  // namespace

NumberFits FitsOf(std::string_view text) {
  constexpr NumberFits kReal = kIsNumber | kFitsDouble;
  const std::optional<Decimal> number = ParseDecimal(text);
  if (!number) return IsNonFinite(text) ? kReal : 0;
  const size_t digits = number->whole.size();
  if (digits > 1 && number->whole.front() == '0') return 0;
  if (!number->integer) {
    constexpr int64_t kSafeMagnitude = 300;
    const bool small = static_cast<int64_t>(digits) + number->exponent < kSafeMagnitude;
    return small || ParseReal(text, BaseType::kDouble) ? kReal : kIsNumber;
  }
  if (text.front() == '+' && digits >= kShortestTelephoneNumber) return 0;
  const __int128_t value = WholeValue(*number).value_or(kBeyond64Bits);
  NumberFits fits = kIsNumber;
  if (value >= INT64_MIN && value <= INT64_MAX) fits |= kFitsInt64;
  if (value >= 0 && value <= UINT64_MAX) fits |= kFitsUint64;
  if (digits <= kDigitsInAnyDouble || SurvivesDouble(number->whole)) fits |= kFitsDouble;
  return fits;
}

BaseType NumberType(NumberFits fits) {
  if ((fits & kFitsInt64) != 0) return BaseType::kInt64;
  if ((fits & kFitsUint64) != 0) return BaseType::kUint64;
  return (fits & kFitsDouble) != 0 ? BaseType::kDouble : BaseType::kString;
}

std::optional<__int128_t> ParseWhole(std::string_view text) {
  if (const std::optional<Decimal> number = ParseDecimal(text)) return WholeValue(*number);
  const bool negative = TakeSign(text);
  if (!TakeHexPrefix(text) || text.empty()) return std::nullopt;
  uint64_t bits = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), bits, 16);
  if (stop != text.data() + text.size()) return std::nullopt;
  const __int128_t value = error == std::errc() ? bits : kBeyond64Bits;
  return negative ? -value : value;
}

std::optional<double> ParseReal(std::string_view text, BaseType type) {
  const bool negative = TakeSign(text);
  const std::optional<double> value =
      type == BaseType::kFloat ? ParseMagnitude<float>(text) : ParseMagnitude<double>(text);
  if (!value || std::isnan(*value)) return value;
  return negative ? -*value : *value;
}

std::optional<std::string_view> Delocalized(std::string_view text, char mark,
                                            std::string& scratch) {
  const char other = mark == '.' ? ',' : '.';
  const auto foreign = [&](char c) {
    return c == ',' || c == other || c == '\'' || c == 'D' || c == 'd' ||
           static_cast<int8_t>(c) <= ' ';
  };
  const bool in_ledger = TakeLedgerMinus(text, mark);
  if (!in_ledger && std::ranges::none_of(text, foreign)) return text;
  const std::string narrow =
      text.find(kFullWidthLead) != std::string_view::npos ? Narrowed(text) : "";
  if (!narrow.empty()) text = narrow;

  scratch.clear();
  if (in_ledger || Take(text, kMinusSign) || TakeSign(text)) scratch += '-';
  const std::string_view first = TakeDigits(text);
  scratch += first;
  const bool may_be_grouped = !first.empty() && first.size() <= 3 && first.front() != '0';
  // No number has both thousands marks and an exponent.
  const bool exponent = text.find_first_of("eEdD") != std::string_view::npos;
  if (may_be_grouped && !exponent && !TakeGroups(text, mark, scratch)) return std::nullopt;
  if (Take(text, {&mark, 1})) scratch += '.';
  if (text.find_first_of(".,") != std::string_view::npos) return std::nullopt;
  scratch += text;
  if (const size_t at = FortranExponent(scratch); at != std::string::npos) scratch[at] = 'e';
  return scratch;
}

bool IsZeroPadded(std::string_view text) {
  const std::optional<Decimal> number = ParseDecimal(text);
  return number && number->whole.size() > 1 && number->whole.front() == '0';
}

std::optional<std::string_view> LedgerMagnitude(std::string_view text) {
  if (!(Take(text, "(") ? text.ends_with(')') : text.ends_with('-'))) return std::nullopt;
  text.remove_suffix(1);
  const bool digits =
      !text.empty() && absl::ascii_isdigit(text.front()) && absl::ascii_isdigit(text.back());
  return digits ? std::optional(text) : std::nullopt;
}

std::optional<bool> ParseBoolean(std::string_view text) {
  if (absl::EqualsIgnoreCase(ToAbsl(text), "true")) return true;
  if (absl::EqualsIgnoreCase(ToAbsl(text), "false")) return false;
  return std::nullopt;
}

}  // namespace dquob::reading
