#include "schemas/formats/csv/csv_splitter.h"

#include <array>
#include <bit>

#include "schemas/formats/text/input.h"
#include "schemas/formats/text/input_buffer.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

namespace dquob::reading {
namespace {

constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

bool IsBlank(char c) { return c == ' ' || c == '\t'; }
bool IsLineEnd(char c) { return c == '\n' || c == '\r'; }

constexpr size_t kBlock = 64;
static_assert(kBlock <= InputBuffer::kPadding);

// One bit for each byte of a block.
struct Marks {
  uint64_t delimiters = 0;
  uint64_t stops = 0;    // Line ends and quotes.
  uint64_t padding = 0;  // Blanks and bytes beyond ASCII, among others.
};

Marks MarksOf(const char* block, char delimiter) {
  Marks marks;
#if defined(__SSE2__)
  // NOLINTBEGIN(portability-simd-intrinsics): the other branch is the portable one.
  for (size_t at = 0; at < kBlock; at += sizeof(__m128i)) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(block + at));
    const auto is = [&](char c) { return _mm_cmpeq_epi8(bytes, _mm_set1_epi8(c)); };
    const auto bits = [&](__m128i flags) {
      return static_cast<uint64_t>(_mm_movemask_epi8(flags)) << at;
    };
    marks.delimiters |= bits(is(delimiter));
    marks.stops |= bits(_mm_or_si128(_mm_or_si128(is('\n'), is('\r')), is('"')));
    marks.padding |= bits(_mm_cmplt_epi8(bytes, _mm_set1_epi8('!')));
  }
  // NOLINTEND(portability-simd-intrinsics)
#else
  for (size_t at = 0; at < kBlock; ++at) {
    const char c = block[at];
    marks.delimiters |= static_cast<uint64_t>(c == delimiter) << at;
    marks.stops |= static_cast<uint64_t>(IsLineEnd(c) || c == '"') << at;
    marks.padding |= static_cast<uint64_t>(static_cast<int8_t>(c) < '!') << at;
  }
#endif
  return marks;
}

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

CsvSplitter::Outcome CsvSplitter::Split(std::string_view text, bool last) {
  size_t at = 0;
  lines_ = 1;
  if (delimiter_ == ' ' || escape_ || !SplitPlain(text, at)) {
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

// A row with no quotes. Cells are too short for a search for each to pay, so it finds all the
// delimiters in a block at once.
bool CsvSplitter::SplitPlain(std::string_view text, size_t& at) {
  const char* block = text.data();
  const char* start = block;
  size_t count = 0;
  bool padded = false;
  Marks marks;
  for (;; block += kBlock) {
    if (cells_.size() <= count + kBlock) cells_.resize(2 * (count + kBlock));
    Cell* const cells = cells_.data();
    marks = MarksOf(block, delimiter_);
    const uint64_t in_row = ~marks.stops & (marks.stops - 1);
    padded |= (marks.padding & ~marks.delimiters & in_row) != 0;
    for (uint64_t bits = marks.delimiters & in_row; bits != 0; bits &= bits - 1) {
      const char* const end = block + std::countr_zero(bits);
      cells[count++] = {{start, end}, false};
      start = end + 1;
    }
    if (marks.stops != 0) break;
  }
  const char* const end = block + std::countr_zero(marks.stops);
  if (*end == '"') return false;
  cells_[count] = {{start, end}, false};
  count_ = count + 1;
  for (size_t i = 0; padded && i < count_; ++i) cells_[i].text = Trimmed(cells_[i].text);
  at = static_cast<size_t>(end - text.data());
  return true;
}

CsvSplitter::Outcome CsvSplitter::SplitAny(std::string_view text, size_t& at) {
  const char* const bytes = text.data();
  count_ = 0;
  escaped_.clear();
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
  if (!escaped_.empty()) Unescape();
  return Outcome::kRow;
}

CsvSplitter::Outcome CsvSplitter::TakeQuoted(std::string_view text, size_t& at) {
  const char* const bytes = text.data();
  bool escaped = false;
  const std::array<char, 2> stops = {'"', escape_.value_or('"')};
  size_t close = at + 1;
  for (;; ++close) {
    close =
        escape_ ? text.find_first_of({stops.data(), stops.size()}, close) : text.find('"', close);
    if (close == std::string_view::npos) break;
    const bool pair = bytes[close] == '"' ? bytes[close + 1] == '"' : IsEscape(text, close);
    if (!pair && bytes[close] == '"') break;
    escaped |= pair;
    close += static_cast<size_t>(pair);
  }
  if (close == std::string_view::npos) return Outcome::kOpenQuote;

  const std::string_view content = text.substr(at + 1, close - at - 1);
  const uint64_t line_ends = CountLineEnds(content);
  size_t after = close + 1;
  if (delimiter_ != ' ') SkipPadding(bytes, after);
  if (!EndsCell(bytes[after])) {
    if (!escape_ && text.substr(at, close + 1 - at).find("\\\"") != std::string_view::npos) {
      return Outcome::kEscapedQuote;
    }
    // As in `"Heroes" (live)`, the quotes are part of the text. But if they span lines, one was
    // left open and has swallowed rows.
    if (line_ends > 0) return Outcome::kStrayQuote;
    const size_t start = at;
    for (at = after; !EndsCell(bytes[at]);) ++at;
    Add({Trimmed(text.substr(start, at - start)), false});
    return Outcome::kRow;
  }
  if (escaped) escaped_.push_back(count_);
  Add({content, true});
  lines_ += line_ends;
  at = after;
  return Outcome::kRow;
}

void CsvSplitter::TakeUnquoted(std::string_view text, size_t& at) {
  const char* const bytes = text.data();
  const size_t start = at;
  bool escaped = false;
  for (; !EndsCell(bytes[at]); ++at) {
    if (!IsEscape(text, at)) continue;
    escaped = true;
    ++at;
  }
  if (escaped) {
    escaped_.push_back(count_);
    lines_ += CountLineEnds(text.substr(start, at - start));
  }
  Add({Trimmed(text.substr(start, at - start)), false});
}

bool CsvSplitter::IsEscape(std::string_view text, size_t at) const {
  if (text[at] != escape_ || at + 1 == text.size()) return false;
  const char next = text[at + 1];
  return next == '"' || next == escape_ || EndsCell(next);
}

void CsvSplitter::Unescape() {
  size_t total = 0;
  for (const size_t index : escaped_) total += cells_[index].text.size();
  unescaped_.resize(total);
  char* out = unescaped_.data();
  for (const size_t index : escaped_) {
    const auto [text, quoted] = cells_[index];
    const char* const start = out;
    for (size_t at = 0; at < text.size(); ++at) {
      if ((quoted && text[at] == '"') || IsEscape(text, at)) ++at;
      *out++ = text[at];
    }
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
  if (count_ == cells_.size()) cells_.emplace_back();
  cells_[count_++] = cell;
}

}  // namespace dquob::reading
