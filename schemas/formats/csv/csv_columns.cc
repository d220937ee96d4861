#include "schemas/formats/csv/csv_columns.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "schemas/formats/csv/csv_cells.h"
#include "schemas/formats/text/dates.h"
#include "schemas/formats/text/numbers.h"

namespace dquob::reading {
namespace {

// After so many cells of text, and fewer of anything else, a column is no longer examined.
constexpr uint64_t kPlainlyText = 100;

// The cells of one sort in a column.
struct Tally {
  uint64_t count = 0;
  std::string first;
  uint64_t first_line = 0;

  void Add(std::string_view text, uint64_t line) {
    if (count++ > 0) return;
    first = text.substr(0, 100);
    first_line = line;
  }
};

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

// What the file as a whole suggests.
struct Evidence {
  bool points = false;
  bool commas = false;
  DateEvidence dates;
};

class ColumnStudy {
 public:
  ColumnStudy(const InputContext& context, const CsvLayout& layout)
      : context_(context), layout_(layout), order_(context.options.date_order) {}

  void See(const Cell& cell, uint64_t line) {
    if (int64_t value = 0; counts_integers_ && ParseSmallInteger(cell, value)) {
      ++numbers_.count;
      has_negative_ |= cell.text.front() == '-';
    } else if (!plainly_text_) {
      SeeOther(cell.quoted ? Trimmed(cell.text) : cell.text, line);
    }
  }

  void Testify(Evidence& evidence) const {
    if (others_.count > 0) return;
    evidence.points |= only_point_.count > 0 && only_comma_.count == 0;
    evidence.commas |= has_decimal_comma_ && only_point_.count == 0;
    evidence.dates.Add(order_);
  }

  bool has_values() const {
    return numbers_.count + booleans_.count + dates_.count + others_.count > 0;
  }

  void Decide(const Evidence& evidence, bool whole, CsvColumn& column) const {
    column.has_null = has_null_;
    column.date_order =
        order_.order() != DateOrder::kDetect ? order_.order() : evidence.dates.order();
    if (!has_values()) {
      // These markers are mostly written for missing numbers.
      if (has_marker_) column.type = {.base = BaseType::kDouble};
    } else if (IsMixed(column)) {
      column.decimal_mark = 0;
    } else if (numbers_.count > 0) {
      DecideNumbers(evidence, column);
    } else if (booleans_.count > 0) {
      column.type = {.base = BaseType::kBool};
    } else if (order_.Readable(evidence.dates.order(), !whole)) {
      column.type = {.base = BaseType::kInt64, .timestamp = true, .days = !order_.has_time()};
    } else {
      StayText(order_.doubt_line(), order_.Doubt(), column);
    }
    if (column.decimal_mark == 0) column.decimal_mark = SharedMark(evidence);
  }

 private:
  void SeeOther(std::string_view text, uint64_t line) {
    if (text.empty() || IsListed(text, context_.options.nulls)) {
      has_null_ = true;
    } else if (IsNullMarker(text)) {
      has_null_ = has_marker_ = true;
    } else if (dates_.count > 0 && order_.See(text, line)) {  // First, for speed.
      ++dates_.count;
    } else if (SeeNumber(text, line)) {
      numbers_.Add(text, line);
      if (numbers_.count == 1) counts_integers_ = !ListsNumber(context_.options.nulls);
    } else if (ParseBoolean(text)) {
      booleans_.Add(text, line);
    } else if (order_.See(text, line)) {
      dates_.Add(text, line);
    } else {
      others_.Add(text, line);
      plainly_text_ =
          others_.count >= kPlainlyText && others_.count > numbers_.count + dates_.count;
    }
  }

