#include "schemas/formats/csv/csv_layout.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <utility>

#include "absl/strings/match.h"
#include "base/status.h"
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

bool IsUnit(std::string_view cell) {
  constexpr std::string_view kUnits =
      " - % s ms us µs ns min h d m cm mm km ft kg g mg t l L ml K C F V mV A mA W kW kWh Hz kHz "
      "Pa hPa kPa bar mbar N J rad deg degC ppm ppb dB $ € £ ¥  ";
  return (cell.starts_with('(') && cell.ends_with(')')) ||
         (cell.starts_with('[') && cell.ends_with(']')) || cell.starts_with("°") ||
         kUnits.find(Cat(" ", cell.substr(0, cell.find('/')), " ")) != std::string_view::npos;
}

class LayoutDetector {
 public:
  LayoutDetector(SampleText text, const InputContext& context, const FieldNames* fields)
      : text_(text), context_(context), options_(context.options), fields_(fields) {}

  CsvLayout Detect() && {
    std::optional<char> delimiter = TakeSeparatorLine();
    if (options_.delimiter) delimiter = options_.delimiter;
    const uint64_t header_line = options_.header_line.value_or(0);
    while (text_.line < header_line) {
      if (!TakeLine(text_)) return std::move(layout_);
    }
    TakeComments(header_line > 0);

    const CsvSample sample = delimiter ? Sample(text_, *delimiter) : ChooseDelimiter();
    layout_.delimiter = sample.delimiter();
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
    const bool has_data = !sample.rows().empty() && sample.rows().back().end > layout_.data_offset;
    layout_.complete = sample.full() || (fields_ != nullptr && KnownNames(layout_.names) > 0) ||
                       (has_data && (fields_ == nullptr || sample.width() > 1 || sample.typed(0)));
    return std::move(layout_);
  }

 private:
  CsvSample Sample(const SampleText& text, char delimiter) const {
    return {text, delimiter, options_.nulls};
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
    const SampleText start = text_;
    SampleText after = text_;
    while (const std::optional<std::string_view> line = TakeLine(after)) {
      const std::string_view words = line->starts_with(kCodeFence) ? "" : Trimmed(*line);
      if (!words.empty() && !words.starts_with('#')) return;
      if (words.find_first_not_of("#-=*,; \t") != std::string_view::npos) {
        comment_ = words;
        comment_line_ = text_.line;
      }
      layout_.has_comments |= !words.empty();
      text_ = after;
      if (only_one) return;
    }
    // If lines such as "#ff0000" are all that there is, they are the table.
    if (text_.last && comment_line_ > start.line && !comment_.starts_with("# ")) {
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

  // The last comment, split into names, if there are as many as the table has columns.
  std::vector<std::string> CommentNames(const CsvSample& table) const {
    // In "#,name" the sign is itself a name.
    const bool named =
        comment_.size() > 1 && comment_[1] == table.delimiter() && comment_[1] != ' ';
    const size_t start = std::min(comment_.find_first_not_of('#'), comment_.size());
    const std::string line(named ? comment_ : Trimmed(comment_.substr(start)));
    const std::string ended = line + std::string(InputBuffer::kPadding, '\n');
    for (const char delimiter : {table.delimiter(), ' '}) {
      const CsvSample split =
          Sample({.whole = {ended.data(), line.size()}, .last = true}, delimiter);
      if (split.rows().empty()) break;
      if (split.width() == table.width() || table.rows().empty()) return split.rows().front().cells;
    }
    return {};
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
    const std::optional<size_t> header = known ? known : sample.FindHeader();
    if (!known && UseComment(sample, !header)) return;
    if (!header) {
      UseNoHeader(sample);
      if (sample.rows().empty()) return;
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
    layout_.names = std::move(names);
    layout_.header_line = comment_line_;
    layout_.has_comments = comment_line_ > 1 || comment_.starts_with("# ");
    return true;
  }

  void UseHeader(const CsvSample& sample, size_t index) {
    const std::vector<SampleRow>& rows = sample.rows();
    layout_.names = rows[index].cells;
    layout_.header_line = rows[index].line;
    layout_.quotes_everything = rows[index].all_quoted;
    if (index + 2 < rows.size() && GivesUnits(sample, rows[index + 1])) {
      Warn(rows[++index].line, "this line is skipped, as it gives the columns' units");
    }
    layout_.data_offset = rows[index].end;
    layout_.data_line = rows[index].next_line;
  }

  static bool GivesUnits(const CsvSample& sample, const SampleRow& row) {
    bool any = false;
    for (size_t i = 0; i < row.width(); ++i) {
      if (row.cells[i].empty()) continue;
      if (!IsUnit(row.cells[i]) &&
          (row.kinds[i] != CellKind::kText || sample.KindOf(i) != CellKind::kDate)) {
        return false;
      }
      any |= sample.KindOf(i) == CellKind::kNumber && row.kinds[i] == CellKind::kText;
    }
    return any;
  }

  void UseNoHeader(const CsvSample& sample) {
    const auto first = std::ranges::find(sample.rows(), sample.width(), &SampleRow::width);
    if (first == sample.rows().end()) return;
    // Only lines of a single cell can be titles here. Any other is data that will prove ragged.
    const auto start = std::find_if(sample.rows().begin(), first,
                                    [](const SampleRow& row) { return row.filled > 1; });
    layout_.names.resize(sample.width());
    layout_.quotes_everything = first->all_quoted;
    layout_.data_offset = start->begin;
    layout_.data_line = start->line;
    if (start != sample.rows().begin())
      Warn(start->line, "the lines above this are taken as a title");
  }

  template <typename... Pieces>
  void Warn(uint64_t line, const Pieces&... pieces) {
    layout_.warnings.push_back(Cat(context_.Place(line), ": ", pieces...));
  }

  SampleText text_;
  const InputContext& context_;
  const ReadOptions& options_;
  const FieldNames* fields_;
  std::string_view comment_;
  uint64_t comment_line_ = 0;
  CsvLayout layout_;
};

}  // namespace

CsvLayout DetectLayout(std::string_view sample, bool last, const InputContext& context,
                       const FieldNames* fields) {
  return LayoutDetector({.whole = sample, .last = last}, context, fields).Detect();
}

}  // namespace dquob::reading
