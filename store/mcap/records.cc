#include "store/mcap/records.h"

#include <zlib.h>

namespace dquob::mcap {

uint32_t Crc(std::string_view bytes, uint32_t before) {
  // zlib takes a null pointer as a request for the initial value.
  return bytes.empty() ? before : crc32_z(before, AsBytes(bytes).data(), bytes.size());
}

}  // namespace dquob::mcap
