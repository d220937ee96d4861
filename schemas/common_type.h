// The type of a channel that several producers feed. CheckFeeds says whether one more can.
#ifndef DQUOB_SCHEMAS_COMMON_TYPE_H_
#define DQUOB_SCHEMAS_COMMON_TYPE_H_

#include "absl/status/statusor.h"
#include "dquob/schema.h"
#include "schemas/compatible.h"

namespace dquob {

// A type that `a` and `b` both feed, and that has the fields and enum values of both. It is `a`
// itself if that will do, or else `b` if that will. An inferred scalar that one of them lacks is
// optional in it. FailedPrecondition, naming the field, if there is none; the message calls `a` the
// reader and `b` the writer.
//
// Equal fingerprints are no reason to skip the call: the result also keeps track of whether every
// producer stores its zeros (Field::no_default), which a later call relies on.
absl::StatusOr<Schema> CommonType(const Schema& a, const Schema& b);

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_COMMON_TYPE_H_
