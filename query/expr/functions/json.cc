// json_extract() and json_extract_string().
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "query/expr/functions/arguments.h"
#include "query/expr/functions/builtin.h"
#include "query/expr/functions/json_path.h"
#include "schemas/formats/json/json_document.h"
#include "schemas/formats/text/input_buffer.h"

namespace dquob::expr {
namespace {

using reading::JsonKind;
using reading::JsonValue;

// What a parsed document takes for each byte of its text, at most.
constexpr uint64_t kBytesPerJsonByte = 32;
constexpr uint64_t kStepsPerJsonByte = 4;

bool IsJsonNumber(std::string_view word) {
  const auto take = [&](std::string_view choices) {
    const size_t count = std::min(word.find_first_not_of(choices), word.size());
    word.remove_prefix(count);
    return count;
  };
  constexpr std::string_view kDigits = "0123456789";
  if (take("-") > 1) return false;
  const bool starts_with_zero = word.starts_with('0');
  const size_t whole = take(kDigits);
  if (whole == 0 || (starts_with_zero && whole > 1)) return false;
  if (word.starts_with('.') && (take(".") > 1 || take(kDigits) == 0)) return false;
  return word.empty() || (take("eE") == 1 && take("+-") <= 1 && take(kDigits) > 0 && word.empty());
}

// Remembers its last document, as a query often takes several values from one.
class JsonDocument {
 public:
  // Null if `text` is not JSON. The result lasts until the next call.
  const JsonValue* Parse(std::string_view text) {
    // The parser takes only objects, so the text is made the one member of one.
    constexpr std::string_view kOpening = "{\"\":";
    if (size_ == 0 || std::string_view(buffer_).substr(kOpening.size(), size_) != text) {
      size_ = text.size();
      buffer_.assign(kOpening).append(text).append("}");
      const size_t end = buffer_.size();
      buffer_.append(reading::InputBuffer::kPadding, ' ');
      is_valid_ = parser_.Parse({buffer_.data(), end}, tree_) && tree_.values[0].size == 1 &&
                  std::ranges::all_of(tree_.values, [](const JsonValue& value) {
                    return value.kind != JsonKind::kWord || IsJsonNumber(value.text());
                  });
    }
    return is_valid_ ? tree_.values[0].first()->next() : nullptr;
  }

