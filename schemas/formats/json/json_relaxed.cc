// flatc's own parser is not used: it needs schema text, accepts declarations inside data, and
// refuses `null` and `1.0` for integers.
#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/status.h"
#include "base/utf8.h"
#include "schemas/formats/json/json_document.h"
#include "schemas/formats/text/input.h"

namespace dquob::reading {
namespace {

bool InWord(char c) {
  return absl::ascii_isalnum(static_cast<unsigned char>(c)) || c == '_' || c == '.' || c == '+' ||
         c == '-' || c == '$';
}

class RelaxedParser {
 public:
  RelaxedParser(std::string_view source, JsonTree& tree) : source_(source), tree_(tree) {}

  absl::Status Parse() {
    tree_.values.clear();
    tree_.strings.clear();
    absl::Status status = Value(0);
    if (status.ok() && Peek()) status = Expected("the end of the value");
    tree_.fault_offset = at_;
    return status;
  }

 private:
  // The next character that is not blank or in a comment.
  std::optional<char> Peek() {
    while (at_ < source_.size()) {
      const std::string_view rest = source_.substr(at_);
      if (absl::ascii_isspace(static_cast<unsigned char>(rest.front()))) {
        ++at_;
      } else if (rest.starts_with("//")) {
        at_ += std::min(rest.find_first_of("\r\n"), rest.size());
      } else if (rest.starts_with("/*")) {
        at_ += std::min(rest.find("*/", 2), rest.size() - 2) + 2;
      } else {
        return rest.front();
      }
    }
    return std::nullopt;
  }

  bool Take(char c) {
    const bool there = Peek() == c;
    if (there) ++at_;
    return there;
  }

  absl::Status Expected(std::string_view what) {
    if (!Peek()) {
      at_ = 0;
      return Invalid("the JSON that starts here is cut short: ", what, " should follow");
    }
    const std::string_view rest = source_.substr(at_);
    return Invalid("expected ", what, " in JSON, not ",
                   Shown(rest.substr(0, rest.find_first_of("\r\n"))));
  }

  void Add(JsonKind kind, size_t offset, std::string_view text) {
    tree_.values.push_back({.characters = text.data(),
                            .size = static_cast<uint32_t>(text.size()),
                            .offset = static_cast<uint32_t>(offset),
                            .kind = kind});
  }

  absl::Status Value(int depth) {
    if (depth > kMaxJsonDepth) {
      return absl::ResourceExhaustedError(
          Cat("JSON is nested deeper than the limit of ", kMaxJsonDepth, " levels"));
    }
    const char c = Peek().value_or('\0');
    if (c == '{') return Container(JsonKind::kObject, '}', depth);
    if (c == '[') return Container(JsonKind::kArray, ']', depth);
    if (c == '"' || c == '\'') return String();
    if (!InWord(c)) return Expected("a value");
    const size_t start = at_;
    const std::string_view word = Word();
    JsonKind kind = JsonKind::kWord;
    if (word == "null") kind = JsonKind::kNull;
    if (word == "true" || word == "false") kind = JsonKind::kBool;
    Add(kind, start, word);
    return absl::OkStatus();
  }

  // A call such as cos(rad(60)) is one word.
  std::string_view Word() {
    const size_t start = at_;
    for (int open = 0; at_ < source_.size(); ++at_) {
      const char c = source_[at_];
      if (!InWord(c) && c != '(' && !(open > 0 && (c == ')' || c == ' '))) break;
      open += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    }
    return source_.substr(start, at_ - start);
  }

  absl::Status Container(JsonKind kind, char close, int depth) {
    const size_t index = tree_.values.size();
    Add(kind, at_++, {});
    uint32_t count = 0;
    while (!Take(close)) {
      if (kind == JsonKind::kObject) DQUOB_RETURN_IF_ERROR(Key());
      DQUOB_RETURN_IF_ERROR(Value(depth + 1));
      ++count;
      if (!Take(',') && Peek() != close)
        return Expected(close == '}' ? "',' or '}'" : "',' or ']'");
    }
    tree_.values[index].size = count;
    tree_.values[index].extent = static_cast<uint32_t>(tree_.values.size() - index);
    return absl::OkStatus();
  }

