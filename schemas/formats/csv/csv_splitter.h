// Splits CSV text into rows and cells.
#ifndef DQUOB_SCHEMAS_FORMATS_CSV_CSV_SPLITTER_H_
#define DQUOB_SCHEMAS_FORMATS_CSV_CSV_SPLITTER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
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
    kOpenQuote,     // A quoted cell runs to the end of the input.
    kStrayQuote,    // A quoted cell of several lines is followed by more text.
    kEscapedQuote,  // So is one that holds \", where there is no escape character.
  };

  // A space stands for any run of spaces and tabs. `escape` makes a quote, delimiter, line end or
  // escape that follows it part of the cell. Before anything else it stands for itself.
  CsvSplitter(char delimiter, std::optional<char> escape)
      : delimiter_(delimiter), escape_(escape) {}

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
  bool IsEscape(std::string_view text, size_t at) const;
  void Unescape();
  void SkipPadding(const char* text, size_t& at) const;
  bool EndsCell(char c) const;
  void Add(Cell cell);

  char delimiter_;
  std::optional<char> escape_;

  std::vector<Cell> cells_;  // Only grows; `count_` are in use.
  size_t count_ = 0;
  size_t length_ = 0;
  uint64_t lines_ = 0;
  std::vector<size_t> escaped_;  // The cells that hold escapes or doubled quotes.
  std::string unescaped_;
};

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_CSV_CSV_SPLITTER_H_
