#include "schemas/formats/csv/csv_layout.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <utility>

#include "absl/strings/match.h"
#include "base/status.h"
#include "schemas/formats/csv/csv_headings.h"
#include "schemas/formats/csv/csv_sample.h"
#include "schemas/formats/csv/csv_splitter.h"
#include "schemas/formats/text/input_buffer.h"

namespace dquob::reading {
namespace {

// In order of preference: the earlier ones are less likely to be part of a cell.
constexpr std::array<char, 5> kDelimiters = {'\t', ';', ',', '|', ' '};

constexpr double kRegular = 0.9;

// Takes one line, without its end. Nothing if it has not all arrived.
std::optional<std::string_view> TakeLine(SampleText& text) {
  const std::string_view rest = text.whole.substr(text.offset);
  const size_t end = std::min(rest.find_first_of("\r\n"), rest.size());
  if (rest.empty() || (end == rest.size() && !text.last)) return std::nullopt;
  text.offset += std::min(rest.size(), end + (rest.substr(end).starts_with("\r\n") ? 2 : 1));
  ++text.line;
  return rest.substr(0, end);
}

// Moves to the start of `line`. False if the text ends, or has yet to arrive, before it.
bool SkipTo(uint64_t line, SampleText& text) {
  while (text.line < line) {
    if (!TakeLine(text)) return false;
  }
  return true;
}

bool MayBeUnits(std::span<const std::string> cells) {
  return AreUnits(cells) || std::ranges::all_of(cells, IsUnit);
}

class LayoutDetector {
 public:
  LayoutDetector(SampleText text, const InputContext& context, const FieldNames* fields)
      : text_(std::move(text)), context_(context), options_(context.options), fields_(fields) {}

  CsvLayout Detect() && {
    std::optional<char> delimiter = TakeSeparatorLine();
    if (options_.delimiter) delimiter = options_.delimiter;
    const uint64_t header_line = options_.header_line.value_or(0);
    if (options_.data_lines && !FindBody(options_.data_lines->first)) return std::move(layout_);
    if (!SkipTo(header_line, text_)) return std::move(layout_);
    ChooseCommentMark();
    TakeComments(header_line > 0);
    if (body_) {
      // Above the data, only the header is of use. It is looked for at the top.
      const size_t rows = !options_.header_line ? CsvSample::kMaxRows / 2
                                                : static_cast<size_t>(text_.line == header_line);
      text_.leap = {rows, body_->offset, body_->line};
    }

    const CsvSample sample = delimiter ? Sample(text_, *delimiter) : ChooseDelimiter();
    layout_.delimiter = sample.delimiter();
    layout_.kinds = sample.kinds();
    layout_.first_column_typed = sample.typed(0);
    layout_.has_typed_column = sample.has_typed_column();
    layout_.data_offset = text_.offset;
    layout_.data_line = text_.line;
    if (options_.header_line == 0) {
      UseNoHeader(sample);
    } else if (header_line > 0) {
      if (!UseComment(sample, true) && !sample.rows().empty()) UseHeader(sample, 0);
    } else {
      ChooseHeader(sample);
    }
    if (body_) {
      layout_.data_offset = body_->offset;
      layout_.data_line = body_->line;
    }
    // A last row of units has yet to show whether numbers follow it.
    const bool has_data =
        !sample.rows().empty() && sample.rows().back().end > layout_.data_offset &&
        (sample.rows().size() > 2 || sample.width() < 2 || !MayBeUnits(sample.rows().back().cells));
    layout_.complete = sample.full() || (fields_ != nullptr && KnownNames(layout_.names) > 0) ||
                       (has_data && (fields_ == nullptr || sample.width() > 1 || sample.typed(0)));
    return std::move(layout_);
  }

 private:
  CsvSample Sample(const SampleText& text, char delimiter) const {
    return {text, delimiter, options_};
  }

  // False if `line` has yet to arrive.
  bool FindBody(uint64_t line) {
    body_ = text_;
    return SkipTo(line, *body_) || text_.last;
  }

  void ChooseCommentMark() {
    SampleText after = text_;
    const std::string_view first = TakeLine(after).value_or("");
    // A header may start with a percent sign too, as in "%CPU" or "% done,name".
    const bool percent =
        first.starts_with('%') &&
        (TakeLine(after).value_or("").starts_with('%') ||
         (first.starts_with("% ") && first.find_first_of("\t;,|") == std::string_view::npos));
    const std::string& mark = layout_.comment = options_.comment.value_or(percent ? "%" : "#");
    text_.comment = options_.comment ? mark : mark + " ";
  }

  // Excel's "sep=;".
  std::optional<char> TakeSeparatorLine() {
    SampleText after = text_;
    const std::string_view line = TakeLine(after).value_or("");
    if (line.size() != 5 || !absl::StartsWithIgnoreCase(ToAbsl(line), "sep=") || line[4] == '"') {
      return std::nullopt;
    }
    text_ = after;
    return line[4];
  }

