#include "schemas/common_type.h"

#include "schemas/compatible.h"

namespace dquob {

absl::Status CheckFeeds(const Schema& producer, const Schema& reader) {
  return CheckReadableAs(producer, reader);
}

absl::StatusOr<Schema> CommonType(const Schema& a, const Schema& b) {
  if (CheckExtends(a, b).ok() && CheckFeeds(b, a).ok()) return a;
  if (absl::Status fits = CheckFeeds(a, b); !fits.ok()) return fits;
  return b;
}

}  // namespace dquob
