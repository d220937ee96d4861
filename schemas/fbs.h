// The text form of a schema.
#ifndef DQUOB_SCHEMAS_FBS_H_
#define DQUOB_SCHEMAS_FBS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "schemas/model.h"

namespace dquob {

// Every type in trusted `text`, which comes from the file `path` unless that is empty. The model is
// not validated, and `root` is -1 if none is declared.
absl::StatusOr<SchemaModel> ParseFbs(const std::string& text, const std::string& path,
                                     const std::vector<std::string>& include_dirs);

// `model` must be validated. A name that is no identifier is respelt, and given in a comment.
std::string PrintFbs(const SchemaModel& model);

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_FBS_H_
