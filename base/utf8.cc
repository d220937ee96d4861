#include "base/utf8.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

namespace dquob {

char32_t PopFront(std::string_view& text) {
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  utf8proc_int32_t code = bytes[0];
  const utf8proc_ssize_t size =
      code < 0x80 ? 1 : utf8proc_iterate(bytes, static_cast<utf8proc_ssize_t>(text.size()), &code);
  text.remove_prefix(size > 0 ? static_cast<size_t>(size) : 1);
  return size > 0 ? static_cast<char32_t>(code) : kStrayByte + bytes[0];
}

char32_t PopBack(std::string_view& text) {
  for (size_t size = 1; size <= std::min(text.size(), kMaxCharacterBytes); ++size) {
    std::string_view tail = text.substr(text.size() - size);
    const char32_t character = PopFront(tail);
    if (character < kStrayByte && tail.empty()) {
      text.remove_suffix(size);
      return character;
    }
  }
  const char32_t stray = kStrayByte + static_cast<uint8_t>(text.back());
  text.remove_suffix(1);
  return stray;
}

void AppendCharacter(char32_t character, std::string& out) {
  if (character < 0x80 || character >= kStrayByte) {
    out += static_cast<char>(character & 0xff);
    return;
  }
  std::array<utf8proc_uint8_t, kMaxCharacterBytes> bytes = {};
  const utf8proc_ssize_t size =
      utf8proc_encode_char(static_cast<utf8proc_int32_t>(character), bytes.data());
  out.append(reinterpret_cast<const char*>(bytes.data()), static_cast<size_t>(size));
}

size_t CountCharacters(std::string_view text) {
  size_t count = 0;
  for (; !text.empty(); ++count) PopFront(text);
  return count;
}

std::string_view FirstCharacters(std::string_view text, uint64_t count) {
  std::string_view rest = text;
  for (; count > 0 && !rest.empty(); --count) PopFront(rest);
  return text.substr(0, text.size() - rest.size());
}

char32_t ToLower(char32_t character) {
  return static_cast<char32_t>(utf8proc_tolower(static_cast<utf8proc_int32_t>(character)));
}

char32_t ToUpper(char32_t character) {
  // Unicode gives this letter no simple mapping, but utf8proc adds one.
  if (character == U'ß') return character;
  return static_cast<char32_t>(utf8proc_toupper(static_cast<utf8proc_int32_t>(character)));
}

size_t WidthOf(char32_t character) {
  if (character >= kStrayByte) return 1;
  return static_cast<size_t>(utf8proc_charwidth(static_cast<utf8proc_int32_t>(character)));
}

size_t WidthOf(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += WidthOf(PopFront(text));
  return width;
}

}  // namespace dquob
