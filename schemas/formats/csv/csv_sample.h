// The first rows of a CSV text under one delimiter, and what they suggest.
#ifndef DQUOB_SCHEMAS_FORMATS_CSV_CSV_SAMPLE_H_
#define DQUOB_SCHEMAS_FORMATS_CSV_CSV_SAMPLE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "schemas/formats/text/reader.h"

namespace dquob::reading {

enum class CellKind : uint8_t { kMissing, kNumber, kDate, kBoolean, kText };

CellKind KindOfCell(std::string_view text, std::span<const std::string> nulls);

// How the cells of a row compare with its table's columns of numbers, dates and booleans.
struct RowFit {
  size_t values = 0;  // Of their column's kind.
  size_t others = 0;  // Neither those nor missing.

  bool is_data() const { return values > others; }
};
RowFit FitOfRow(std::span<const CellKind> row, std::span<const CellKind> columns);

struct SampleRow {
  std::vector<std::string> cells;
  std::vector<CellKind> kinds;
  size_t filled = 0;  // The count of cells that are not empty.
  bool all_quoted = true;
  bool after_blank = false;
  uint64_t line = 0;
  uint64_t next_line = 0;
  size_t begin = 0;
  size_t end = 0;

  size_t width() const { return cells.size(); }
};

// A part of a sample, with its place in the whole.
struct SampleText {
  std::string_view whole;  // Padded as an InputBuffer's data is.
  bool last = false;       // No text follows.
  size_t offset = 0;
  uint64_t line = 1;
  std::string comment;  // Starts the lines below the first row that are left out, unless empty.

  // After so many rows, the sample goes on from a later line.
  struct Leap {
    size_t rows = 0;
    size_t offset = 0;
    uint64_t line = 0;
  };
  std::optional<Leap> leap;
};

class CsvSample {
 public:
  static constexpr size_t kMaxRows = 200;

  // Leaves out empty rows, comments, and notes under the table.
  CsvSample(const SampleText& text, char delimiter, const ReadOptions& options);

  char delimiter() const { return delimiter_; }
  const std::vector<SampleRow>& rows() const { return rows_; }
  // Whether it stopped at kMaxRows, a fault or the last of --lines, so that more text would not add
  // to it.
  bool full() const { return full_; }

  // The usual count of cells, and how many rows have it.
  size_t width() const { return width_; }
  size_t regular_rows() const { return regular_rows_; }
  // The share of rows that have it, from the first that does.
  double regularity() const;

  // Whether a column mostly holds numbers, dates or booleans.
  bool typed(size_t column) const { return KindOf(column) != CellKind::kText; }
  bool has_typed_column() const;
  CellKind KindOf(size_t column) const;
  const std::vector<CellKind>& kinds() const { return kinds_; }

  // Whether `row` is as wide as the table, but for empty cells at its end.
  bool Spans(const SampleRow& row) const;
  // Whether the typed columns of `row` mostly hold values of their kinds.
  bool IsData(const SampleRow& row) const;
  // Whether `row` is as wide as the table, with text over all of its typed columns.
  bool IsClearHeader(const SampleRow& row) const;
  // The row that names the columns. Nothing if data comes first.
  std::optional<size_t> FindHeader() const;
  // Whether a row that is taken for the header would pass for data in some column.
  bool IsDoubtfulHeader(size_t index) const;
  // How many rows below the header describe the columns further, as units do.
  size_t CountSubheadings(size_t header) const;

 private:
  void DropNotes();
  void Measure();
  void JoinSpacedNames(std::string_view text);
  bool GivesUnits(const SampleRow& row) const;
  size_t NamesIn(const SampleRow& row) const;
  bool HasOnlyGaps(const SampleRow& row) const;
  bool NamesYears(size_t index) const;
  std::optional<size_t> FindHeaderBelowMetadata(size_t first) const;
  std::optional<size_t> FindHeaderOfText() const;

  char delimiter_;
  std::vector<SampleRow> rows_;
  bool full_ = false;
  size_t width_ = 0;
  size_t used_width_ = 0;  // Without the columns at the end that are always empty.
  size_t regular_rows_ = 0;
  std::vector<CellKind> kinds_;
};

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_CSV_CSV_SAMPLE_H_
