#ifndef DQUOB_SCHEMAS_TRUSTED_RECORD_H_
#define DQUOB_SCHEMAS_TRUSTED_RECORD_H_

#include <memory>
#include <utility>

#include "dquob/record.h"

namespace dquob {

// Makes records of bytes that are already verified, or that we built ourselves.
class TrustedRecord {
 public:
  // Copies `bytes` to aligned memory, in one allocation.
  static Record Copy(const Schema& schema, Bytes bytes);

  // Shares `buffer`, or copies it if its address is misaligned for the type.
  static Record Share(const Schema& schema, const Buffer& buffer);

  // A pointer to `schema` that also keeps `owner` alive. One serves every record in a batch.
  static std::shared_ptr<const Schema> Anchor(const Schema& schema,
                                              std::shared_ptr<const void> owner);

  // `bytes` must be aligned for the type and kept alive by `anchor`.
  static Record Within(std::shared_ptr<const Schema> anchor, Bytes bytes) {
    Record record;
    record.schema_ = std::move(anchor);
    record.bytes_ = bytes;
    return record;
  }

  // For a record that will be kept long: copies it if it may be one of many that share a block.
  static void Unbatch(Record& record);

  static Buffer ToBuffer(const Record& record) { return {record.schema_, record.bytes_}; }
};

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_TRUSTED_RECORD_H_