  // Passes the comments and blank lines at the top, and keeps the last comment with words in it.
  void TakeComments(bool only_one) {
    const std::string& mark = layout_.comment;
    const SampleText start = text_;
    SampleText after = text_;
    while (const std::optional<std::string_view> line = TakeLine(after)) {
      if (body_ && text_.line >= body_->line) return;
      const std::string_view words = line->starts_with(kCodeFence) ? "" : Trimmed(*line);
      if (!words.empty() && (mark.empty() || !words.starts_with(mark))) return;
      if (words.find_first_not_of(mark + "-=*,; \t") != std::string_view::npos) {
        comment_above_ = comment_line_ + 1 == text_.line ? comment_ : "";
        comment_ = words;
        comment_line_ = text_.line;
      }
      layout_.has_comments |= !words.empty();
      text_ = after;
      if (only_one) return;
    }
    // If lines such as "#ff0000" are all that there is, they are the table.
    if (text_.last && comment_line_ > start.line && !comment_.starts_with(text_.comment)) {
      text_ = start;
      comment_ = {};
      layout_.has_comments = false;
    }
  }

  size_t KnownNames(std::span<const std::string> cells) const {
    if (fields_ == nullptr) return 0;
    return std::ranges::count_if(cells, [&](std::string_view cell) {
      return fields_->Find(cell) || fields_->Find(cell.substr(0, cell.find('.')));
    });
  }

  // The row that names the most fields of the schema, if at least half of its cells do.
  std::optional<size_t> FindKnownHeader(const CsvSample& sample) const {
    std::optional<size_t> best;
    size_t most = 0;
    for (size_t i = 0; i < sample.rows().size() && !sample.IsData(sample.rows()[i]); ++i) {
      const size_t known = KnownNames(sample.rows()[i].cells);
      if (known > most && 2 * known >= sample.rows()[i].filled) {
        best = i;
        most = known;
      }
    }
    return best;
  }

  // A comment, split into names, if there are as many as the table has columns.
  std::vector<std::string> NamesIn(std::string_view comment, const CsvSample& table) const {
    const std::string& mark = layout_.comment;
    // In "#,name" the sign is itself a name.
    const bool named = table.delimiter() != ' ' && comment.starts_with(mark + table.delimiter());
    while (!named && !mark.empty() && comment.starts_with(mark)) comment.remove_prefix(mark.size());
    const std::string line(Trimmed(comment));
    const std::string ended = line + std::string(InputBuffer::kPadding, '\n');
    for (const char delimiter : {table.delimiter(), ' '}) {
      const CsvSample split =
          Sample({.whole = {ended.data(), line.size()}, .last = true}, delimiter);
      if (split.rows().empty()) return {};
      if (split.width() == table.width() || table.rows().empty()) return split.rows().front().cells;
    }
    return table.width() > 1 ? SpacedNames(line, table.width()) : std::vector<std::string>();
  }

  // Those of the last comment, or of the one above it if the last gives their units.
  std::vector<std::string> CommentNames(const CsvSample& table) const {
    std::vector<std::string> names = NamesIn(comment_, table);
    if (!AreUnits(names)) return names;
    std::vector<std::string> above = NamesIn(comment_above_, table);
    return above.empty() ? names : above;
  }

  // Whether the delimiter gives an even table with a header that stands out from its data.
  bool Convinces(const CsvSample& sample) const {
    if (sample.width() < 2) return false;
    if (const auto known = FindKnownHeader(sample); known && sample.rows()[*known].width() > 1) {
      return true;
    }
    if (sample.regularity() < kRegular) return false;
    const std::optional<size_t> header = sample.FindHeader();
    return header ? sample.IsClearHeader(sample.rows()[*header]) : !CommentNames(sample).empty();
  }

  // Whether the delimiter is more than a character that some cells of a single column hold.
  bool IsPlausible(const CsvSample& sample, const CsvSample& single) const {
    if (sample.rows().empty()) return false;
    const bool splits_first = sample.rows().front().width() > 1;
    if (sample.delimiter() == ' ') {
      const bool other_kind = context_.Extension() == "csv" || context_.Extension() == "tsv";
      return splits_first && sample.width() > 1 && !single.typed(0) &&
             sample.regularity() >= (sample.has_typed_column() ? 0.5 : kRegular) && !other_kind;
    }
    // A header that is wider than all of the rows is a fault, unless it is a name like "a || b".
    if (splits_first) return sample.delimiter() != '|' || sample.regularity() > 0.5;
    // Numbers with decimal commas, or dates such as "May 1, 2024".
    return sample.width() > 1 && sample.regularity() > 0.5 && !single.typed(0) &&
           sample.regular_rows() > 1;
  }

