#include "query/expr/functions/format_fields.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "base/utf8.h"

namespace dquob::expr {
namespace {

class FormatReader {
 public:
  FormatReader(std::string_view format, size_t values) : rest_(format), values_(values) {}

  // `marks` begin a field, and stand for themselves when doubled.
  absl::StatusOr<FormatText> Read(std::string_view marks) {
    FormatText text;
    while (!rest_.empty()) {
      const char next = rest_.front();
      rest_.remove_prefix(1);
      if (marks.find(next) == std::string_view::npos || Take({&next, 1}) != 0) {
        text.after += next;
        continue;
      }
      if (next == '}') return Invalid("the format has a } with no {; write }} for the character");
      FormatField& field = text.fields.emplace_back();
      field.before = std::exchange(text.after, {});
      DQUOB_RETURN_IF_ERROR(next == '{' ? ReadBraces(field) : ReadPercent(field));
      if (std::max(field.width, field.precision.value_or(0)) > kMaxFieldWidth) {
        return Invalid("a width or a precision can be at most ", kMaxFieldWidth);
      }
    }
    return text;
  }

 private:
  // Takes the next character if it is one of `choices`, and gives it; otherwise 0.
  char Take(std::string_view choices) {
    if (rest_.empty() || choices.find(rest_.front()) == std::string_view::npos) return 0;
    return std::exchange(rest_, rest_.substr(1)).front();
  }

  std::optional<size_t> TakeNumber() {
    std::optional<size_t> number;
    while (const char digit = Take("0123456789")) {
      number =
          std::min(number.value_or(0) * 10 + static_cast<size_t>(digit - '0'), kMaxFieldWidth + 1);
    }
    return number;
  }

  absl::Status ChooseValue(std::optional<size_t> position, FormatField& field) {
    (position ? has_numbered_ : has_unnumbered_) = true;
    if (has_numbered_ && has_unnumbered_) {
      return Invalid("the format numbers some of its fields; number all of them, or none");
    }
    field.value = position ? *position : next_value_++;
    if (field.value < values_) return absl::OkStatus();
    return Invalid("the format needs more values than the ", values_, " given");
  }

  // [position] [: [[fill] align] [sign] [#] [separator] [0] [width] [. precision] [type]] }
  absl::Status ReadBraces(FormatField& field) {
    const std::optional<size_t> position = TakeNumber();
    if (Take(":") != 0) {
      const std::string_view fill = FirstCharacters(rest_, 1);
      if (fill != "}" && rest_.substr(fill.size(), 1).find_first_of("<>^=") == 0) {
        field.fill = fill;
        rest_.remove_prefix(fill.size());
      }
      field.align = Take("<>^=");
      if (Take("-") == 0) field.sign = Take("+ ");
      field.alternate = Take("#") != 0;
      field.separator = Take(",_'");
      field.zeros = Take("0") != 0;
      field.width = TakeNumber().value_or(0);
      // DuckDB has the separator before the width, and Python after it.
      if (field.separator == 0) field.separator = Take(",_'");
      if (Take(".") != 0) {
        field.precision = TakeNumber();
        if (!field.precision) return Invalid("the format needs digits after the '.' of a field");
      }
      field.type = Take("sbBdoxXaAeEfFgG");
    }
    if (Take("}") == 0) return Unexpected("{} or {0:>8.2f}, and {{ for a brace");
    if (field.wants_integer() && field.precision) {
      return Invalid("the format gives an integer a precision; use f in place of ",
                     std::string(1, field.type));
    }
    return ChooseValue(position, field);
  }

  // [position $] [flags] [width] [. precision] [length] type
  absl::Status ReadPercent(FormatField& field) {
    const std::string_view start = rest_;
    std::optional<size_t> position = TakeNumber();
    if (position.value_or(0) > 0 && Take("$") != 0) {
      --*position;
    } else {
      position.reset();
      rest_ = start;
    }
    field.align = '>';
    while (const char flag = Take("-+ #0,_'")) SetFlag(flag, field);
    field.zeros = field.zeros && field.align != '<';
    field.width = TakeNumber().value_or(0);
    if (Take(".") != 0) {
      // DuckDB's `%.d` puts dots between thousands.
      if (rest_.starts_with('d')) field.separator = '.';
      field.precision = TakeNumber().value_or(0);
    }
    while (Take("lLjzt") != 0) {
    }
    const char type = Take("sbcdiuoxXaAeEfFgG");
    if (type == 0) return Unexpected("%s, %d or %8.2f, and %% for a per cent sign");
    field.type = type == 'i' || type == 'u' ? 'd' : type;
    field.as_unsigned = field.wants_integer() && type != 'd' && type != 'i';
    return ChooseValue(position, field);
  }

  static void SetFlag(char flag, FormatField& field) {
    switch (flag) {
      case '-':
        field.align = '<';
        break;
      case '+':
      case ' ':
        if (field.sign != '+') field.sign = flag;
        break;
      case '#':
        field.alternate = true;
        break;
      case '0':
        field.zeros = true;
        break;
      default:
        field.separator = flag;
    }
  }

  absl::Status Unexpected(std::string_view examples) const {
    return Invalid(rest_.empty() ? "the format ends inside a field"
                                 : Cat("the format cannot have '", FirstCharacters(rest_, 1),
                                       "' at that place in a field"),
                   "; write fields such as ", examples);
  }

  std::string_view rest_;
  const size_t values_;
  size_t next_value_ = 0;
  bool has_numbered_ = false;
  bool has_unnumbered_ = false;
};

}  // namespace

absl::StatusOr<FormatText> ParseBraces(std::string_view format, size_t values) {
  return FormatReader(format, values).Read("{}");
}

absl::StatusOr<FormatText> ParsePercents(std::string_view format, size_t values) {
  return FormatReader(format, values).Read("%");
}

}  // namespace dquob::expr
