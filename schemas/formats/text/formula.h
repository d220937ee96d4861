// Text that a spreadsheet would run. CSV output puts a ' before it, and CSV input takes that away.
#ifndef DQUOB_SCHEMAS_FORMATS_TEXT_FORMULA_H_
#define DQUOB_SCHEMAS_FORMATS_TEXT_FORMULA_H_

#include <cstddef>
#include <string_view>

namespace dquob {

// Some spreadsheets trim a cell before they look at it.
inline bool LooksLikeFormula(std::string_view text) {
  const size_t first = text.find_first_not_of(" \n");
  return first != std::string_view::npos &&
         std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos;
}

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_FORMATS_TEXT_FORMULA_H_
