// Finding the parts of a type by their exact names. A miss is InvalidArgument, with a suggestion.
#ifndef DQUOB_SCHEMAS_LOOKUP_H_
#define DQUOB_SCHEMAS_LOOKUP_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "schemas/model.h"

namespace dquob {

// The position of a field that is not deprecated. The search starts at `guess`.
absl::StatusOr<size_t> LookUpField(const Object& object, std::string_view name, size_t guess = 0);

absl::StatusOr<const EnumValue*> LookUpEnumValue(const Enum& type, std::string_view name);

// The value of one name, or for bit flags of any number of them with spaces between.
absl::StatusOr<int64_t> LookUpEnumNumber(const Enum& type, std::string_view names);

// The positions, in order, of the fields or values whose names differ from `name` at most in case.
std::vector<size_t> SpeltAlike(const Object& object, std::string_view name);
std::vector<size_t> SpeltAlike(const Enum& type, std::string_view name);

// Makes finding a name in a large type take logarithmic time.
void IndexNames(SchemaModel& model);

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_LOOKUP_H_
