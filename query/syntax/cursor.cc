#include "query/syntax/cursor.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/names.h"
#include "base/status.h"
#include "query/syntax/grammar.h"
#include "schemas/limit_table.h"

namespace dquob {
namespace {

// A longer token is not repeated in a message; the caret shows it.
constexpr size_t kMaxShownBytes = 40;

std::string Describe(const Token& token, std::string_view text) {
  if (token.kind == Token::Kind::kEnd) return "the end of the text";
  if (token.kind == Token::Kind::kString) return "a string";
  if (token.kind == Token::Kind::kQuotedName) return "a quoted name";
  return text.size() > kMaxShownBytes ? "something else" : Cat("'", text, "'");
}

// A suggestion if `word` is close to one of `keywords` without being one.
std::string NearMiss(std::string_view word, std::initializer_list<std::string_view> keywords) {
  const std::vector<std::string> known(keywords.begin(), keywords.end());
  if (word.size() < 3 || !IsWord(word) || IsReserved(word) || FindName(word, known)) return "";
  return Suggestion(word, known);
}

}  // namespace

Cursor::Nested::Nested(Cursor& cursor) : cursor_(cursor) {
  if (++cursor.depth_ > cursor.limits_.query_depth) {
    cursor.Fail(cursor.Peek().span,
                PastLimit(cursor.limits_, &Limits::query_depth, "the query is nested too deeply"));
  }
}

Cursor::Cursor(const Source& source, const Limits& limits) : source_(source), limits_(limits) {
  const size_t bytes = source.text.size();
  absl::StatusOr<std::vector<Token>> tokens =
      bytes <= limits.query_bytes
          ? Tokenise(source)
          : PastLimit(limits, &Limits::query_bytes,
                      Cat(source.origin, ": the query has ", bytes, " bytes"));
  status_ = tokens.status();
  tokens_ = tokens.ok() ? *std::move(tokens) : std::vector<Token>(1);
}

const Token& Cursor::Peek(size_t ahead) const {
  return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
}

bool Cursor::At(std::string_view spelling, size_t ahead) const {
  return absl::EqualsIgnoreCase(ToAbsl(Text(ahead)), ToAbsl(spelling));
}

bool Cursor::AtName() const {
  return At(Token::Kind::kQuotedName) || (At(Token::Kind::kWord) && !IsReserved(Text()));
}

bool Cursor::Touches(size_t ahead) const {
  const Span before = ahead == 0 ? last_ : Peek(ahead - 1).span;
  return !At(Token::Kind::kEnd, ahead) && before.end == Peek(ahead).span.begin;
}

void Cursor::Skip(size_t count) {
  for (; count > 0 && !At(Token::Kind::kEnd); --count) last_ = tokens_[position_++].span;
}

std::string Cursor::Take() {
  const bool quoted = At(Token::Kind::kString) || At(Token::Kind::kQuotedName);
  std::string text = quoted ? Unquote(Text()) : std::string(Text());
  Skip();
  return text;
}

bool Cursor::Accept(std::string_view spelling) {
  if (!At(spelling)) return false;
  Skip();
  return true;
}

void Cursor::Expect(std::string_view spelling) {
  if (Accept(spelling)) return;
  if (absl::ascii_isalpha(spelling[0])) {
    Expected(spelling, {spelling});
  } else {
    Expected(Cat("'", spelling, "'"));
  }
}

void Cursor::Expected(std::string_view what, std::initializer_list<std::string_view> keywords) {
  if (!status_.ok()) return;
  if (const std::string_view reason = Refusal(Text()); !reason.empty()) {
    Fail(Peek().span, reason);
    return;
  }
  const std::string hint = NearMiss(Text(), keywords);
  // A misspelt keyword is often taken for an alias, and the fault shows one token later.
  const std::string_view previous = source_.Text(last_);
  if (const std::string earlier = NearMiss(previous, keywords);
      hint.empty() && !earlier.empty() && !At(Token::Kind::kEnd)) {
    Fail(last_, Cat("unexpected '", previous, "'", earlier));
    return;
  }
  Fail(Peek().span, Cat("expected ", what, ", found ", Describe(Peek(), Text()), hint));
}

void Cursor::Fail(Span span, std::string_view message) { Fail(span, Invalid(message)); }

void Cursor::Fail(Span span, const absl::Status& problem) {
  if (status_.ok()) status_ = source_.At(span, problem);
  position_ = tokens_.size() - 1;
}

}  // namespace dquob
