// The type of a channel that several producers feed.
#ifndef DQUOB_SCHEMAS_COMMON_TYPE_H_
#define DQUOB_SCHEMAS_COMMON_TYPE_H_

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "dquob/schema.h"

namespace dquob {

// As CheckReadableAs, and no field that `producer` lacks would read as a value that nobody gave it:
// each reads as NULL, or as a default of a schema that a user wrote.
absl::Status CheckFeeds(const Schema& producer, const Schema& reader);

// A type that both `a` and `b` feed, and that has the fields of both. It is `a` itself if that will
// do. FailedPrecondition, naming the field, if there is none.
absl::StatusOr<Schema> CommonType(const Schema& a, const Schema& b);

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_COMMON_TYPE_H_
