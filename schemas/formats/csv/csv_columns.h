// Learns the type of each CSV column, and how it spells numbers and dates.
#ifndef DQUOB_SCHEMAS_FORMATS_CSV_CSV_COLUMNS_H_
#define DQUOB_SCHEMAS_FORMATS_CSV_CSV_COLUMNS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "schemas/formats/csv/csv_layout.h"
#include "schemas/formats/csv/csv_rows.h"
#include "schemas/formats/text/input.h"
#include "schemas/formats/text/reader.h"
#include "schemas/model.h"

namespace dquob::reading {

struct CsvColumn {
  std::string name;       // Unique, and never empty.
  Type type;              // kNone if it has no values.
  bool declared = false;  // By --type.
  bool padded = false;    // Its numbers may have leading zeros.
  bool has_null = false;
  bool unused = false;  // It has no name and no values, as after a delimiter that ends each line.

  char decimal_mark = 0;  // 0 if it is not known.
  DateOrder date_order = DateOrder::kDetect;

  // Each of these is a whole message, or empty.
  std::string why_text;         // If it looks like numbers or dates but is not.
  bool text_by_design = false;  // So `why_text` is needed only to explain an error.
  std::string warning;          // About how its numbers or dates are read.
  std::string fault;            // Why they cannot be read.
};

// Reads `rows` to their end. `whole` says that they are all of the file's.
absl::StatusOr<std::vector<CsvColumn>> StudyColumns(CsvRows& rows, const CsvLayout& layout,
                                                    const InputContext& context, bool whole);

// Sets the column's `why_text`.
void StayText(const InputContext& context, uint64_t line, std::string_view cause,
              CsvColumn& column);

// Gives the column's fault, or else its warning, if it is read as a `type` to which they matter.
absl::Status ReportDoubts(const CsvColumn& column, const Type& type, const InputContext& context);

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_CSV_CSV_COLUMNS_H_