  CsvSample ChooseDelimiter() const {
    CsvSample single = Sample(text_, kNoDelimiter);
    if (single.rows().empty() && !single.full()) {
      // Only a comment is there to go by.
      const size_t at = comment_.find_first_of("\t;,|");
      return Sample(text_, at == std::string_view::npos ? ' ' : comment_[at]);
    }
    if (fields_ != nullptr && single.width() == 1 &&
        fields_->Find(single.rows().front().cells[0])) {
      return single;
    }
    std::optional<CsvSample> best;
    const auto score = [](const CsvSample& s) { return s.width() > 1 ? s.regular_rows() : 0; };
    for (const char delimiter : kDelimiters) {
      if (text_.whole.find(delimiter, text_.offset) == std::string_view::npos) continue;
      CsvSample sample = Sample(text_, delimiter);
      if (sample.rows().empty() && !sample.full() && text_.last) return sample;  // Only delimiters.
      // "event time" above "2024-05-01 13:00" is one column.
      if (Convinces(sample) && !(delimiter == ' ' && single.typed(0))) return sample;
      if (IsPlausible(sample, single) &&
          (!best || (delimiter != ' ' && score(sample) > score(*best)))) {
        best = std::move(sample);
      }
    }
    return best ? *std::move(best) : std::move(single);
  }

  void ChooseHeader(const CsvSample& sample) {
    const std::optional<size_t> known = FindKnownHeader(sample);
    std::optional<size_t> header = known ? known : sample.FindHeader();
    if (body_ && header) {
      const SampleRow& row = sample.rows()[*header];
      if (row.line >= body_->line || !sample.Spans(row)) header.reset();
    }
    if (!known && UseComment(sample, !header)) return;
    if (!header) {
      UseNoHeader(sample);
      if (sample.rows().empty() || body_) return;
      Warn(layout_.data_line,
           "this line looks like data, so the columns are taken to have no "
           "names; if it is the header, give --header ",
           layout_.data_line);
      return;
    }
    UseHeader(sample, *header);
    if (*header > 0) {
      Warn(layout_.header_line,
           "this line is taken as the header, and those above it as a title; "
           "if that is wrong, give --header");
    } else if (!known && sample.IsDoubtfulHeader(0)) {
      Warn(layout_.header_line,
           "this line is taken as the header; if it is data, give --header none");
    }
  }

  // Unless `needed`, it must look more like a header than the row after it does.
  bool UseComment(const CsvSample& sample, bool needed) {
    std::vector<std::string> names = CommentNames(sample);
    if (names.empty()) return false;
    if (!needed && 2 * KnownNames(names) <= names.size()) {
      const bool prose = std::ranges::any_of(names, [](const std::string& name) {
        return name.find_first_of(" :") != std::string::npos;
      });
      const bool adjoins = comment_line_ + 1 == sample.rows().front().line;
      if (prose || !adjoins || names.size() < 2 || sample.IsClearHeader(sample.rows().front()) ||
          comment_.find(sample.delimiter()) == std::string_view::npos ||
          sample.delimiter() == ' ') {
        return false;
      }
    }
    if (const std::vector<std::string> above = NamesIn(comment_above_, sample);
        !options_.header_line && !above.empty() && above != names) {
      Warn(comment_line_,
           "this comment is taken as the header; if that is the one above it, give --header ",
           comment_line_ - 1);
    }
    layout_.names = std::move(names);
    layout_.header_line = comment_line_;
    layout_.has_comments = comment_line_ > 1 || comment_.starts_with(text_.comment);
    return true;
  }

  void UseHeader(const CsvSample& sample, size_t index) {
    const std::vector<SampleRow>& rows = sample.rows();
    layout_.names = rows[index].cells;
    layout_.header_line = rows[index].line;
    layout_.quotes_everything = rows[index].all_quoted;
    for (size_t count = body_ ? 0 : sample.CountSubheadings(index); count > 0; --count) {
      Warn(rows[++index].line,
           "this line is skipped, as it gives the columns' units or the like; if it is data, give "
           "--lines");
    }
    layout_.data_offset = rows[index].end;
    layout_.data_line = rows[index].next_line;
  }

  void UseNoHeader(const CsvSample& sample) {
    const auto first = std::ranges::find(sample.rows(), sample.width(), &SampleRow::width);
    if (first == sample.rows().end()) return;
    // A title is a single cell, or has words where the table starts with a number or a date. Any
    // other line is data that will prove ragged.
    const auto start = std::find_if(sample.rows().begin(), first, [&](const SampleRow& row) {
      return row.filled > 1 && !(sample.typed(0) && row.kinds.front() == CellKind::kText);
    });
    layout_.names.resize(sample.width());
    layout_.quotes_everything = first->all_quoted;
    layout_.data_offset = start->begin;
    layout_.data_line = start->line;
    if (start != sample.rows().begin() && !body_) {
      Warn(start->line,
           "the lines above this are taken as a title; if that is wrong, give --lines");
    }
  }

  template <typename... Pieces>
  void Warn(uint64_t line, const Pieces&... pieces) {
    layout_.warnings.push_back(Cat(context_.Place(line), ": ", pieces...));
  }

  SampleText text_;
  const InputContext& context_;
  const ReadOptions& options_;
  const FieldNames* fields_;
  std::optional<SampleText> body_;  // Where --lines says that the data starts.
  std::string_view comment_;
  std::string_view comment_above_;
  uint64_t comment_line_ = 0;
  CsvLayout layout_;
};

}  // namespace

CsvLayout DetectLayout(std::string_view sample, bool last, const InputContext& context,
                       const FieldNames* fields) {
  return LayoutDetector({.whole = sample, .last = last}, context, fields).Detect();
}

}  // namespace dquob::reading
