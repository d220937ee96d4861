#include "schemas/text/csv_splitter.h"

#include "schemas/text/input.h"

namespace dquob {
namespace {

// What a byte does in a plain row. kDelimiter is 1 so that it can be added to a count.
constexpr uint8_t kDelimiter = 1;
constexpr uint8_t kStop = 2;

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

bool IsBlank(char c) { return c == ' ' || c == '\t'; }
bool IsLineEnd(char c) { return c == '\n' || c == '\r'; }

// True of blanks and, where char is signed or not, of every byte beyond ASCII.
bool MayBePadding(char c) { return static_cast<int8_t>(c) <= ' '; }

}  // namespace

std::string_view Trimmed(std::string_view text) {
  while (!text.empty() && (IsBlank(text.front()) || text.starts_with(kNoBreakSpace))) {
    text.remove_prefix(IsBlank(text.front()) ? 1 : kNoBreakSpace.size());
  }
  while (!text.empty() && (IsBlank(text.back()) || text.ends_with(kNoBreakSpace))) {
    text.remove_suffix(IsBlank(text.back()) ? 1 : kNoBreakSpace.size());
  }
  return text;
}

CsvSplitter::CsvSplitter(char delimiter) : delimiter_(delimiter), ends_(1) {
  roles_[static_cast<uint8_t>(delimiter)] = kDelimiter;
  roles_['\n'] = roles_['\r'] = roles_['"'] = kStop;
}

CsvSplitter::Outcome CsvSplitter::Split(std::string_view text, bool last) {
  size_t at = 0;
  lines_ = 1;
  if (delimiter_ == ' ' || !SplitPlain(text, at)) {
    const Outcome outcome = SplitAny(text, at);
    if (outcome == Outcome::kOpenQuote && !last) return Outcome::kNeedMore;
    if (outcome != Outcome::kRow) return outcome;
  }
  if (at == text.size()) {
    length_ = at;
    return last ? Outcome::kRow : Outcome::kNeedMore;
  }
  length_ = at + (text.substr(at).starts_with("\r\n") ? 2 : 1);
  return Outcome::kRow;
}

// A row with no quotes, and no more cells than an earlier one. Cells are too short for a branch at
// the end of each to be predicted, so their ends are collected without one.
bool CsvSplitter::SplitPlain(std::string_view text, size_t& at) {
  const char* const bytes = text.data();
  uint32_t* const ends = ends_.data();
  const size_t room = cells_.size();
  size_t count = 0;
  uint32_t end = 0;
  for (; count < room; ++end) {
    const uint8_t role = roles_[static_cast<uint8_t>(bytes[end])];
    ends[count] = end;
    if (role == kStop) break;
    count += role;
  }
  if (count == room || bytes[end] == '"') return false;

  Cell* const cells = cells_.data();
  uint32_t start = 0;
  for (size_t i = 0; i <= count; start = ends[i++] + 1) {
    std::string_view cell(bytes + start, ends[i] - start);
    if (!cell.empty() && (MayBePadding(cell.front()) || MayBePadding(cell.back()))) {
      cell = Trimmed(cell);
    }
    cells[i] = {cell, false};
  }
  count_ = count + 1;
  at = end;
  return true;
}

CsvSplitter::Outcome CsvSplitter::SplitAny(std::string_view text, size_t& at) {
  const char* const bytes = text.data();
  count_ = 0;
  doubled_.clear();
  for (;;) {
    SkipPadding(bytes, at);
    if (delimiter_ == ' ' && count_ > 0 && IsLineEnd(bytes[at])) break;
    if (bytes[at] != '"') {
      TakeUnquoted(text, at);
    } else if (const Outcome outcome = TakeQuoted(text, at); outcome != Outcome::kRow) {
      return outcome;
    }
    if (IsLineEnd(bytes[at])) break;
    ++at;
  }
  if (!doubled_.empty()) UndoubleQuotes();
  return Outcome::kRow;
}

CsvSplitter::Outcome CsvSplitter::TakeQuoted(std::string_view text, size_t& at) {
  const char* const bytes = text.data();
  bool doubled = false;
  size_t close = text.find('"', at + 1);
  while (close != std::string_view::npos && bytes[close + 1] == '"') {
    doubled = true;
    close = text.find('"', close + 2);
  }
  if (close == std::string_view::npos) return Outcome::kOpenQuote;

  const std::string_view content = text.substr(at + 1, close - at - 1);
  const uint64_t line_ends = CountLineEnds(content);
  size_t after = close + 1;
  if (delimiter_ != ' ') SkipPadding(bytes, after);
  if (!EndsCell(bytes[after])) {
    // As in `"Heroes" (live)`, the quotes are part of the text. But if they span lines, one was
    // left open and has swallowed rows.
    if (line_ends > 0) return Outcome::kStrayQuote;
    const size_t start = at;
    for (at = after; !EndsCell(bytes[at]);) ++at;
    Add({Trimmed(text.substr(start, at - start)), false});
    return Outcome::kRow;
  }
  if (doubled) doubled_.push_back(count_);
  Add({content, true});
  lines_ += line_ends;
  at = after;
  return Outcome::kRow;
}

void CsvSplitter::TakeUnquoted(std::string_view text, size_t& at) {
  const char* const bytes = text.data();
  const size_t start = at;
  while (!EndsCell(bytes[at])) ++at;
  Add({Trimmed(text.substr(start, at - start)), false});
}

void CsvSplitter::UndoubleQuotes() {
  size_t total = 0;
  for (const size_t index : doubled_) total += cells_[index].text.size();
  undoubled_.resize(total);
  char* out = undoubled_.data();
  for (const size_t index : doubled_) {
    const std::string_view text = cells_[index].text;
    const char* const start = out;
    for (size_t at = 0; at < text.size(); at += text[at] == '"' ? 2 : 1) *out++ = text[at];
    cells_[index].text = {start, static_cast<size_t>(out - start)};
  }
}

void CsvSplitter::SkipPadding(const char* text, size_t& at) const {
  while (text[at] == ' ' || (text[at] == '\t' && delimiter_ != '\t')) ++at;
}

bool CsvSplitter::EndsCell(char c) const {
  return c == delimiter_ || IsLineEnd(c) || (delimiter_ == ' ' && c == '\t');
}

void CsvSplitter::Add(Cell cell) {
  if (count_ == cells_.size()) {
    cells_.emplace_back();
    ends_.emplace_back();
  }
  cells_[count_++] = cell;
}

}  // namespace dquob
