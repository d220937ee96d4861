#include "query/syntax/lexer.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "base/status.h"
#include "base/utf8.h"

namespace dquob {
namespace {

constexpr std::array<std::string_view, 12> kPairs = {"<=", ">=", "<>", "!=", "==", "<<",
                                                     ">>", "||", "//", "::", "**", "=>"};
constexpr std::string_view kSingles = "()[],;.:+-*/%^<>=&|~";

// These arrive with text that is pasted from a document.
constexpr std::array<std::string_view, 3> kWideSpaces = {"\u00A0", "\u200B", "\uFEFF"};
constexpr std::array<std::string_view, 4> kCurlyQuotes = {"\u2018", "\u2019", "\u201C", "\u201D"};

// The length of whichever of `choices` begins `text`, or 0.
template <size_t N>
size_t Leading(std::string_view text, const std::array<std::string_view, N>& choices) {
  for (const std::string_view choice : choices) {
    if (text.starts_with(choice)) return choice.size();
  }
  return 0;
}

char At(std::string_view text, size_t i) { return i < text.size() ? text[i] : '\0'; }

bool BeginsWord(std::string_view text) {
  const char c = At(text, 0);
  if (absl::ascii_isascii(c)) return absl::ascii_isalpha(c) || c == '_';
  return Leading(text, kWideSpaces) == 0 && Leading(text, kCurlyQuotes) == 0;
}

// The end of the letters and digits from `i` on.
size_t SkipWord(std::string_view text, size_t i) {
  while (absl::ascii_isdigit(At(text, i)) || BeginsWord(text.substr(i))) ++i;
  return i;
}

size_t SkipDigits(std::string_view text, size_t i) {
  while (absl::ascii_isdigit(At(text, i)) || At(text, i) == '_') ++i;
  return i;
}

// The end of the exponent at `i`, or `i` if there is none.
size_t SkipExponent(std::string_view text, size_t i) {
  if (absl::ascii_tolower(At(text, i)) != 'e') return i;
  const size_t digits = i + (At(text, i + 1) == '+' || At(text, i + 1) == '-' ? 2 : 1);
  return absl::ascii_isdigit(At(text, digits)) ? SkipDigits(text, digits) : i;
}

size_t SkipNumber(std::string_view text, size_t i) {
  i = SkipDigits(text, i);
  if (At(text, i) == '.') {
    // In `C:1.x` and `C:1.*` the dot leads to a field.
    const bool field = BeginsWord(text.substr(i + 1)) || At(text, i + 1) == '*';
    if (!field || SkipExponent(text, i + 1) > i + 1) i = SkipDigits(text, i + 1);
  }
  return SkipWord(text, SkipExponent(text, i));
}

class Lexer {
 public:
  explicit Lexer(const Source& source) : source_(source), text_(source.text) {}

  absl::StatusOr<std::vector<Token>> Run() {
    std::vector<Token> tokens;
    DQUOB_RETURN_IF_ERROR(SkipSpace());
    while (position_ < text_.size()) {
      const size_t begin = position_;
      DQUOB_ASSIGN_OR_RETURN(const Token::Kind kind, Scan());
      DQUOB_RETURN_IF_ERROR(CheckEncoding(begin));
      tokens.push_back({kind, SpanOf(begin, position_)});
      DQUOB_RETURN_IF_ERROR(SkipSpace());
    }
    // Whatever is missing is missing after the last token, not after a trailing comment.
    const uint32_t end = tokens.empty() ? 0 : tokens.back().span.end;
    tokens.push_back({Token::Kind::kEnd, {end, end}});
    return tokens;
  }

 private:
  static Span SpanOf(size_t begin, size_t end) {
    return {static_cast<uint32_t>(begin), static_cast<uint32_t>(end)};
  }
  std::string_view Rest() const { return text_.substr(position_); }
  Span Next(size_t bytes) const { return SpanOf(position_, position_ + bytes); }

  absl::Status CheckEncoding(size_t begin) const {
    for (size_t i = begin; i < position_;) {
      std::string_view rest = text_.substr(i);
      if (PopFront(rest) >= kStrayByte) {
        return source_.Error(SpanOf(i, i + 1), "the text is not UTF-8");
      }
      i = text_.size() - rest.size();
    }
    return absl::OkStatus();
  }

