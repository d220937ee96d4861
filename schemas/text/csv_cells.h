// The spellings of NULL in CSV.
#ifndef DQUOB_SCHEMAS_TEXT_CSV_CELLS_H_
#define DQUOB_SCHEMAS_TEXT_CSV_CELLS_H_

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

#include "schemas/text/csv_splitter.h"

namespace dquob {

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

inline bool AllEmpty(std::span<const Cell> cells) {
  return std::ranges::all_of(cells, [](const Cell& cell) { return cell.text.empty(); });
}

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_TEXT_CSV_CELLS_H_
