// Splits CSV text into rows and cells.
#ifndef DQUOB_SCHEMAS_FORMATS_CSV_CSV_SPLITTER_H_
#define DQUOB_SCHEMAS_FORMATS_CSV_CSV_SPLITTER_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dquob::reading {

struct Cell {
  std::string_view text;  // Without its padding, or else without its quotes.
  bool quoted = false;
};

// Without spaces, tabs and no-break spaces at either end.
std::string_view Trimmed(std::string_view text);

class CsvSplitter {
 public:
  enum class Outcome : uint8_t {
    kRow,
    kNeedMore,
    kOpenQuote,   // A quoted cell runs to the end of the input.
    kStrayQuote,  // A quoted cell of several lines is followed by more text.
  };

  // A space stands for any run of spaces and tabs.
  explicit CsvSplitter(char delimiter) : delimiter_(delimiter) {}

  // Splits the first row of `text`, which is padded as an InputBuffer's data is. `last` says
  // that no more text will come. A row ends at LF, CRLF or CR.
  Outcome Split(std::string_view text, bool last);

  // These describe the row. The cells are borrowed from `text` and until the next Split.
  std::span<const Cell> cells() const { return {cells_.data(), count_}; }
  size_t length() const { return length_; }  // With its line end.
  uint64_t lines() const { return lines_; }

 private:
  bool SplitPlain(std::string_view text, size_t& at);
  Outcome SplitAny(std::string_view text, size_t& at);
  Outcome TakeQuoted(std::string_view text, size_t& at);
  void TakeUnquoted(std::string_view text, size_t& at);
  void UndoubleQuotes();
  void SkipPadding(const char* text, size_t& at) const;
  bool EndsCell(char c) const;
  void Add(Cell cell);

  char delimiter_;

  std::vector<Cell> cells_;  // Only grows; `count_` are in use.
  size_t count_ = 0;
  size_t length_ = 0;
  uint64_t lines_ = 0;
  std::vector<size_t> doubled_;  // The cells that hold doubled quotes.
  std::string undoubled_;
};

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_CSV_CSV_SPLITTER_H_
