// UTF-8, read the same under every locale. A byte that is not part of a valid sequence counts as a
// character of its own, and is kept as it is.
#ifndef DQUOB_BASE_UTF8_H_
#define DQUOB_BASE_UTF8_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace dquob {

// Such a byte is read as this plus its value.
inline constexpr char32_t kStrayByte = 0x110000;
inline constexpr size_t kMaxCharacterBytes = 4;

// Remove the first or last character of `text`, which is not empty, and give it.
char32_t PopFront(std::string_view& text);
char32_t PopBack(std::string_view& text);

void AppendCharacter(char32_t character, std::string& out);
size_t CountCharacters(std::string_view text);
// The first `count` characters, or all if there are fewer.
std::string_view FirstCharacters(std::string_view text, uint64_t count);

// Unicode's simple case mappings, which turn one character into one.
char32_t ToLower(char32_t character);
char32_t ToUpper(char32_t character);

// The columns that printable text takes on a terminal.
size_t WidthOf(char32_t character);
size_t WidthOf(std::string_view text);

}  // namespace dquob

#endif  // DQUOB_BASE_UTF8_H_
