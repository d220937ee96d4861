#ifndef DQUOB_QUERY_SYNTAX_LEXER_H_
#define DQUOB_QUERY_SYNTAX_LEXER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "query/syntax/source.h"

namespace dquob {

struct Token {
  enum class Kind : uint8_t {
    kEnd,
    kWord,        // A keyword or a name; only the parser can tell.
    kQuotedName,  // "name"
    kString,      // 'text'
    kNumber,      // With any letters that follow it, as in 20ms or 0xFF. Not yet checked.
    kParameter,   // $name
    kSymbol,
  };

  Kind kind = Kind::kEnd;
  Span span;
};

// The tokens of `source` without its space and comments, and then one kEnd.
absl::StatusOr<std::vector<Token>> Tokenise(const Source& source);

// Whether `text` is read as one kWord.
bool IsWord(std::string_view text);

// The value of a kString or kQuotedName, and the reverse.
std::string Unquote(std::string_view token);
std::string Quote(std::string_view value, char quote);

}  // namespace dquob

#endif  // DQUOB_QUERY_SYNTAX_LEXER_H_
