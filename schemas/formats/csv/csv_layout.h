// Finds the delimiter and the header of a CSV text from its first lines.
#ifndef DQUOB_SCHEMAS_FORMATS_CSV_CSV_LAYOUT_H_
#define DQUOB_SCHEMAS_FORMATS_CSV_CSV_LAYOUT_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "schemas/formats/csv/csv_sample.h"
#include "schemas/formats/text/field_names.h"
#include "schemas/formats/text/input.h"

namespace dquob::reading {

// Occurs in no text, so that each line is one cell.
inline constexpr char kNoDelimiter = '\xFF';

struct CsvLayout {
  char delimiter = ',';
  // One for each column, as written. All are empty if there is no header.
  std::vector<std::string> names;
  uint64_t header_line = 0;  // 0 if there is none.

  // Where the data starts.
  size_t data_offset = 0;
  uint64_t data_line = 1;

  bool quotes_everything = false;   // So "" is not a way to tell empty text from NULL.
  std::string comment = "#";        // The mark that starts a comment. Empty if none does.
  bool has_comments = false;        // Above the header.
  std::vector<CellKind> kinds;      // What each column mostly holds, in the first rows.
  bool first_column_typed = false;  // It holds numbers, dates or booleans.
  bool has_typed_column = false;

  bool complete = false;  // More of the text is not needed to tell all this.
  std::vector<std::string> warnings;
};

// `sample` starts the text and is padded as an InputBuffer's data is; `last` says that it is the
// whole text. `fields` are those of a given schema, or null.
CsvLayout DetectLayout(std::string_view sample, bool last, const InputContext& context,
                       const FieldNames* fields);

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_CSV_CSV_LAYOUT_H_
