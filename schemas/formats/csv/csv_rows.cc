#include "schemas/formats/csv/csv_rows.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/status.h"
#include "schemas/formats/csv/csv_cells.h"
#include "schemas/formats/text/encoding.h"

namespace dquob::reading {

CsvRows::CsvRows(InputBuffer& input, const CsvLayout& layout, const InputContext& context)
    : input_(input),
      layout_(layout),
      context_(context),
      splitter_(layout.delimiter, context.options.escape),
      last_line_(context.options.data_lines.value_or(LineRange()).last),
      after_cr_(input.data().substr(0, layout.data_offset).ends_with('\r')),
      line_(layout.data_line) {
  input.Consume(layout.data_offset);
}

absl::StatusOr<bool> CsvRows::Next() {
  after_blank_ = false;
  for (;;) {
    DQUOB_ASSIGN_OR_RETURN(const bool more, Split());
    if (!more) return false;
    cells_ = splitter_.cells();
    if (IsEmpty()) {
      after_blank_ = true;
      continue;
    }
    if (RepeatsHeader()) continue;
    const bool fits = cells_.size() == layout_.names.size();
    if (!fits && !layout_.comment.empty() && cells_[0].text.starts_with(layout_.comment) &&
        !cells_[0].quoted && (layout_.has_comments || cells_.size() == 1)) {
      continue;
    }
    if (after_blank_ || notes_line_ != 0) {
      DQUOB_ASSIGN_OR_RETURN(const bool note, IsNote());
      if (note) continue;
    }
    if (!fits) DQUOB_RETURN_IF_ERROR(FitWidth());
    has_rows_ = true;
    return true;
  }
}

absl::StatusOr<bool> CsvRows::Split() {
  while (line_ <= last_line_) {
    const std::string_view text = input_.data();
    if (!text.empty()) {
      if (std::exchange(after_cr_, false) && text.front() == '\n') {
        input_.Consume(1);
        continue;
      }
      // Files that were joined keep their byte-order marks, and old ones end with Ctrl-Z.
      if (text.starts_with(kByteOrderMark) || text == "\x1a") {
        input_.Consume(std::min(text.size(), kByteOrderMark.size()));
        continue;
      }
      if ((text.front() == *layout_.comment.c_str() || text.front() == '`') && SkipComment(text))
        continue;
      const CsvSplitter::Outcome outcome = splitter_.Split(text, input_.ended());
      if (outcome == CsvSplitter::Outcome::kRow) {
        row_line_ = std::exchange(line_, line_ + splitter_.lines());
        after_cr_ = text[splitter_.length() - 1] == '\r';
        input_.Consume(splitter_.length());
        return true;
      }
      if (outcome != CsvSplitter::Outcome::kNeedMore) {
        return Invalid(context_.Place(line_ + splitter_.lines() - 1), ": ",
                       outcome == CsvSplitter::Outcome::kEscapedQuote
                           ? "a quoted cell holds \\\""
                           : "a quote is opened here and not closed",
                       "; inside a quoted cell, write \" twice, or give --escape backslash");
      }
    }
    if (input_.ended() || stop_at_pause_) break;
    DQUOB_RETURN_IF_ERROR(FillText(input_, context_, line_));
  }
  return false;
}

// Where the first column is text, a line such as "#ff0000,red" is data.
bool CsvRows::SkipComment(std::string_view text) {
  const std::string& mark = layout_.comment;
  const bool given = context_.options.comment.has_value();
  const bool comment =
      !mark.empty() && text.starts_with(mark) &&
      (given || (layout_.first_column_typed &&
                 (layout_.has_comments || text.substr(mark.size()).starts_with(' '))));
  const size_t end = std::min(text.find_first_of("\r\n"), text.size());
  if (!comment && text.substr(0, end) != kCodeFence) return false;
  if (end == text.size() && !input_.ended()) return false;
  const std::string_view line = text.substr(0, end);
  if (!given && IsNullMarker(line.substr(0, line.find(layout_.delimiter)))) return false;
  // The line end is left, to be counted as an empty row.
  input_.Consume(end);
  return true;
}

// "" is a value, unless every cell is in quotes or the table has no column to hold it.
bool CsvRows::IsEmpty() const {
  return AllEmpty(cells_) && (layout_.quotes_everything || layout_.names.empty() ||
                              std::ranges::none_of(cells_, &Cell::quoted));
}

// As where files were joined. In a table of nothing but text, such a row may be data.
bool CsvRows::RepeatsHeader() const {
  if (layout_.header_line == 0 || !layout_.has_typed_column) return false;
  return std::ranges::equal(cells_, layout_.names, [](const Cell& cell, const std::string& name) {
    return cell.text == name;
  });
}

// Notes start after a blank line, with words that cannot be a row, and run to the end of the text.
absl::StatusOr<bool> CsvRows::IsNote() {
  const size_t width = layout_.names.size();
  if (context_.options.data_lines || !has_rows_ || !layout_.has_typed_column || width < 2) {
    return false;
  }
  if (notes_line_ == 0) {
    const bool lone_words = layout_.first_column_typed && AllEmpty(cells_.subspan(1));
    if (cells_.size() == width && !lone_words) return false;
  }
  std::vector<CellKind> kinds;
  for (const Cell& cell : cells_) kinds.push_back(KindOfCell(cell.text, context_.options.nulls));
  const RowFit fit = FitOfRow(kinds, layout_.kinds);
  if (notes_line_ != 0) {
    if (!fit.is_data()) return true;
    return Invalid(context_.Place(row_line_), ": this line looks like data, but line ", notes_line_,
                   " above it is no row of the table; mend that line, or give --lines");
  }
  if (kinds.front() != CellKind::kText || fit.is_data()) return false;
  notes_line_ = row_line_;
  context_.Warn(Cat(context_.Place(row_line_),
                    ": this line and those below it are skipped as notes; if they are data, give "
                    "--lines"));
  return true;
}

// Only empty cells may be left over, and only unnamed columns left out.
absl::Status CsvRows::FitWidth() {
  const size_t width = layout_.names.size();
  if (cells_.size() > width && AllEmpty(cells_.subspan(width))) {
    cells_ = cells_.first(width);
    return absl::OkStatus();
  }
  if (cells_.size() < width && layout_.header_line != 0 &&
      std::ranges::all_of(std::span(layout_.names).subspan(cells_.size()), &std::string::empty)) {
    padded_.assign(cells_.begin(), cells_.end());
    padded_.resize(width);
    cells_ = padded_;
    return absl::OkStatus();
  }
  return Invalid(context_.Place(row_line_), ": this row has ", cells_.size(),
                 cells_.size() == 1 ? " cell, but " : " cells, but ",
                 layout_.header_line == 0 ? std::string("the table")
                                          : Cat("the header on line ", layout_.header_line),
                 " has ", width, "; ",
                 cells_.size() > width ? "quote cells that hold the delimiter" : "mend the row",
                 ", or give --delimiter, --header, --lines, --comment or --escape");
}

}  // namespace dquob::reading