  bool SeeNumber(std::string_view text, uint64_t line) {
    // Most columns of numbers soon prove a decimal point, and need no more than this.
    if (only_point_.count > 0 && FitsOf(text) == (kIsNumber | kFitsDouble)) {
      point_fits_ &= kIsNumber | kFitsDouble;
      return true;
    }
    const auto fits_with = [&](char mark) -> NumberFits {
      if (context_.options.decimal_mark.value_or(mark) != mark) return 0;
      const std::optional<std::string_view> plain = Delocalized(text, mark, scratch_);
      return plain ? FitsOf(*plain) : 0;
    };
    const NumberFits point = fits_with('.');
    // Once a point is proven, a comma need be tried only to explain a failure.
    const NumberFits comma = point != 0 && only_point_.count > 0 ? 0 : fits_with(',');
    if (point == 0 && comma == 0) return false;
    if (comma == 0) only_point_.Add(text, line);
    if (point == 0) only_comma_.Add(text, line);
    has_decimal_comma_ |= point == 0 && text.find(',') != std::string_view::npos;
    if (point != 0 && comma != 0 && text.find_first_of(".,") != std::string_view::npos) {
      either_.Add(text, line);
    }
    point_fits_ &= point;
    comma_fits_ &= comma;
    if (((point | comma) & kFitsDouble) == 0) wide_.Add(text, line);
    return true;
  }

  // Whether it holds text, or values of several sorts. If most are of one sort, it says why.
  bool IsMixed(CsvColumn& column) const {
    const std::array<const Tally*, 4> sorts = {&numbers_, &dates_, &booleans_, &others_};
    const Tally* most = *std::ranges::max_element(sorts, {}, &Tally::count);
    if (most == &others_) {
      if (HasUnitSign(others_.first)) {
        StayText(others_.first_line,
                 Cat(Shown(others_.first), " has a unit; remove it to read numbers"), column);
      }
      return true;
    }
    const Tally* odd = nullptr;
    for (const Tally* sort : sorts) {
      if (sort == most || sort->count == 0) continue;
      if (odd == nullptr || sort->first_line < odd->first_line) odd = sort;
    }
    if (odd == nullptr) return false;
    // Codes such as 00501 are text by design.
    if (most == &numbers_ && odd == &others_ && ParseWhole(odd->first)) return true;
    if (most == &numbers_ && odd == &others_ && LedgerMagnitude(odd->first)) {
      StayText(odd->first_line,
               Cat(Shown(odd->first), " may be a label; if it is a negative number, give --schema"),
               column);
      return true;
    }
    StayText(
        odd->first_line,
        Cat(Shown(odd->first), " is not like its other values, such as ", Shown(most->first),
            "; if it means that a value is missing, give it to --null",
            odd->first_line == layout_.data_line ? ", and if it is a heading, see --header" : ""),
        column);
    return true;
  }

  char SharedMark(const Evidence& evidence) const {
    if (context_.options.decimal_mark) return *context_.options.decimal_mark;
    if (evidence.points == evidence.commas) return 0;
    if (evidence.points) return '.';
    // Between commas, a decimal comma is too odd to say anything of other columns.
    return layout_.delimiter == ',' ? 0 : ',';
  }

  void DecideNumbers(const Evidence& evidence, CsvColumn& column) const {
    char mark = SharedMark(evidence);
    if (only_point_.count > 0 && only_comma_.count > 0) {
      const Tally& later =
          only_point_.first_line > only_comma_.first_line ? only_point_ : only_comma_;
      StayText(later.first_line,
               Cat("it mixes decimal marks, in ", Shown(only_point_.first), " and ",
                   Shown(only_comma_.first)),
               column);
      return;
    }
    if (only_point_.count > 0) mark = '.';
    if (only_comma_.count > 0 && mark != ',') {
      // It may as well be a list such as "1,2", or an address such as 192.168.100.200.
      if (layout_.delimiter != ';' && (evidence.points || !has_decimal_comma_)) {
        StayText(only_comma_.first_line,
                 Cat(Shown(only_comma_.first), " is a number only with --decimal comma"), column);
        return;
      }
      mark = ',';
      if (layout_.delimiter == ',' || layout_.delimiter == kNoDelimiter) {
        column.warning =
            Cat(context_.Place(only_comma_.first_line), ": ", Shown(only_comma_.first),
                " is read with a decimal comma; if that is wrong, give --decimal or --delimiter");
      }
    }
    if (mark == 0 && either_.count > 0) mark = GuessMark(column);
    if (mark == 0 && either_.count > 0) return;

    NumberFits fits = mark == ',' ? comma_fits_ : point_fits_;
    if (has_negative_) fits &= ~kFitsUint64;
    column.type = {.base = NumberType(fits)};
    column.decimal_mark = mark;
    if (column.type.base == BaseType::kString) {
      StayText(wide_.count > 0 ? wide_.first_line : numbers_.first_line,
               "no one type holds all of its numbers exactly; give --schema to round them", column);
    }
  }

