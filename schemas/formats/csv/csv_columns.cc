#include "schemas/formats/csv/csv_columns.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/names.h"
#include "base/status.h"
#include "schemas/formats/csv/csv_cells.h"
#include "schemas/formats/csv/csv_headings.h"
#include "schemas/formats/csv/csv_numbers.h"
#include "schemas/formats/text/dates.h"
#include "schemas/formats/text/escape.h"
#include "schemas/formats/text/numbers.h"

namespace dquob::reading {
namespace {

// After so many cells of text, and fewer of anything else, a column is no longer examined.
constexpr uint64_t kPlainlyText = 100;

// As in "$5.20" or "12 %".
bool HasUnitSign(std::string_view text) {
  for (const std::string_view sign : {"$", "€", "£", "¥", "%"}) {
    if (!text.starts_with(sign) && !text.ends_with(sign)) continue;
    const std::string_view amount =
        Trimmed(text.substr(text.starts_with(sign) ? sign.size() : 0, text.size() - sign.size()));
    return !amount.empty() && amount.find_first_not_of("0123456789.,- ") == std::string_view::npos;
  }
  return false;
}

// As in "0.5  12".
bool IsRowOfNumbers(std::string_view text) {
  const size_t gap = text.find_first_of(" \t");
  return gap != std::string_view::npos && FitsOf(text.substr(0, gap)) != 0 &&
         FitsOf(text.substr(text.find_last_of(" \t") + 1)) != 0;
}

// What the file as a whole suggests.
struct Evidence {
  MarkEvidence marks;
  DateEvidence dates;
};

class ColumnStudy {
 public:
  ColumnStudy(const InputContext& context, const CsvLayout& layout, std::string_view name)
      : context_(context),
        layout_(layout),
        part_of_date_(NamesPartOfDate(name)),
        order_(context.options.date_order),
        marks_(context, layout.delimiter) {}

  void See(const Cell& cell, uint64_t line) {
    if (int64_t value = 0; counts_integers_ && ParseSmallInteger(cell, value)) {
      ++numbers_.count;
      has_negative_ |= cell.text.front() == '-';
      lengths_ |= 1U << cell.text.size();
    } else if (!plainly_text_) {
      SeeOther(cell.quoted ? Trimmed(cell.text) : cell.text, line);
    }
  }

  void Testify(Evidence& evidence) const {
    if (others_.count > 0) return;
    marks_.Testify(evidence.marks);
    evidence.dates.Add(order_);
  }

  bool has_values() const {
    return numbers_.count + booleans_.count + dates_.count + others_.count > 0;
  }

  void Decide(const Evidence& evidence, bool whole, CsvColumn& column) const {
    column.has_null = has_null_;
    column.padded = part_of_date_ && numbers_.count > 0;
    if (has_values()) column.type = {.base = BaseType::kString};
    column.date_order =
        order_.order() != DateOrder::kDetect ? order_.order() : evidence.dates.order();
    if (!has_values()) {
      // These markers are mostly written for missing numbers.
      if (has_marker_) column.type = {.base = BaseType::kDouble};
    } else if (IsMixed(column)) {
      column.decimal_mark = 0;
    } else if (numbers_.count > 0) {
      marks_.Decide(evidence.marks, has_negative_, numbers_.first_line, column);
    } else if (booleans_.count > 0) {
      column.type = {.base = BaseType::kBool};
    } else if (order_.Readable(evidence.dates.order(), !whole)) {
      column.type = {.base = BaseType::kInt64, .timestamp = true, .days = !order_.has_time()};
      if (const std::string caveat = order_.Caveat(); !caveat.empty()) {
        column.warning = Cat(context_.Place(order_.doubt_line()), ": ", caveat);
      }
    } else if (order_.YearInDoubt()) {
      column.type = {.base = BaseType::kInt64, .timestamp = true, .days = !order_.has_time()};
      column.fault = Cat(context_.Place(order_.doubt_line()), ": ", order_.Doubt());
    } else {
      StayText(context_, order_.doubt_line(), order_.Doubt(), column);
    }
    marks_.BorrowMark(evidence.marks, column);
  }