  absl::Status SkipSpace() {
    while (position_ < text_.size()) {
      if (absl::ascii_isspace(text_[position_])) {
        ++position_;
      } else if (const size_t wide = Leading(Rest(), kWideSpaces); wide > 0) {
        position_ += wide;
      } else if (Rest().starts_with("--")) {
        position_ = std::min(text_.find_first_of("\r\n", position_), text_.size());
      } else if (Rest().starts_with("/*")) {
        DQUOB_RETURN_IF_ERROR(SkipBlockComment());
      } else {
        break;
      }
    }
    return absl::OkStatus();
  }

  absl::Status SkipBlockComment() {
    const Span opening = Next(2);
    size_t depth = 0;
    while (position_ < text_.size()) {
      if (Rest().starts_with("/*")) {
        ++depth;
        position_ += 2;
      } else if (Rest().starts_with("*/")) {
        position_ += 2;
        if (--depth == 0) return absl::OkStatus();
      } else {
        ++position_;
      }
    }
    return source_.Error(opening, "this comment has no closing */");
  }

  absl::StatusOr<Token::Kind> Scan() {
    const char first = text_[position_];
    if (first == '\'' || first == '"') return ScanQuoted(first);
    if (BeginsWord(Rest())) {
      position_ = SkipWord(text_, position_);
      return Token::Kind::kWord;
    }
    if (absl::ascii_isdigit(At(Rest(), first == '.' ? 1 : 0))) {
      position_ = SkipNumber(text_, position_);
      return Token::Kind::kNumber;
    }
    if (first == '$' && SkipWord(Rest(), 1) > 1) {
      position_ = SkipWord(text_, position_ + 1);
      return Token::Kind::kParameter;
    }
    if (Leading(Rest(), kPairs) > 0) {
      position_ += 2;
      return Token::Kind::kSymbol;
    }
    if (kSingles.find(first) == std::string_view::npos) return Stray();
    ++position_;
    return Token::Kind::kSymbol;
  }

  absl::StatusOr<Token::Kind> ScanQuoted(char quote) {
    const bool name = quote == '"';
    size_t close = text_.find(quote, position_ + 1);
    while (close != std::string_view::npos && At(text_, close + 1) == quote) {
      close = text_.find(quote, close + 2);
    }
    if (close == std::string_view::npos) {
      return source_.Error(Next(1), "this ", name ? "name" : "string", " has no closing quote");
    }
    if (name && close == position_ + 1) {
      return source_.Error(Next(2), "a name cannot be empty; an empty string is written ''");
    }
    position_ = close + 1;
    return name ? Token::Kind::kQuotedName : Token::Kind::kString;
  }

  absl::Status Stray() const {
    if (const size_t length = Leading(Rest(), kCurlyQuotes); length > 0) {
      return source_.Error(Next(length), "use straight quotes: 'text' or \"name\"");
    }
    switch (text_[position_]) {
      case '`':
        return source_.Error(Next(1), "a name is quoted with \"double quotes\"");
      case '$':
      case '?':
        return source_.Error(Next(1), "a parameter is written $name");
      case '!':
        return source_.Error(Next(1), "unexpected '!'; negation is written NOT");
      case '#':
        return source_.Error(Next(1), "unexpected '#'; a comment begins with --");
      default:
        return source_.Error(Next(1), "unexpected character '",
                             absl::CHexEscape(ToAbsl(Rest().substr(0, 1))), "'");
    }
  }

  const Source& source_;
  const std::string_view text_;
  size_t position_ = 0;
};

}  // namespace

absl::StatusOr<std::vector<Token>> Tokenise(const Source& source) { return Lexer(source).Run(); }

bool IsWord(std::string_view text) { return BeginsWord(text) && SkipWord(text, 0) == text.size(); }

std::string Unquote(std::string_view token) {
  std::string value;
  for (size_t i = 1; i + 1 < token.size(); ++i) {
    value += token[i];
    if (token[i] == token[0]) ++i;
  }
  return value;
}

std::string Quote(std::string_view value, char quote) {
  std::string token(1, quote);
  for (const char c : value) token.append(c == quote ? 2 : 1, c);
  return token + quote;
}

}  // namespace dquob
