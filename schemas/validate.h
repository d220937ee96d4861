#ifndef DQUOB_SCHEMAS_VALIDATE_H_
#define DQUOB_SCHEMAS_VALIDATE_H_

#include "absl/status/statusor.h"
#include "schemas/model.h"

namespace dquob {

// Checks all that readers of a model rely on, and gives its canonical form: only the types that
// the root reaches, numbered in the order reached, with unique names and no meaningless settings.
absl::StatusOr<SchemaModel> Validated(const SchemaModel& model);

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_VALIDATE_H_