 private:
  void SeeOther(std::string_view text, uint64_t line) {
    const std::string_view number = part_of_date_ ? WithoutLeadingZeros(text) : text;
    if (text.empty() || IsListed(text, context_.options.nulls)) {
      has_null_ = true;
    } else if (IsNullMarker(text)) {
      has_null_ = has_marker_ = true;
    } else if (dates_.count > 0 && order_.See(text, line)) {  // First, for speed.
      ++dates_.count;
    } else if (marks_.See(number, line)) {
      numbers_.Add(text, line);
      NoteLength(text);
      if (numbers_.count == 1) counts_integers_ = !ListsNumber(context_.options.nulls);
    } else if (ParseBoolean(text)) {
      booleans_.Add(text, line);
    } else if (order_.See(text, line)) {
      dates_.Add(text, line);
    } else {
      others_.Add(text, line);
      if (IsZeroPadded(text)) {
        padded_.Add(text, line);
        NoteLength(text);
      }
      plainly_text_ =
          others_.count >= kPlainlyText && others_.count > numbers_.count + dates_.count;
    }
  }

  static std::string_view WithoutLeadingZeros(std::string_view text) {
    while (text.size() > 1 && text[0] == '0' && absl::ascii_isdigit(text[1])) text.remove_prefix(1);
    return text;
  }

  void NoteLength(std::string_view text) { lengths_ |= 1U << std::min<size_t>(text.size(), 31); }

  // Whether it holds text, or values of several sorts. If most are of one sort, it says why.
  bool IsMixed(CsvColumn& column) const {
    if (padded_.count > 0 && padded_.count == others_.count &&
        dates_.count + booleans_.count == 0) {
      StayText(context_, padded_.first_line,
               Cat(Shown(padded_.first), " has a leading zero, as codes do; to read numbers, give ",
                   "--type NAME=", Printable(column.name), ":long or double"),
               column);
      // Digits of one length, such as 00501, are in the same order as text and as numbers.
      column.text_by_design = std::has_single_bit(lengths_) && !has_negative_ &&
                              padded_.first.find_first_not_of("0123456789") == std::string::npos;
      return true;
    }
    const std::array<const Tally*, 4> sorts = {&numbers_, &dates_, &booleans_, &others_};
    const Tally* most = *std::ranges::max_element(sorts, {}, &Tally::count);
    if (most == &others_) {
      if (HasUnitSign(others_.first)) {
        StayText(context_, others_.first_line,
                 Cat(Shown(others_.first), " has a unit; remove it to read numbers"), column);
      } else if (layout_.delimiter == kNoDelimiter && IsRowOfNumbers(others_.first)) {
        StayText(
            context_, others_.first_line,
            Cat(Shown(others_.first), " may be several columns; if so, give --delimiter space"),
            column);
      }
      return true;
    }
    const Tally* odd = nullptr;
    for (const Tally* sort : sorts) {
      if (sort == most || sort->count == 0) continue;
      if (odd == nullptr || sort->first_line < odd->first_line) odd = sort;
    }
    if (odd == nullptr) return false;
    // Telephone numbers and hexadecimal codes are text by design.
    if (most == &numbers_ && odd == &others_ && ParseWhole(odd->first)) return true;
    if (most == &numbers_ && odd == &others_ && LedgerMagnitude(odd->first)) {
      StayText(context_, odd->first_line,
               Cat(Shown(odd->first),
                   " may be a label; if it is a negative number, give --type or --schema"),
               column);
      return true;
    }
    StayText(context_, odd->first_line,
             Cat(Shown(odd->first), " is not like its other values, such as ", Shown(most->first),
                 "; if it means that a value is missing, give it to --null",
                 odd->first_line == layout_.data_line
                     ? ", and if it is a heading, see --header and --lines"
                     : ""),
             column);
    return true;
  }

  const InputContext& context_;
  const CsvLayout& layout_;
  bool part_of_date_;             // Such as the month, whose 01 is no code.
  bool counts_integers_ = false;  // A small integer need only be counted.
  bool has_null_ = false;
  bool has_marker_ = false;
  bool has_negative_ = false;
  bool plainly_text_ = false;
  Tally numbers_;
  Tally booleans_;
  Tally dates_;
  Tally others_;
  Tally padded_;          // Those of the others that are numbers but for a leading zero.
  uint32_t lengths_ = 0;  // A bit for each length that those and the numbers have.

