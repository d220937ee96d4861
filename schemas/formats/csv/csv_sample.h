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

namespace dquob::reading {

enum class CellKind : uint8_t { kMissing, kNumber, kDate, kBoolean, kText };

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
};

class CsvSample {
 public:
  static constexpr size_t kMaxRows = 200;

  // Leaves out empty rows and, after the first row, those that start with "# ".
  CsvSample(const SampleText& text, char delimiter, std::span<const std::string> nulls);

  char delimiter() const { return delimiter_; }
  const std::vector<SampleRow>& rows() const { return rows_; }
  // Whether it stopped at kMaxRows or at a fault, so that more text would not add to it.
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

  // Whether the typed columns of `row` mostly hold values of their kinds.
  bool IsData(const SampleRow& row) const;
  // Whether `row` is as wide as the table, with text over all of its typed columns.
  bool IsClearHeader(const SampleRow& row) const;
  // The row that names the columns. Nothing if data comes first.
  std::optional<size_t> FindHeader() const;

 private:
  void Measure();
  size_t NamesIn(const SampleRow& row) const;
  bool Spans(const SampleRow& row) const;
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
