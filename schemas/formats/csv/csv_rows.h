#ifndef DQUOB_SCHEMAS_FORMATS_CSV_CSV_ROWS_H_
#define DQUOB_SCHEMAS_FORMATS_CSV_CSV_ROWS_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "schemas/formats/csv/csv_layout.h"
#include "schemas/formats/csv/csv_splitter.h"
#include "schemas/formats/text/input.h"
#include "schemas/formats/text/input_buffer.h"

namespace dquob::reading {

// The rows of data in a CSV text: not the empty ones, the comments, a repeat of the header or notes
// under the table.
class CsvRows {
 public:
  // All three must outlive this. `input` is at the start of the text.
  CsvRows(InputBuffer& input, const CsvLayout& layout, const InputContext& context);

  // Moves to the next row as soon as it has arrived; false at the end.
  absl::StatusOr<bool> Next();

  // Makes Next end after the rows that have arrived.
  void StopAtPause() { stop_at_pause_ = true; }

  // One for each column, borrowed until the next call.
  std::span<const Cell> cells() const { return cells_; }
  uint64_t line() const { return row_line_; }
  bool after_blank() const { return after_blank_; }

 private:
  absl::StatusOr<bool> Split();
  bool SkipComment(std::string_view text);
  bool IsEmpty() const;
  bool RepeatsHeader() const;
  absl::StatusOr<bool> IsNote();
  absl::Status FitWidth();

  InputBuffer& input_;
  const CsvLayout& layout_;
  const InputContext& context_;
  CsvSplitter splitter_;
  uint64_t last_line_;
  bool stop_at_pause_ = false;
  bool has_rows_ = false;
  bool after_blank_ = false;
  uint64_t notes_line_ = 0;  // Where the notes under the table start, once they have.
  bool after_cr_ = false;
  uint64_t line_;
  uint64_t row_line_ = 0;
  std::span<const Cell> cells_;
  std::vector<Cell> padded_;
};

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_CSV_CSV_ROWS_H_
