// Numbers as files spell them.
#ifndef DQUOB_SCHEMAS_FORMATS_TEXT_NUMBERS_H_
#define DQUOB_SCHEMAS_FORMATS_TEXT_NUMBERS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "schemas/model.h"

namespace dquob::reading {

// The types that hold a number without loss. The AND of several tells what holds them all.
using NumberFits = uint8_t;
inline constexpr NumberFits kIsNumber = 1;
inline constexpr NumberFits kFitsInt64 = 2;
inline constexpr NumberFits kFitsUint64 = 4;
inline constexpr NumberFits kFitsDouble = 8;
inline constexpr NumberFits kFitsAll = 15;

// Of a decimal number, NaN or an infinity. 0 for anything else, and for a code: digits with a
// leading zero, or a telephone number with its plus. A fraction or an exponent rules out the
// integers; an integer fits a double if it comes back unchanged.
NumberFits FitsOf(std::string_view text);

// The first of int64, uint64 and double that `fits` allows, or else kString.
BaseType NumberType(NumberFits fits);

// An integer of up to 15 digits with no leading zero, which is quick to read.
inline bool ParseShortInteger(std::string_view text, int64_t& value) {
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  if (text.empty() || text.size() > 15) return false;
  if (text.front() == '0' && (text.size() > 1 || negative)) return false;
  int64_t magnitude = 0;
  for (const char c : text) {
    const auto digit = static_cast<uint8_t>(c - '0');
    if (digit > 9) return false;
    magnitude = magnitude * 10 + digit;
  }
  value = negative ? -magnitude : magnitude;
  return true;
}

// A whole number in any spelling, such as 12, 0x0C, 12.0 or 1.2e1, without rounding. One beyond 64
// bits comes back as some other value beyond 64 bits.
std::optional<__int128_t> ParseWhole(std::string_view text);

// The nearest float or double, by `type`, rounded once. Nothing if it is too large for that type.
std::optional<double> ParseReal(std::string_view text, BaseType type);

// Rewrites a number whose decimal mark is `mark`, such as "−1.234,5" or "(1.234,5)", as "-1234.5",
// and Fortran's "1.5D+02" as "1.5e+02". Text without marks comes back as it is. Nothing if the
// marks are out of place. The result may lie in `scratch`.
std::optional<std::string_view> Delocalized(std::string_view text, char mark, std::string& scratch);

// Such as 007 or -01.5.
bool IsZeroPadded(std::string_view text);

// What is left of a loss as accountants write it, (3) or 3-, without its sign.
std::optional<std::string_view> LedgerMagnitude(std::string_view text);

// "true" or "false", in any case.
std::optional<bool> ParseBoolean(std::string_view text);

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_TEXT_NUMBERS_H_
