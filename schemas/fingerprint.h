#ifndef DQUOB_SCHEMAS_FINGERPRINT_H_
#define DQUOB_SCHEMAS_FINGERPRINT_H_

#include <cstdint>

#include "schemas/model.h"

namespace dquob {

// A hash of everything in a validated model but Field::no_default and the marks of dates and
// durations. It is the same in every build and release, as stored streams pin it. A stranger can
// make two collide: where safety depends on equal types, compare Schema::binary().
uint64_t Fingerprint(const SchemaModel& model);

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_FINGERPRINT_H_
