// format() and printf(), whatever the locale.
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "base/utf8.h"
#include "query/expr/functions/arguments.h"
#include "query/expr/functions/builtin.h"
#include "query/expr/functions/format_fields.h"
#include "query/expr/numbers.h"
#include "query/expr/spelling.h"

namespace dquob::expr {
namespace {

bool FieldTakes(const FormatField& field, Kind kind) {
  if (kind == Kind::kText) return !field.wants_integer() && !field.wants_real();
  return !IsFloating(kind) || !field.wants_integer();
}

// Appends a value to `out`, and then pads it where it lies.
class FieldWriter {
 public:
  FieldWriter(const FormatField& field, std::string& out)
      : field_(field), out_(out), start_(out.size()) {}

  // The field takes `kind`. False if the result is NULL.
  bool Write(const Value& value, Kind kind) {
    if (kind == Kind::kText) {
      WriteText(value.text());
    } else if (IsFloating(kind)) {
      WriteReal(value.real());
    } else if (field_.wants_real()) {
      WriteReal(static_cast<double>(ToWide(value, kind)));
    } else if (field_.type == 'c') {
      return WriteCharacter(value.bits());
    } else if (kind == Kind::kBool && !field_.wants_integer()) {
      WriteText(value.boolean() ? "true" : "false");
    } else {
      WriteInteger(ToWide(value, field_.as_unsigned ? Kind::kUint : kind));
    }
    return true;
  }

 private:
  void WriteText(std::string_view text) {
    out_ += field_.precision ? FirstCharacters(text, *field_.precision) : text;
    Pad('<', start_, /*takes_zeros=*/false);
  }

  bool WriteCharacter(uint64_t code) {
    if (code >= kStrayByte || (code >= 0xd800 && code < 0xe000)) return false;
    AppendCharacter(static_cast<char32_t>(code), out_);
    Pad('<', start_, /*takes_zeros=*/false);
    return true;
  }

  void WriteSign(bool negative) {
    if (negative || field_.sign != 0) out_ += negative ? '-' : field_.sign;
  }

  void WriteInteger(Wide n) {
    WriteSign(n < 0);
    const char letter = absl::ascii_tolower(field_.type);
    int base = letter == 'x' ? 16 : 10;
    if (letter == 'o' || letter == 'b') base = letter == 'o' ? 8 : 2;
    // As in C, printf() gives 0 no prefix.
    if (field_.alternate && base != 10 && (n != 0 || (base != 8 && !field_.as_unsigned))) {
      out_ += '0';
      if (base != 8) out_ += field_.type;
    }
    const size_t first_digit = out_.size();
    std::array<char, 64> digits{};
    char* end = std::to_chars(digits.data(), digits.data() + digits.size(),
                              static_cast<uint64_t>(n < 0 ? -n : n), base)
                    .ptr;
    if (field_.type == 'X') std::transform(digits.data(), end, digits.data(), absl::ascii_toupper);
    const auto count = static_cast<size_t>(end - digits.data());
    if (field_.wants_integer() && field_.precision > count)
      out_.append(*field_.precision - count, '0');
    out_.append(digits.data(), count);
    if (base == 10) SeparateThousands(first_digit);
    Pad('>', first_digit, /*takes_zeros=*/true);
  }

  void WriteReal(double x) {
    WriteSign(std::signbit(x) && !std::isnan(x));
    const size_t first_digit = out_.size();
    x = std::fabs(x);
    if (!field_.wants_real() && !field_.precision) {
      AppendValue(ValueType::Of(Kind::kDouble), Value::Real(x), out_);
    } else {
      std::string conversion = field_.alternate ? "%#.*" : "%.*";
      conversion += field_.wants_real() ? field_.type : 'g';
      const int precision = field_.precision ? static_cast<int>(*field_.precision) : -1;
      // It fails only for a conversion that is not a real's.
      (void)absl::FormatUntyped(&out_, absl::UntypedFormatSpec(conversion),
                                {absl::FormatArg(precision), absl::FormatArg(x)});
    }
    SeparateThousands(first_digit);
    Pad('>', first_digit, /*takes_zeros=*/std::isfinite(x));
  }

  void SeparateThousands(size_t first_digit) {
    if (field_.separator == 0) return;
    const std::string number = out_.substr(first_digit);
    const size_t whole = std::min(number.find_first_not_of("0123456789"), number.size());
    out_.resize(first_digit);
    for (size_t i = 0; i < number.size(); ++i) {
      if (i > 0 && i < whole && (whole - i) % 3 == 0) out_ += field_.separator;
      out_ += number[i];
    }
  }

  void Pad(char usual_side, size_t first_digit, bool takes_zeros) {
    if (field_.width == 0) return;
    const size_t written = CountCharacters(std::string_view(out_).substr(start_));
    if (written >= field_.width) return;
    const size_t missing = field_.width - written;
    if (field_.zeros && takes_zeros) {
      out_.insert(first_digit, missing, '0');
      return;
    }
    const char align = field_.align != 0 ? field_.align : usual_side;
    size_t before = align == '<' ? 0 : missing;
    if (align == '^') before = missing / 2;
    out_.insert(align == '=' ? first_digit : start_, Filling(before));
    out_ += Filling(missing - before);
  }