  char GuessMark(CsvColumn& column) const {
    const char mark = CustomaryMark(either_.first, layout_.delimiter);
    if (mark == 0) {
      StayText(either_.first_line, Cat(Shown(either_.first), " ", kAmbiguousNumber), column);
    } else if ((layout_.delimiter == ';') != (either_.first.find(',') != std::string::npos)) {
      column.warning = Cat(context_.Place(either_.first_line), ": ", Shown(either_.first),
                           " is read with a decimal point; if that is wrong, give --decimal comma");
    }
    return mark;
  }

  void StayText(uint64_t line, std::string_view cause, CsvColumn& column) const {
    column.why_text =
        Cat(context_.Place(line), ": column ", Shown(column.name), " is read as text: ", cause);
  }

  const InputContext& context_;
  const CsvLayout& layout_;
  bool counts_integers_ = false;  // A small integer need only be counted.
  bool has_null_ = false;
  bool has_marker_ = false;
  bool has_negative_ = false;
  bool has_decimal_comma_ = false;
  bool plainly_text_ = false;
  Tally numbers_;
  Tally booleans_;
  Tally dates_;
  Tally others_;

  // Of the numbers: those that can be read with one decimal mark only, or differently with each.
  Tally only_point_;
  Tally only_comma_;
  Tally either_;
  Tally wide_;  // Too long for a double.
  NumberFits point_fits_ = kFitsAll;
  NumberFits comma_fits_ = kFitsAll;
  DateGuess order_;
  std::string scratch_;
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

}  // namespace

char CustomaryMark(std::string_view number, char delimiter) {
  if (number.find(',') == std::string_view::npos || delimiter == ',') return '.';
  return delimiter == ';' ? ',' : 0;
}

absl::StatusOr<std::vector<CsvColumn>> StudyColumns(CsvRows& rows, const CsvLayout& layout,
                                                    const InputContext& context, bool whole) {
  std::vector<ColumnStudy> studies(layout.names.size(), ColumnStudy(context, layout));
  uint64_t total_line = 0;
  for (;;) {
    const absl::StatusOr<bool> more = rows.Next();
    // A fault in a sample is met again, once the rows before it have been delivered.
    if (!more.ok() && whole) return more.status();
    if (!more.value_or(false)) break;
    const std::span<const Cell> cells = rows.cells();
    for (size_t i = 0; i < cells.size(); ++i) studies[i].See(cells[i], rows.line());
    total_line = IsTotal(cells.front().text) ? rows.line() : 0;
  }
  if (whole && total_line != 0) {
    context.Warn(
        Cat(context.Place(total_line),
            ": the last row looks like a total, but is read as data; remove it, or filter it out"));
  }

  Evidence evidence;
  for (const ColumnStudy& study : studies) study.Testify(evidence);
  std::vector<CsvColumn> columns = NameColumns(layout.names);
  for (size_t i = 0; i < columns.size(); ++i) {
    studies[i].Decide(evidence, whole, columns[i]);
    columns[i].unused = layout.names[i].empty() && !studies[i].has_values() &&
                        (layout.header_line != 0 || i + 1 == columns.size());
  }
  return columns;
}

}  // namespace dquob::reading
