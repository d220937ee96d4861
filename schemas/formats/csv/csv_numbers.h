// Learns the decimal mark and the type of the numbers in a CSV column.
#ifndef DQUOB_SCHEMAS_FORMATS_CSV_CSV_NUMBERS_H_
#define DQUOB_SCHEMAS_FORMATS_CSV_CSV_NUMBERS_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "schemas/formats/csv/csv_columns.h"
#include "schemas/formats/text/input.h"
#include "schemas/formats/text/numbers.h"

namespace dquob::reading {

// The cells of one sort in a column.
struct Tally {
  uint64_t count = 0;
  std::string first;
  uint64_t first_line = 0;

  void Add(std::string_view text, uint64_t line) {
    if (count++ > 0) return;
    first = text.substr(0, 100);
    first_line = line;
  }
};

// The decimal marks that the columns of a file prove.
struct MarkEvidence {
  bool points = false;
  bool commas = false;
  bool grouping_points = false;  // As in 1.234,5.
};

class NumberStudy {
 public:
  // `context` must outlive this.
  NumberStudy(const InputContext& context, char delimiter)
      : context_(context), delimiter_(delimiter) {}

  // Whether `text` is a number with some decimal mark.
  bool See(std::string_view text, uint64_t line);

  void Testify(MarkEvidence& evidence) const;

  // Settles the type and mark of a column of nothing but numbers, the first of them on
  // `first_line`. `negative` says that one is below zero, which See need not have been shown.
  void Decide(const MarkEvidence& evidence, bool negative, uint64_t first_line,
              CsvColumn& column) const;

  // Gives a column with no mark of its own that of the others, and notes any doubt about that.
  void BorrowMark(const MarkEvidence& evidence, CsvColumn& column) const;

 private:
  char SharedMark(const MarkEvidence& evidence) const;
  char GuessMark(CsvColumn& column) const;

  const InputContext& context_;
  char delimiter_;
  bool has_decimal_comma_ = false;
  bool has_grouping_point_ = false;

  // The numbers that can be read with one decimal mark only, or differently with each.
  Tally only_point_;
  Tally only_comma_;
  Tally either_;
  Tally either_point_;  // Of those, the ones like 1.234.
  Tally either_comma_;
  Tally wide_;  // Too long for a double.
  NumberFits point_fits_ = kFitsAll;
  NumberFits comma_fits_ = kFitsAll;
  std::string scratch_;
};

// The mark to assume for a number such as 1,234 when nothing shows which is meant; 0 for none.
char CustomaryMark(std::string_view number, char delimiter);
// A warning of that reading; empty where it is safe.
std::string DoubtOfCustomaryMark(std::string_view number, char delimiter);

inline constexpr std::string_view kAmbiguousNumber =
    "is ambiguous, as its mark may set off thousands or decimals; give --decimal point or comma";

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_CSV_CSV_NUMBERS_H_