  std::string Filling(size_t count) const {
    std::string filling;
    for (size_t i = 0; i < count; ++i) filling += field_.fill;
    return filling;
  }

  const FormatField& field_;
  std::string& out_;
  const size_t start_;
};

Value WriteFormatted(const FormatText& format, const Call& call) {
  constexpr uint64_t kStepsPerField = 64;
  Frame& frame = *call.frame;
  std::string& out = frame.Scratch();
  for (const FormatField& field : format.fields) {
    const Value& value = call[field.value + 1];
    const Kind kind = call.kind(field.value + 1);
    const uint64_t bytes =
        field.width + (kind == Kind::kText ? value.length() : field.precision.value_or(0));
    out += field.before;
    if (!FieldTakes(field, kind) || !frame.Spend(kStepsPerField + bytes) ||
        !frame.HasRoom(out.size() + bytes) || !FieldWriter(field, out).Write(value, kind)) {
      return {};
    }
  }
  return frame.Keep(out.append(format.after));
}

Value FormatByConstant(const Call& call) { return WriteFormatted(call.data<FormatText>(), call); }

template <absl::StatusOr<FormatText> (*kParse)(std::string_view, size_t)>
Value FormatByComputed(const Call& call) {
  // Each two bytes may be a field.
  if (!call.frame->HasRoom(call[0].length() * sizeof(FormatField))) return {};
  const absl::StatusOr<FormatText> format = kParse(call[0].text(), call.size - 1);
  return format.ok() ? WriteFormatted(*format, call) : Value();
}

// `value` as a boolean, a number or text. `field` is the first that shows it, if that is known.
Bound BindFormatted(const Context& context, const NodePtr& value, const FormatField* field,
                    std::string_view who) {
  const bool wants_number = field != nullptr && (field->wants_integer() || field->wants_real());
  if (wants_number && value->kind() == Kind::kOpen) {
    return Beside(context.Freed(), value,
                  ValueType::Of(field->wants_real() ? Kind::kDouble : Kind::kInt));
  }
  const bool is_name = value->type.enumeration() != nullptr && !wants_number;
  if (!is_name && (IsNumber(value->kind()) || value->kind() <= Kind::kBool)) return value;
  if (value->op == Op::kParameter) return Expect(context, value, Kind::kText, who);
  return ExpectPrintable(context, value, who);
}

Bound BindFormat(const Context& context, std::string_view name, Nodes& arguments, Span span) {
  const bool has_braces = name == "format";
  const std::string who = Cat(name, "()");
  DQUOB_ASSIGN_OR_RETURN(arguments[0], ExpectFolded(context, arguments[0], Kind::kText, who));
  Kernel kernel = has_braces ? FormatByComputed<ParseBraces> : FormatByComputed<ParsePercents>;
  auto format = std::make_shared<FormatText>();
  if (IsKnown(*arguments[0])) {
    auto parsed = (has_braces ? ParseBraces : ParsePercents)(arguments[0]->constant.text(),
                                                             arguments.size() - 1);
    if (!parsed.ok()) return context.source->At(arguments[0]->span, parsed.status());
    *format = *std::move(parsed);
    kernel = FormatByConstant;
  }
  std::vector<const FormatField*> first_uses(arguments.size());
  for (const FormatField& field : format->fields) {
    if (first_uses[field.value + 1] == nullptr) first_uses[field.value + 1] = &field;
  }
  const Nodes written = arguments;
  for (size_t i = 1; i < arguments.size(); ++i) {
    DQUOB_ASSIGN_OR_RETURN(arguments[i], BindFormatted(context, written[i], first_uses[i], who));
  }
  for (const FormatField& field : format->fields) {
    const Node& value = *arguments[field.value + 1];
    if (FieldTakes(field, value.kind())) continue;
    const Node& given = *written[field.value + 1];
    return context.Error(value.span, "the format's '", std::string(1, field.type), "' needs ",
                         field.wants_integer() ? "an integer" : "a number", ", but this is ",
                         (IsTemporal(given.kind()) ? given : value).type.Describe(),
                         "; use CAST, or another letter");
  }
  Facts facts = Heavy(20 + 20 * format->fields.size());
  facts.nodes += format->fields.size();
  return Make({.op = Op::kCall,
               .type = ValueType::Of(Kind::kText),
               .children = std::move(arguments),
               .span = span,
               .facts = facts,
               .name = std::string(name),
               .kernel = kernel,
               .data = std::move(format)});
}

constexpr Special kFormatSpecials[] = {
    {"format", 1, kAnyNumber, BindFormat, /*takes_arrays=*/true},
    {"printf", 1, kAnyNumber, BindFormat, /*takes_arrays=*/true},
};

}  // namespace

Library FormatFunctions() { return {.specials = kFormatSpecials, .yields = true}; }

}  // namespace dquob::expr
