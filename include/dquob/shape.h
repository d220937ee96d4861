#ifndef DQUOB_SHAPE_H_
#define DQUOB_SHAPE_H_

#include <cstddef>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "dquob/record.h"

namespace dquob {

// The lengths of the axes of the record's vector `name`, whose elements are in row-major order.
// They are those that a query gave its result, or those in a field `NAME_shape`. Any other vector
// has one axis.
//
// InvalidArgument if there is no such vector, or if its elements do not fit `NAME_shape`.
// FailedPrecondition for NULL.
absl::StatusOr<std::vector<size_t>> ShapeOf(const Record& record, std::string_view name);

}  // namespace dquob

#endif  // DQUOB_SHAPE_H_