  absl::Status Key() {
    const char c = Peek().value_or('\0');
    if (c == '"' || c == '\'') {
      DQUOB_RETURN_IF_ERROR(String());
    } else if (InWord(c)) {
      const size_t start = at_;
      Add(JsonKind::kString, start, Word());
    } else {
      return Expected("a field's name or '}'");
    }
    return Take(':') ? absl::OkStatus() : Expected("':'");
  }

  absl::Status String() {
    const size_t start = at_;
    const char quote = source_[at_++];
    std::string text;
    bool escaped = false;
    for (;;) {
      if (at_ == source_.size() || source_[at_] == '\n' || source_[at_] == '\r') {
        return Invalid("a JSON string is not closed on its line");
      }
      const char c = source_[at_++];
      if (c == quote) break;
      if (c != '\\') {
        text += c;
      } else if (at_ < source_.size()) {
        escaped = true;
        DQUOB_RETURN_IF_ERROR(Escape(text));
      }
    }
    Add(JsonKind::kString, start,
        escaped ? tree_.strings.emplace_back(std::move(text))
                : source_.substr(start + 1, at_ - start - 2));
    return absl::OkStatus();
  }

  absl::Status Escape(std::string& text) {
    constexpr std::string_view kLetters = "\"'\\/bfnrt";
    constexpr std::string_view kMeanings = "\"'\\/\b\f\n\r\t";
    const size_t start = at_ - 1;
    const char letter = source_[at_++];
    if (const size_t index = kLetters.find(letter); index != std::string_view::npos) {
      text += kMeanings[index];
      return absl::OkStatus();
    }
    if (const auto byte = letter == 'x' ? Hex(2) : std::nullopt) {
      text += static_cast<char>(*byte);
      return absl::OkStatus();
    }
    if (const auto code = letter == 'u' ? CodePoint() : std::nullopt) {
      AppendCharacter(*code, text);
      return absl::OkStatus();
    }
    return Invalid("a JSON string has a bad escape at ", Shown(source_.substr(start, 12)),
                   letter == 'u' ? "" : "; write a backslash as \\\\");
  }

  static bool IsHighSurrogate(char32_t unit) { return unit >= 0xD800 && unit < 0xDC00; }
  static bool IsLowSurrogate(char32_t unit) { return unit >= 0xDC00 && unit < 0xE000; }

  // JSON spells a character beyond U+FFFF as two escapes.
  std::optional<char32_t> CodePoint() {
    const std::optional<char32_t> unit = Hex(4);
    if (!unit || IsLowSurrogate(*unit)) return std::nullopt;
    if (!IsHighSurrogate(*unit)) return unit;
    if (!source_.substr(at_).starts_with("\\u")) return std::nullopt;
    at_ += 2;
    const std::optional<char32_t> low = Hex(4);
    if (!low || !IsLowSurrogate(*low)) return std::nullopt;
    return 0x10000 + ((*unit - 0xD800) << 10) + (*low - 0xDC00);
  }

  std::optional<char32_t> Hex(size_t digits) {
    if (source_.size() - at_ < digits) return std::nullopt;
    const char* const start = source_.data() + at_;
    uint32_t value = 0;
    if (std::from_chars(start, start + digits, value, 16).ptr != start + digits)
      return std::nullopt;
    at_ += digits;
    return value;
  }

  std::string_view source_;
  JsonTree& tree_;
  size_t at_ = 0;
};

}  // namespace

absl::Status ParseRelaxedJson(std::string_view source, JsonTree& tree) {
  return RelaxedParser(source, tree).Parse();
}

}  // namespace dquob::reading
