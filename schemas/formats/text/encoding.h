// Turns text of any supported encoding into UTF-8.
#ifndef DQUOB_SCHEMAS_FORMATS_TEXT_ENCODING_H_
#define DQUOB_SCHEMAS_FORMATS_TEXT_ENCODING_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

#include "schemas/formats/text/byte_source.h"
#include "schemas/formats/text/input_buffer.h"
#include "schemas/formats/text/reader.h"

namespace dquob::reading {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// The encoding that a byte-order mark, or the zeros of UTF-16, show in the first bytes of a file.
std::optional<TextEncoding> EvidentEncoding(std::string_view start);

// Valid UTF-8. With kDetect, the first character beyond ASCII decides between UTF-8 and
// Windows-1252, and one that contradicts it later is a fault.
std::unique_ptr<ByteSource> DecodeText(InputBuffer encoded, TextEncoding encoding);

// Writes up to 4 bytes, and returns how many.
size_t WriteUtf8(char32_t code, char* out);

constexpr bool IsHighSurrogate(char32_t unit) { return unit >= 0xD800 && unit < 0xDC00; }
constexpr bool IsLowSurrogate(char32_t unit) { return unit >= 0xDC00 && unit < 0xE000; }
constexpr char32_t JoinSurrogates(char32_t high, char32_t low) {
  return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
}

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_TEXT_ENCODING_H_
