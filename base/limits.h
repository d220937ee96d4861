// What a schema or record may not exceed.
#ifndef DQUOB_BASE_LIMITS_H_
#define DQUOB_BASE_LIMITS_H_

#include <cstddef>

namespace dquob {

// Set by the FlatBuffers format.
inline constexpr size_t kMaxRecordBytes = (size_t{1} << 31) - 1;
inline constexpr size_t kMaxTableFields = 32765;
inline constexpr size_t kMaxAlignment = 32;

// Of a schema as a `.bfbs`, whatever Limits::schema_bytes is.
inline constexpr size_t kMaxSchemaBytes = size_t{64} << 20;
inline constexpr size_t kMaxStructBytes = size_t{16} << 20;

// These two bound the stack of whatever walks a verified record.
inline constexpr int kMaxTableDepth = 128;
inline constexpr int kMaxStructDepth = 64;

}  // namespace dquob

#endif  // DQUOB_BASE_LIMITS_H_