 private:
  std::string buffer_;
  size_t size_ = 0;
  bool is_valid_ = false;
  reading::StrictJsonParser parser_;
  reading::JsonTree tree_;
};

// A real has the fewest digits that keep its value, and an exponent where JavaScript has one.
void AppendJsonNumber(std::string_view word, std::string& out) {
  double x = 0;
  if (word.find_first_of(".eE") == std::string_view::npos || !absl::SimpleAtod(ToAbsl(word), &x) ||
      std::isinf(x)) {
    out += word == "-0" ? "0" : word;
    return;
  }
  std::array<char, 32> buffer{};
  const char* end = std::to_chars(buffer.data(), buffer.data() + buffer.size(), std::fabs(x),
                                  std::chars_format::scientific)
                        .ptr;
  const std::string_view scientific(buffer.data(), static_cast<size_t>(end - buffer.data()));
  const std::string_view mantissa = scientific.substr(0, scientific.find('e'));
  int exponent = 0;
  (void)absl::SimpleAtoi(ToAbsl(scientific.substr(mantissa.size() + 1)), &exponent);
  if (std::signbit(x)) out += '-';
  if (exponent < -6 || exponent > 20) {
    absl::StrAppend(&out, ToAbsl(mantissa), "e", exponent);
    return;
  }
  std::string digits(mantissa);
  std::erase(digits, '.');
  if (exponent < 0) digits.insert(0, static_cast<size_t>(-exponent), '0');
  const auto whole = static_cast<size_t>(std::max(exponent, 0)) + 1;
  if (digits.size() <= whole) digits.resize(whole + 1, '0');
  out += digits.insert(whole, ".");
}

void AppendJsonText(std::string_view text, std::string& out) {
  constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  out += '"';
  for (const char c : text) {
    if (static_cast<uint8_t>(c) >= ' ' && c != '"' && c != '\\') {
      out += c;
    } else if (const size_t at = kEscaped.find(c); at != std::string_view::npos) {
      out += {'\\', kLetters[at]};
    } else {
      absl::StrAppendFormat(&out, "\\u%04X", c);
    }
  }
  out += '"';
}

// With no spaces, and each number and text spelt as DuckDB does.
void AppendNormalJson(const JsonValue& value, std::string& out) {
  if (value.kind == JsonKind::kString) return AppendJsonText(value.text(), out);
  if (value.kind == JsonKind::kWord) return AppendJsonNumber(value.text(), out);
  if (!value.is_container()) {
    out += value.text();
    return;
  }
  const bool is_object = value.kind == JsonKind::kObject;
  out += is_object ? '{' : '[';
  size_t count = 0;
  for (const JsonValue* part = value.first(); part != value.next(); part = part->next(), ++count) {
    if (count > 0) out += is_object && count % 2 == 1 ? ':' : ',';
    AppendNormalJson(*part, out);
  }
  out += is_object ? '}' : ']';
}

Value KeepJson(const JsonValue* value, bool as_text, Frame& frame) {
  if (value == nullptr || (as_text && value->kind == JsonKind::kNull)) return {};
  if (as_text && value->kind == JsonKind::kString) return frame.Keep(value->text());
  std::string& out = frame.Scratch();
  AppendNormalJson(*value, out);
  return frame.Keep(out);
}

Value ExtractAt(const JsonPath& path, bool as_text, const Call& call) {
  const std::string_view text = call[0].text();
  Frame& frame = *call.frame;
  if (!frame.Spend(text.size() * kStepsPerJsonByte) ||
      !frame.HasRoom(text.size() * kBytesPerJsonByte)) {
    return {};
  }
  const auto extract = [&](JsonDocument& document) {
    const JsonValue* root = document.Parse(text);
    return root == nullptr ? Value() : KeepJson(FollowJsonPath(*root, path), as_text, frame);
  };
  // One huge document must not pin memory for the life of the thread.
  constexpr size_t kLargestKept = 256 << 10;
  if (text.size() > kLargestKept) {
    JsonDocument once;
    return extract(once);
  }
  thread_local JsonDocument kept;
  return extract(kept);
}

template <bool kAsText>
Value ExtractJson(const Call& call) {
  if (call.node->data != nullptr) return ExtractAt(call.data<JsonPath>(), kAsText, call);
  if (call.kind(1) == Kind::kInt)
    return ExtractAt({{.position = call[1].integer()}}, kAsText, call);
  const absl::StatusOr<JsonPath> path = ParseJsonPath(call[1].text());
  return path.ok() ? ExtractAt(*path, kAsText, call) : Value();
}

Bound BindJsonExtract(const Context& context, std::string_view name, Nodes& arguments, Span span) {
  const std::string who = Cat(name, "()");
  DQUOB_ASSIGN_OR_RETURN(arguments[0], Expect(context, arguments[0], Kind::kText, who));
  const bool is_position =
      IsIntegral(arguments[1]->kind()) && arguments[1]->type.enumeration() == nullptr;
  DQUOB_ASSIGN_OR_RETURN(arguments[1], ExpectFolded(context, arguments[1],
                                                    is_position ? Kind::kInt : Kind::kText, who));
  std::shared_ptr<const JsonPath> path;
  if (!is_position && IsKnown(*arguments[1])) {
    absl::StatusOr<JsonPath> parsed = ParseJsonPath(arguments[1]->constant.text());
    if (!parsed.ok()) return context.source->At(arguments[1]->span, parsed.status());
    path = std::make_shared<const JsonPath>(*std::move(parsed));
  }
  return Make({.op = Op::kCall,
               .type = ValueType::Of(Kind::kText),
               .children = std::move(arguments),
               .span = span,
               .facts = Heavy(200),
               .name = std::string(name),
               .kernel = name == "json_extract" ? ExtractJson<false> : ExtractJson<true>,
               .data = std::move(path)});
}

constexpr Special kJsonSpecials[] = {
    {"json_extract", 2, 2, BindJsonExtract},
    {"json_extract_string", 2, 2, BindJsonExtract},
};

constexpr Alias kJsonAliases[] = {
    {"json_extract_path", "json_extract"},
    {"json_extract_path_text", "json_extract_string"},
};

}  // namespace

Library JsonFunctions() {
  return {.specials = kJsonSpecials, .aliases = kJsonAliases, .yields = true};
}

}  // namespace dquob::expr
