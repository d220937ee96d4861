#ifndef DQUOB_SCHEMAS_ANNEX_MARK_H_
#define DQUOB_SCHEMAS_ANNEX_MARK_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "schemas/access.h"

namespace dquob {

// The mark follows the offset of the root table and the file identifier.
inline constexpr size_t kAnnexMarkAt = 8;
inline constexpr uint64_t kAnnexMark = 0xA7'78'65'6E'6E'61'F3'D9;

// Whether a verified record says that it has an annex; see query/expr/annex.h.
inline bool HasAnnexMark(const uint8_t* record) {
  return Load<uint32_t>(record) >= kAnnexMarkAt + sizeof(kAnnexMark) &&
         Load<uint64_t>(record + kAnnexMarkAt) == kAnnexMark;
}

// Queries believe an annex over the record's own fields, so no event may enter a channel with one.
inline absl::Status AnnexRefused() {
  return absl::InvalidArgumentError("the record has an annex, which only a node may write");
}

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_ANNEX_MARK_H_
