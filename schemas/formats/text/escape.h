// Making users' text safe where it is going. Whatever goes in, valid UTF-8 comes out: a byte that
// is not part of a character becomes U+FFFD.
#ifndef DQUOB_SCHEMAS_FORMATS_TEXT_ESCAPE_H_
#define DQUOB_SCHEMAS_FORMATS_TEXT_ESCAPE_H_

#include <string>
#include <string_view>

namespace dquob {

// In quotes. It escapes all that AppendPrintable does, as JSON is often read on a terminal.
void AppendJsonString(std::string_view text, std::string& out);

// For a terminal. Control characters, and those that reorder or break lines, become `\n`, `\t`,
// `\r` or the likes of `\u001b`.
void AppendPrintable(std::string_view text, std::string& out);
std::string Printable(std::string_view text);

// Changes nothing else.
void AppendValidUtf8(std::string_view text, std::string& out);

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_FORMATS_TEXT_ESCAPE_H_
