#ifndef DQUOB_SCHEMAS_FORMATS_TEXT_GZIP_H_
#define DQUOB_SCHEMAS_FORMATS_TEXT_GZIP_H_

#include <memory>
#include <string_view>

#include "schemas/formats/text/byte_source.h"
#include "schemas/formats/text/input_buffer.h"

namespace dquob::reading {

inline constexpr std::string_view kGzipMagic = "\x1f\x8b\x08";

// The content of one gzip member, or of several in a row. One that is cut short is a fault.
std::unique_ptr<ByteSource> Gunzip(InputBuffer compressed);

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_TEXT_GZIP_H_
