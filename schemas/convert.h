// Checked conversions between scalar types, for the by-name API.
#ifndef DQUOB_SCHEMAS_CONVERT_H_
#define DQUOB_SCHEMAS_CONVERT_H_

#include <cstdint>

#include "absl/status/status.h"
#include "dquob/value_view.h"
#include "schemas/model.h"

namespace dquob {

BaseType BaseTypeOf(internal::NumberType type);

// Stores the scalar at `in` as another type at `out`. OutOfRange unless an integer or bool holds
// it exactly, or a float or double to the nearest.
absl::Status ConvertScalar(BaseType from, const uint8_t* in, BaseType to, uint8_t* out);

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_CONVERT_H_
