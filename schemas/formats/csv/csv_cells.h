// What some CSV cells stand for.
#ifndef DQUOB_SCHEMAS_FORMATS_CSV_CSV_CELLS_H_
#define DQUOB_SCHEMAS_FORMATS_CSV_CSV_CELLS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "schemas/access.h"
#include "schemas/formats/csv/csv_splitter.h"
#include "schemas/formats/text/formula.h"
#include "schemas/formats/text/numbers.h"

namespace dquob::reading {

// Whether `text` means NULL in a column that is otherwise not text.
inline bool IsNullMarker(std::string_view text) {
  return text == "NA" || text == "N/A" || text == "n/a" || text == "#N/A" || text == "null" ||
         text == "NULL" || text == "Null";
}

inline bool IsListed(std::string_view text, std::span<const std::string> nulls) {
  return std::ranges::any_of(nulls, [&](const std::string& null) {
    // Comparing one byte first saves most of the calls to memcmp.
    return null.size() == text.size() && (text.empty() || null[0] == text[0]) && null == text;
  });
}

// Whether a spelling of NULL, such as -999, could be taken for a number.
inline bool ListsNumber(std::span<const std::string> nulls) {
  return std::ranges::any_of(nulls, [](const std::string& null) { return FitsOf(null) != 0; });
}

// Reads an unquoted integer of up to 8 digits with no leading zero. Most cells are of this kind,
// and their lengths vary too much for a loop's end to be predicted, so it takes all the digits as
// one word. That may read a few bytes past the cell, which the splitter allows.
inline bool ParseSmallInteger(const Cell& cell, int64_t& value) {
  if (cell.quoted || cell.text.empty()) return false;
  const auto negative = static_cast<size_t>(cell.text.front() == '-');
  const size_t count = cell.text.size() - negative;
  if (count - 1 >= 8) return false;
  constexpr uint64_t kEachByte = 0x0101010101010101;
  uint64_t digits = Load<uint64_t>(reinterpret_cast<const uint8_t*>(cell.text.data()) + negative) ^
                    ('0' * kEachByte);
  if ((digits & 0xFF) == 0 && cell.text.size() > 1) return false;
  digits <<= 8 * (8 - count);
  if ((((digits + (0x80 - 10) * kEachByte) | digits) & (0x80 * kEachByte)) != 0) return false;
  // Joins neighbours: digits into pairs, pairs into fours, and fours into the whole.
  digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
  digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
  digits = (digits * 10000 + (digits >> 32)) & 0xFFFFFFFF;
  value = static_cast<int64_t>((digits ^ (0 - negative)) + negative);
  return true;
}

// Without the ' that keeps a spreadsheet from running text as a formula, as our own output has.
// Text with one at each end is more likely to be in single quotes.
inline std::string_view Unguarded(std::string_view text) {
  if (!text.starts_with('\'') || text.ends_with('\'')) return text;
  return LooksLikeFormula(text.substr(1)) ? text.substr(1) : text;
}

inline bool AllEmpty(std::span<const Cell> cells) {
  return std::ranges::all_of(cells, [](const Cell& cell) { return cell.text.empty(); });
}

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_CSV_CSV_CELLS_H_
