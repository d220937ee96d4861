#include "schemas/formats/csv/csv_sample.h"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>

#include "schemas/formats/csv/csv_cells.h"
#include "schemas/formats/csv/csv_splitter.h"
#include "schemas/formats/text/dates.h"
#include "schemas/formats/text/input.h"
#include "schemas/formats/text/numbers.h"

namespace dquob::reading {
namespace {

constexpr size_t kLongestPreamble = 50;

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

bool IsYear(std::string_view text) {
  int64_t year = 0;
  return ParseShortInteger(text, year) && year >= 1800 && year <= 2200;
}

}  // namespace

CsvSample::CsvSample(const SampleText& text, char delimiter, std::span<const std::string> nulls)
    : delimiter_(delimiter) {
  CsvSplitter splitter(delimiter);
  SampleRow row;
  size_t at = text.offset;
  for (uint64_t line = text.line; at < text.whole.size() && !full_;) {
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
    if (!rows_.empty() && (rest.starts_with("# ") || rest.starts_with(kCodeFence))) continue;
    if (AllEmpty(splitter.cells())) {
      row.after_blank = true;
      continue;
    }
    for (const Cell& cell : splitter.cells()) {
      row.cells.emplace_back(Trimmed(Unguarded(cell.text)));
      row.kinds.push_back(KindOfCell(cell.text, nulls));
      row.filled += static_cast<size_t>(!cell.text.empty());
      row.all_quoted &= cell.quoted;
    }
    rows_.push_back(std::exchange(row, {}));
    full_ = rows_.size() == kMaxRows;
  }
  Measure();
}

void CsvSample::Measure() {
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
  if (!Spans(row)) return false;
  size_t matches = 0;
  size_t others = 0;
  for (size_t i = 0; i < row.width(); ++i) {
    if (!typed(i) || row.kinds[i] == CellKind::kMissing) continue;
    ++(row.kinds[i] == KindOf(i) ? matches : others);
  }
  return matches > others;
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
