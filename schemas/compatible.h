// Whether one version of a schema can read the records of another.
#ifndef DQUOB_SCHEMAS_COMPATIBLE_H_
#define DQUOB_SCHEMAS_COMPATIBLE_H_

#include "absl/status/status.h"
#include "dquob/schema.h"

namespace dquob {

// OK if whatever is built with `writer` is valid for `reader`, and each field that `reader` has
// keeps its meaning. The names of types do not matter. Otherwise FailedPrecondition, naming the
// field.
//
// It is no licence to skip verification: bytes from a stranger that pass `writer` may hold anything
// in the fields that only `reader` knows.
absl::Status CheckReadableAs(const Schema& writer, const Schema& reader);

// The same, but a field that the writer lacks is refused too, although it would read as absent.
absl::Status CheckExtends(const Schema& writer, const Schema& reader);

// As CheckReadableAs, and no field that `producer` lacks would read as a value that nobody gave it:
// each reads as NULL, or as a default of a schema that a user wrote.
absl::Status CheckFeeds(const Schema& producer, const Schema& reader);

// OK if the two agree on the place, type and meaning of each field that both have. They may differ
// in what a third type could allow for: which fields are there, are required, or may be NULL.
absl::Status CheckMergeable(const Schema& writer, const Schema& reader);

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_COMPATIBLE_H_