  DateGuess order_;
  NumberStudy marks_;
};

std::vector<CsvColumn> NameColumns(std::span<const std::string> names) {
  absl::flat_hash_set<std::string> taken(names.begin(), names.end());
  absl::flat_hash_map<std::string, size_t> uses;
  std::vector<CsvColumn> columns(names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string stem = names[i].empty() ? Cat("column", i + 1) : names[i];
    size_t& use = uses[stem];
    std::string name = stem;
    if (++use > 1 || names[i].empty()) {
      if (use > 1) name = Cat(stem, "_", use);
      while (!taken.insert(name).second) name = Cat(stem, "_", ++use);
    }
    columns[i].name = name;
  }
  return columns;
}

bool IsTotal(std::string_view label) {
  return label.size() >= 5 && (absl::EqualsIgnoreCase(ToAbsl(label), "total") ||
                               absl::EqualsIgnoreCase(ToAbsl(label), "totals") ||
                               absl::EqualsIgnoreCase(ToAbsl(label), "grand total"));
}

absl::Status DeclareColumns(const InputContext& context, std::vector<CsvColumn>& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const CsvColumn& column : columns) names.push_back(column.name);
  for (const auto& [name, type] : context.options.types) {
    const std::optional<size_t> index = FindName(name, names);
    if (!index) {
      return Invalid(context.name, ": --type names ", Shown(name), ", but there is no such column",
                     Suggestion(name, names));
    }
    if (type.base == BaseType::kVector) {
      return Invalid(context.name, ": for a vector in a CSV column, give --schema");
    }
    CsvColumn& column = columns[*index];
    column.type = type;
    column.declared = true;
    column.unused = false;
    column.why_text.clear();
  }
  return absl::OkStatus();
}

}  // namespace

void StayText(const InputContext& context, uint64_t line, std::string_view cause,
              CsvColumn& column) {
  column.why_text =
      Cat(context.Place(line), ": column ", Shown(column.name), " is read as text: ", cause);
}

absl::Status ReportDoubts(const CsvColumn& column, const Type& type, const InputContext& context) {
  if (!IsScalar(type.base)) return absl::OkStatus();
  if (!column.fault.empty()) return Invalid(column.fault);
  if (!column.warning.empty()) context.Warn(column.warning);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<CsvColumn>> StudyColumns(CsvRows& rows, const CsvLayout& layout,
                                                    const InputContext& context, bool whole) {
  std::vector<ColumnStudy> studies;
  studies.reserve(layout.names.size());
  for (const std::string& name : layout.names) studies.emplace_back(context, layout, name);
  uint64_t total_line = 0;
  uint64_t note_line = 0;  // Where the last rows, which have only a first cell, follow a blank one.
  for (;;) {
    const absl::StatusOr<bool> more = rows.Next();
    // A fault in a sample is met again, once the rows before it have been delivered.
    if (!more.ok() && whole) return more.status();
    if (!more.value_or(false)) break;
    const std::span<const Cell> cells = rows.cells();
    for (size_t i = 0; i < cells.size(); ++i) studies[i].See(cells[i], rows.line());
    total_line = IsTotal(cells.front().text) ? rows.line() : 0;
    if (note_line == 0 && !rows.after_blank()) continue;
    const bool lone = cells.size() > 1 && !layout.first_column_typed && AllEmpty(cells.subspan(1));
    if (!lone || note_line == 0) note_line = lone ? rows.line() : 0;
  }
  if (whole && note_line != 0 && !context.options.data_lines) {
    context.Warn(
        Cat(context.Place(note_line),
            ": this line may be a note, but is read as data; to leave it out, give --lines"));
  }
  if (whole && total_line != 0) {
    context.Warn(Cat(
        context.Place(total_line),
        ": the last row looks like a total, but is read as data; filter it out, or give --lines"));
  }

  Evidence evidence;
  for (const ColumnStudy& study : studies) study.Testify(evidence);
  std::vector<CsvColumn> columns = NameColumns(layout.names);
  for (size_t i = 0; i < columns.size(); ++i) {
    studies[i].Decide(evidence, whole, columns[i]);
    columns[i].unused = layout.names[i].empty() && !studies[i].has_values() &&
                        (layout.header_line != 0 || i + 1 == columns.size());
  }
  DQUOB_RETURN_IF_ERROR(DeclareColumns(context, columns));
  return columns;
}

}  // namespace dquob::reading
