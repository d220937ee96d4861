#include "schemas/formats/csv/csv_numbers.h"

#include <optional>

#include "base/status.h"
#include "schemas/formats/csv/csv_layout.h"

namespace dquob::reading {

bool NumberStudy::See(std::string_view text, uint64_t line) {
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
  has_grouping_point_ |= point == 0 && text.find('.') != std::string_view::npos;
  if (point != 0 && comma != 0 && text.find_first_of(".,") != std::string_view::npos) {
    either_.Add(text, line);
    (text.find('.') != std::string_view::npos ? either_point_ : either_comma_).Add(text, line);
  }
  point_fits_ &= point;
  comma_fits_ &= comma;
  if (((point | comma) & kFitsDouble) == 0) wide_.Add(text, line);
  return true;
}

void NumberStudy::Testify(MarkEvidence& evidence) const {
  evidence.points |= only_point_.count > 0 && only_comma_.count == 0;
  evidence.commas |= has_decimal_comma_ && only_point_.count == 0;
  evidence.grouping_points |= has_grouping_point_ && has_decimal_comma_;
}

char NumberStudy::SharedMark(const MarkEvidence& evidence) const {
  if (context_.options.decimal_mark) return *context_.options.decimal_mark;
  if (evidence.points == evidence.commas) return 0;
  if (evidence.points) return '.';
  // Between commas, a decimal comma is too odd to say anything of other columns.
  return delimiter_ == ',' ? 0 : ',';
}

void NumberStudy::Decide(const MarkEvidence& evidence, bool negative, uint64_t first_line,
                         CsvColumn& column) const {
  char mark = SharedMark(evidence);
  if (only_point_.count > 0 && only_comma_.count > 0) {
    const Tally& later =
        only_point_.first_line > only_comma_.first_line ? only_point_ : only_comma_;
    StayText(context_, later.first_line,
             Cat("it mixes decimal marks, in ", Shown(only_point_.first), " and ",
                 Shown(only_comma_.first)),
             column);
    return;
  }
  if (only_point_.count > 0) mark = '.';
  if (only_comma_.count > 0 && mark != ',') {
    // It may as well be a list such as "1,2", or an address such as 192.168.100.200.
    if (delimiter_ != ';' && (evidence.points || !has_decimal_comma_)) {
      StayText(context_, only_comma_.first_line,
               Cat(Shown(only_comma_.first), " is a number only with --decimal comma"), column);
      return;
    }
    mark = ',';
    if (delimiter_ == ',' || delimiter_ == kNoDelimiter) {
      column.warning =
          Cat(context_.Place(only_comma_.first_line), ": ", Shown(only_comma_.first),
              " is read with a decimal comma; if that is wrong, give --decimal or --delimiter");
    }
  }
  if (mark == 0 && either_.count > 0) mark = GuessMark(column);
  if (mark == 0 && either_.count > 0) return;

  NumberFits fits = mark == ',' ? comma_fits_ : point_fits_;
  if (negative) fits &= ~kFitsUint64;
  column.type = {.base = NumberType(fits)};
  column.decimal_mark = mark;
  if (column.type.base == BaseType::kString) {
    StayText(context_, wide_.count > 0 ? wide_.first_line : first_line,
             "no one type holds all of its numbers exactly; give --type or --schema to round them",
             column);
  }
}

void NumberStudy::BorrowMark(const MarkEvidence& evidence, CsvColumn& column) const {
  const char mark = SharedMark(evidence);
  if (column.decimal_mark == 0) column.decimal_mark = mark;
  if (mark == 0 || context_.options.decimal_mark || only_point_.count + only_comma_.count > 0)
    return;
  // That mark makes 1.250 or 1,250 a thousand times what it may be.
  const Tally& scaled = mark == ',' ? either_point_ : either_comma_;
  if (scaled.count == 0 || delimiter_ == ',') return;
  const std::string start = Cat(context_.Place(scaled.first_line), ": ", Shown(scaled.first));
  // A cell such as 2,5 may be a list, and is weak evidence unless semicolons suggest the same.
  if (mark == ',' && delimiter_ != ';' && !evidence.grouping_points) {
    column.fault = Cat(start, " ", kAmbiguousNumber);
  } else {
    column.warning = Cat(start, " is read as thousands, as other columns have a decimal ",
                         mark == ',' ? "comma" : "point", "; if that is wrong, give --decimal");
  }
}

char NumberStudy::GuessMark(CsvColumn& column) const {
  const char mark = CustomaryMark(either_.first, delimiter_);
  if (mark == 0) {
    StayText(context_, either_.first_line, Cat(Shown(either_.first), " ", kAmbiguousNumber),
             column);
  } else if (const std::string doubt = DoubtOfCustomaryMark(either_.first, delimiter_);
             !doubt.empty()) {
    column.warning = Cat(context_.Place(either_.first_line), ": ", doubt);
  }
  return mark;
}

char CustomaryMark(std::string_view number, char delimiter) {
  if (number.find(',') == std::string_view::npos || delimiter == ',') return '.';
  return delimiter == ';' ? ',' : 0;
}

std::string DoubtOfCustomaryMark(std::string_view number, char delimiter) {
  const bool has_comma = number.find(',') != std::string_view::npos;
  if ((delimiter == ';') == has_comma) return "";
  return Cat(Shown(number), " is read ", has_comma ? "as thousands" : "with a decimal point",
             "; if that is wrong, give --decimal comma");
}

}  // namespace dquob::reading
