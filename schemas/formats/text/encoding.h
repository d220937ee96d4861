// Turns text of any encoding that iconv knows into UTF-8.
#ifndef DQUOB_SCHEMAS_FORMATS_TEXT_ENCODING_H_
#define DQUOB_SCHEMAS_FORMATS_TEXT_ENCODING_H_

#include <memory>
#include <string>
#include <string_view>

#include "schemas/formats/text/byte_source.h"
#include "schemas/formats/text/input_buffer.h"

namespace dquob::reading {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Whether iconv can convert from the encoding called `name`.
bool IsEncoding(const std::string& name);

// The encoding that a byte-order mark, or the zeros of UTF-16, show in the first bytes of a file.
// Empty if they show none.
std::string_view EvidentEncoding(std::string_view start);

// Valid UTF-8. If `encoding` is empty, the first character beyond ASCII decides between UTF-8 and
// Windows-1252, and one that contradicts it later is a fault.
std::unique_ptr<ByteSource> DecodeText(InputBuffer encoded, std::string_view encoding);

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_TEXT_ENCODING_H_
