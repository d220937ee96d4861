#ifndef DQUOB_SCHEMAS_TRUSTED_RECORD_H_
#define DQUOB_SCHEMAS_TRUSTED_RECORD_H_

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>

#include "dquob/record.h"

namespace dquob {

// Makes records of bytes that are already verified, or that we built ourselves.
class TrustedRecord {
 public:
  // Copies `bytes` to aligned memory: a block of the current BlockSource if they are large and it
  // is shared, one from the thread's Recycler if they are small, and otherwise one allocation.
  static Record Copy(const Schema& schema, Bytes bytes);

  // Shares `buffer`, or copies it if its address is misaligned for the type.
  static Record Share(const Schema& schema, const Buffer& buffer);

  // A pointer to `schema` that also keeps `owner` alive. One serves every record in a batch. Only
  // this class makes anchors.
  static std::shared_ptr<const Schema> Anchor(const Schema& schema,
                                              std::shared_ptr<const void> owner);

  // The anchor of a new batch of `size` bytes, which start at `room`, aligned for the type.
  static std::shared_ptr<const Schema> NewBatch(const Schema& schema, size_t size, uint8_t*& room);

  // `bytes` must be aligned for the type and kept alive by `anchor`.
  static Record Within(std::shared_ptr<const Schema> anchor, Bytes bytes) {
    Record record;
    record.schema_ = std::move(anchor);
    record.bytes_ = bytes;
    return record;
  }

  // For a record that will be kept long: copies it if it is one of a batch.
  static void Unbatch(Record& record);

  // Says that the record will soon be read, and copied or let go of.
  static void Prefetch(const Record& record) {
    // The count is behind a shared_ptr's second word. If it were not, only the hint would be lost.
    const void* count = nullptr;
    std::memcpy(&count, reinterpret_cast<const char*>(&record.schema_) + sizeof(count),
                sizeof(count));
    __builtin_prefetch(count, 1);
    __builtin_prefetch(record.bytes_.data());
  }

  static Buffer ToBuffer(const Record& record) { return {record.schema_, record.bytes_}; }
};

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_TRUSTED_RECORD_H_
