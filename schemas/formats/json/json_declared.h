// Applies --type to JSON, where a column is a path of keys with dots between them.
#ifndef DQUOB_SCHEMAS_FORMATS_JSON_JSON_DECLARED_H_
#define DQUOB_SCHEMAS_FORMATS_JSON_JSON_DECLARED_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "schemas/formats/json/json_shape.h"
#include "schemas/formats/text/input.h"
#include "schemas/model.h"

namespace dquob::reading {

using KeyPath = std::vector<std::string>;

// Sets JsonShape::declared for each of the options' types, and gives their paths. A key that `root`
// lacks is added if the input is not a regular file, since it may be yet to come.
absl::StatusOr<std::vector<KeyPath>> DeclareTypes(JsonShape& root, const InputContext& context);

// The field that `path` leads to in a model that was inferred with it.
const Field* FieldAtPath(const SchemaModel& model, const KeyPath& path);

}  // namespace dquob::reading

#endif  // DQUOB_SCHEMAS_FORMATS_JSON_JSON_DECLARED_H_
