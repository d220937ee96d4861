#include "schemas/formats/csv/csv_sample.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <tuple>
#include <utility>

#include "schemas/formats/csv/csv_cells.h"
#include "schemas/formats/csv/csv_headings.h"
#include "schemas/formats/csv/csv_splitter.h"
#include "schemas/formats/text/dates.h"
#include "schemas/formats/text/input.h"
#include "schemas/formats/text/numbers.h"

namespace dquob::reading {
namespace {

constexpr size_t kLongestPreamble = 50;
constexpr size_t kMostSubheadings = 3;

bool IsYear(std::string_view text) {
  int64_t year = 0;
  return ParseShortInteger(text, year) && year >= 1800 && year <= 2200;
}

bool HasValue(const SampleRow& row) {
  return std::ranges::any_of(row.kinds, [](CellKind kind) {
    return kind != CellKind::kText && kind != CellKind::kMissing;
  });
}

}  // namespace

CellKind KindOfCell(std::string_view text, std::span<const std::string> nulls) {
  text = Trimmed(text);
  if (text.empty() || IsNullMarker(text) || IsListed(text, nulls)) return CellKind::kMissing;
  std::string scratch;
  for (const char mark : {'.', ','}) {
    const std::optional<std::string_view> number = Delocalized(text, mark, scratch);
    if (number && (FitsOf(*number) != 0 || ParseReal(*number, BaseType::kDouble))) {
      return CellKind::kNumber;
    }
  }
  if (ParseBoolean(text)) return CellKind::kBoolean;
  return ReadDate(text).any() ? CellKind::kDate : CellKind::kText;
}

RowFit FitOfRow(std::span<const CellKind> row, std::span<const CellKind> columns) {
  RowFit fit;
  for (size_t i = 0; i < std::min(row.size(), columns.size()); ++i) {
    if (columns[i] == CellKind::kText || row[i] == CellKind::kMissing) continue;
    ++(row[i] == columns[i] ? fit.values : fit.others);
  }
  return fit;
}

CsvSample::CsvSample(const SampleText& text, char delimiter, const ReadOptions& options)
    : delimiter_(delimiter) {
  CsvSplitter splitter(delimiter, options.escape);
  SampleRow row;
  size_t at = text.offset;
  for (uint64_t line = text.line; at < text.whole.size() && !full_;) {
    if (text.leap && rows_.size() >= text.leap->rows && at < text.leap->offset) {
      at = text.leap->offset;
      line = text.leap->line;
      continue;
    }
    full_ = options.data_lines && line > options.data_lines->last;
    if (full_) break;
    const std::string_view rest = text.whole.substr(at);
    if (const auto outcome = splitter.Split(rest, text.last);
        outcome != CsvSplitter::Outcome::kRow) {
      full_ = outcome != CsvSplitter::Outcome::kNeedMore;
      break;
    }
    row.begin = std::exchange(at, at + splitter.length());
    row.end = at;
    row.line = std::exchange(line, line + splitter.lines());
    row.next_line = line;
    const bool comment = !text.comment.empty() && rest.starts_with(text.comment);
    if (!rows_.empty() && (comment || rest.starts_with(kCodeFence))) continue;
    if (AllEmpty(splitter.cells())) {
      row.after_blank = true;
      continue;
    }
    for (const Cell& cell : splitter.cells()) {
      row.cells.emplace_back(Trimmed(Unguarded(cell.text)));
      row.kinds.push_back(KindOfCell(cell.text, options.nulls));
      row.filled += static_cast<size_t>(!cell.text.empty());
      row.all_quoted &= cell.quoted;
    }
    rows_.push_back(std::exchange(row, {}));
    full_ = rows_.size() == kMaxRows;
  }
  if (!options.data_lines) DropNotes();
  Measure();
  if (delimiter == ' ') JoinSpacedNames(text.whole);
}

// The rows at the end that hold no number, date or boolean, from the first blank line among them.
void CsvSample::DropNotes() {
  const auto values_end = std::find_if(rows_.rbegin(), rows_.rend(), HasValue).base();
  const auto notes = std::find_if(values_end, rows_.end(), std::mem_fn(&SampleRow::after_blank));
  const auto above = std::count_if(rows_.begin(), values_end, HasValue);
  // They may instead be a table of text, below lines such as "Station,42".
  const auto split =
      std::count_if(notes, rows_.end(), [](const SampleRow& row) { return row.filled > 1; });
  if (above > 1 && split < above) rows_.erase(notes, rows_.end());
}

// Where blanks set the columns apart, a header may have more words than there are columns.
void CsvSample::JoinSpacedNames(std::string_view text) {
  const auto data = std::ranges::find_if(rows_, [&](const SampleRow& row) { return IsData(row); });
  if (data == rows_.end() || width_ < 2 ||
      std::any_of(rows_.begin(), data, [&](const SampleRow& row) { return IsClearHeader(row); })) {
    return;
  }
  for (SampleRow& row : std::span(rows_.begin(), data)) {
    std::vector<std::string> names =
        SpacedNames(text.substr(row.begin, row.end - row.begin), width_);
    if (names.empty() || row.width() <= width_) continue;
    row.cells = std::move(names);
    row.kinds.assign(width_, CellKind::kText);
    row.filled = width_;
  }
  Measure();
}

void CsvSample::Measure() {
  width_ = used_width_ = regular_rows_ = 0;
  kinds_.clear();
  // Weighing by cells keeps many short lines of metadata from outvoting a small table.
  std::map<size_t, size_t> counts;
  for (const SampleRow& row : rows_) {
    const size_t count = ++counts[row.width()];
    if (count * row.width() >= regular_rows_ * width_ && (count > 1 || regular_rows_ <= 1)) {
      width_ = row.width();
      regular_rows_ = count;
    }
  }

  // The later half of the rows is clear of titles and headers.
  std::vector<std::array<size_t, 5>> votes(width_);
  size_t seen = 0;
  const auto first = std::ranges::find(rows_, width_, &SampleRow::width);
  for (const SampleRow& row : rows_) {
    if (row.width() != width_ || seen++ < std::min(regular_rows_ / 2, kLongestPreamble)) continue;
    // Where files of a row or two were joined, the header comes as often as the data.
    if (seen > 1 && width_ > 1 && row.cells == first->cells &&
        std::cmp_equal(std::ranges::count(row.kinds, CellKind::kText), width_)) {
      used_width_ = width_;
      continue;
    }
    for (size_t i = 0; i < width_; ++i) {
      if (row.kinds[i] != CellKind::kMissing) ++votes[i][static_cast<size_t>(row.kinds[i])];
      if (!row.cells[i].empty()) used_width_ = std::max(used_width_, i + 1);
    }
  }
  for (const auto& vote : votes) {
    const auto kind = static_cast<CellKind>(std::ranges::max_element(vote) - vote.begin());
    kinds_.push_back(kind == CellKind::kMissing ? CellKind::kText : kind);
  }
}

double CsvSample::regularity() const {
  const auto first = std::ranges::find(rows_, width_, &SampleRow::width);
  if (first == rows_.end()) return 0;
  return static_cast<double>(regular_rows_) / static_cast<double>(rows_.end() - first);
}

CellKind CsvSample::KindOf(size_t column) const {
  return column < kinds_.size() ? kinds_[column] : CellKind::kText;
}

bool CsvSample::has_typed_column() const {
  return std::ranges::any_of(kinds_, [](CellKind kind) { return kind != CellKind::kText; });
}

bool CsvSample::Spans(const SampleRow& row) const {
  if (row.width() < used_width_) return false;
  return std::all_of(row.cells.begin() + static_cast<ptrdiff_t>(std::min(width_, row.width())),
                     row.cells.end(), [](const std::string& cell) { return cell.empty(); });
}

bool CsvSample::IsData(const SampleRow& row) const {
  return Spans(row) && FitOfRow(row.kinds, kinds_).is_data();
}

// As in "north,NA,NA".
bool CsvSample::HasOnlyGaps(const SampleRow& row) const {
  bool marked = false;
  for (size_t i = 0; i < row.width(); ++i) {
    if (typed(i) && row.kinds[i] != CellKind::kMissing) return false;
    marked |= typed(i) && !row.cells[i].empty();
  }
  return marked && Spans(row);
}

bool CsvSample::IsClearHeader(const SampleRow& row) const {
  if (!Spans(row) || !has_typed_column()) return false;
  for (size_t i = 0; i < used_width_; ++i) {
    // An index column is often left unnamed.
    const bool index = i == 0 && row.cells[i].empty();
    if (typed(i) && row.kinds[i] != CellKind::kText && !index) return false;
  }
  return true;
}

size_t CsvSample::NamesIn(const SampleRow& row) const {
  size_t count = 0;
  for (size_t i = 0; i < row.width(); ++i) {
    count += static_cast<size_t>(!row.cells[i].empty() && !(typed(i) && row.kinds[i] == KindOf(i)));
  }
  return count;
}

// As in "country,2019,2020", above numbers that are not years.
bool CsvSample::NamesYears(size_t index) const {
  if (index + 1 == rows_.size()) return false;
  const SampleRow& row = rows_[index];
  const SampleRow& below = rows_[index + 1];
  size_t years = 0;
  for (size_t i = 0; i < std::min(row.width(), below.width()); ++i) {
    if (!typed(i) || row.kinds[i] != KindOf(i)) continue;
    if (!IsYear(row.cells[i])) return false;
    years += static_cast<size_t>(!IsYear(below.cells[i]));
  }
  return years > 0;
}

std::optional<size_t> CsvSample::FindHeader() const {
  if (rows_.empty()) return std::nullopt;
  if (!has_typed_column()) return FindHeaderOfText();
  size_t data = 0;
  while (data < rows_.size() && !IsData(rows_[data])) ++data;

  std::optional<size_t> best;
  const auto rank = [&](size_t i) { return std::tuple(Spans(rows_[i]), NamesIn(rows_[i])); };
  for (size_t i = 0; i < data; ++i) {
    if (HasOnlyGaps(rows_[i])) continue;
    if (!best || rank(i) > rank(*best) ||
        (rank(i) == rank(*best) && rows_[i].after_blank && IsClearHeader(rows_[i]))) {
      best = i;
    }
  }
  if (data == rows_.size()) return best;
  const std::optional<size_t> later = FindHeaderBelowMetadata(data);
  if (later && (!best || rows_[*later].cells != rows_[*best].cells)) return later;
  return (!best || !IsClearHeader(rows_[*best])) && NamesYears(data) ? data : best;
}

bool CsvSample::IsDoubtfulHeader(size_t index) const {
  if (!has_typed_column() || NamesYears(index)) return false;
  const RowFit fit = FitOfRow(rows_[index].kinds, kinds_);
  return fit.values > 0 || fit.others == 0;
}

bool CsvSample::GivesUnits(const SampleRow& row) const {
  bool any = false;
  for (size_t i = 0; i < row.width(); ++i) {
    if (row.cells[i].empty()) continue;
    if (!IsUnit(row.cells[i]) &&
        (row.kinds[i] != CellKind::kText || KindOf(i) != CellKind::kDate)) {
      return false;
    }
    // A dash alone may as well mark a value that is missing.
    any |= KindOf(i) == CellKind::kNumber && row.kinds[i] == CellKind::kText && row.cells[i] != "-";
  }
  return any;
}

size_t CsvSample::CountSubheadings(size_t header) const {
  size_t count = 0;
  for (; count < kMostSubheadings && header + count + 2 < rows_.size(); ++count) {
    const SampleRow& row = rows_[header + count + 1];
    if (GivesUnits(row)) continue;
    // A record has a number or a date where its table's first column does.
    const RowFit fit = FitOfRow(row.kinds, kinds_);
    if (!typed(0) || !Spans(row) || fit.values > 0 || fit.others == 0) break;
    // One word in every column, as in "ERR,ERR", marks values that are missing.
    const bool one_word = std::cmp_equal(std::ranges::count(row.cells, row.cells[0]), row.filled);
    if (row.cells[0].empty() ? count == 0 : one_word || fit.others < 2) break;
  }
  return count;
}

// Lines such as "Station,42" can pass for data. But each is a label and a value, and a blank line
// sets them off from a table that is no shorter.
std::optional<size_t> CsvSample::FindHeaderBelowMetadata(size_t first) const {
  for (size_t i = first + 1; i < kLongestPreamble && 2 * i <= rows_.size(); ++i) {
    const SampleRow& above = rows_[i - 1];
    if (above.filled > 2 || above.kinds.front() != CellKind::kText) break;
    const bool double_spaced = i > 1 && above.after_blank;
    if (rows_[i].after_blank && !double_spaced && IsClearHeader(rows_[i])) return i;
  }
  return std::nullopt;
}

// With no types to go by, only a line far emptier than the table, or set off from it, is a title.
std::optional<size_t> CsvSample::FindHeaderOfText() const {
  for (size_t i = 0; i + 1 < std::min(rows_.size(), kLongestPreamble); ++i) {
    const SampleRow& row = rows_[i];
    const bool lone = row.filled == 1 && used_width_ > 1 && !row.cells.front().empty();
    const bool sparse = row.filled * 2 <= used_width_ && !Spans(row);
    const bool apart = !Spans(row) && rows_[i + 1].after_blank;
    if (!lone && !sparse && !apart) return i;
  }
  return rows_.size() <= kLongestPreamble && Spans(rows_.back()) && rows_.back().filled > 1
             ? rows_.size() - 1
             : 0;
}

}  // namespace dquob::reading
