#ifndef DQUOB_QUERY_SYNTAX_CURSOR_H_
#define DQUOB_QUERY_SYNTAX_CURSOR_H_

#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "dquob/limits.h"
#include "query/syntax/lexer.h"
#include "query/syntax/source.h"

namespace dquob {

// A parser's place among the tokens, and its first error. After an error it is at the end, so every
// loop stops, and the parser returns whatever it has without checking each step.
class Cursor {
 public:
  // Counts one level against Limits::query_depth for as long as it lives.
  class Nested {
   public:
    explicit Nested(Cursor& cursor);
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --cursor_.depth_; }

   private:
    Cursor& cursor_;
  };

  // `source` must outlive it.
  Cursor(const Source& source, const Limits& limits);

  const Token& Peek(size_t ahead = 0) const;
  std::string_view Text(size_t ahead = 0) const { return source_.Text(Peek(ahead).span); }
  bool At(Token::Kind kind, size_t ahead = 0) const { return Peek(ahead).kind == kind; }
  // `spelling` is a symbol, or a keyword in any case.
  bool At(std::string_view spelling, size_t ahead = 0) const;
  // At a quoted name, or a word that is not reserved.
  bool AtName() const;
  // Whether nothing stands between that token and the one before it.
  bool Touches(size_t ahead = 0) const;

  // The span of the token last passed, and from `first` to that token.
  Span Last() const { return last_; }
  Span From(Span first) const { return {first.begin, last_.end}; }

  void Skip(size_t count = 1);
  // Passes one token and returns its text, with any quotes removed.
  std::string Take();
  bool Accept(std::string_view spelling);
  void Expect(std::string_view spelling);

  // Fails at the next token: with the reason if it begins SQL that is not supported, and otherwise
  // by saying that `what` was expected. `keywords` are offered for a word that is nearly one.
  void Expected(std::string_view what, std::initializer_list<std::string_view> keywords = {});
  void Fail(Span span, std::string_view message);
  void Fail(Span span, const absl::Status& problem);

  const absl::Status& status() const { return status_; }

 private:
  const Source& source_;
  const Limits limits_;
  std::vector<Token> tokens_;
  size_t position_ = 0;
  Span last_;
  size_t depth_ = 0;
  absl::Status status_;
};

}  // namespace dquob

#endif  // DQUOB_QUERY_SYNTAX_CURSOR_H_
