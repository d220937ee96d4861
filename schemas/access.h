// Unchecked reads of verified FlatBuffers. None needs aligned memory.
#ifndef DQUOB_SCHEMAS_ACCESS_H_
#define DQUOB_SCHEMAS_ACCESS_H_

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "schemas/model.h"

namespace dquob {

inline constexpr size_t kOffsetBytes = sizeof(uint32_t);
inline constexpr size_t kVtableHeaderBytes = 2 * sizeof(uint16_t);

static_assert(std::endian::native == std::endian::little, "dquob needs a little-endian machine");

template <typename T>
inline T Load(const uint8_t* at) {
  T value;
  std::memcpy(&value, at, sizeof(T));
  return value;
}

// An integer, bool (as 0 or 1) or union tag of `type`. A uint64 is given as its bits.
inline int64_t LoadInteger(BaseType type, const uint8_t* at) {
  switch (type) {
    case BaseType::kBool:
      return *at != 0 ? 1 : 0;
    case BaseType::kInt8:
      return Load<int8_t>(at);
    case BaseType::kInt16:
      return Load<int16_t>(at);
    case BaseType::kUint16:
      return Load<uint16_t>(at);
    case BaseType::kInt32:
      return Load<int32_t>(at);
    case BaseType::kUint32:
      return Load<uint32_t>(at);
    case BaseType::kInt64:
    case BaseType::kUint64:
      return Load<int64_t>(at);
    default:
      return *at;
  }
}

inline double LoadReal(BaseType type, const uint8_t* at) {
  return type == BaseType::kFloat ? Load<float>(at) : Load<double>(at);
}

// Follows the offset stored at `at`. At the start of a record, that leads to the root table.
inline const uint8_t* Follow(const uint8_t* at) { return at + Load<uint32_t>(at); }

// Where a table keeps the field whose vtable entry is at `slot`; null if it is absent.
inline const uint8_t* FieldAt(const uint8_t* table, uint16_t slot) {
  const uint8_t* vtable = table - Load<int32_t>(table);
  if (slot >= Load<uint16_t>(vtable)) return nullptr;
  const auto offset = Load<uint16_t>(vtable + slot);
  return offset == 0 ? nullptr : table + offset;
}

inline uint32_t VectorLength(const uint8_t* vector) { return Load<uint32_t>(vector); }
inline const uint8_t* VectorData(const uint8_t* vector) { return vector + sizeof(uint32_t); }

inline std::string_view StringAt(const uint8_t* string) {
  return {reinterpret_cast<const char*>(VectorData(string)), VectorLength(string)};
}

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_ACCESS_H_
