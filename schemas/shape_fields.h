// The fields that give vectors their shapes. For a vector `x`, that is `x_shape`, a vector of
// integers, or else the hidden `x__dquob_shape: [uint]` that a query adds to a result of several
// axes. Nothing that lists or prints the fields of a record shows a hidden one.
#ifndef DQUOB_SCHEMAS_SHAPE_FIELDS_H_
#define DQUOB_SCHEMAS_SHAPE_FIELDS_H_

#include <string_view>

#include "schemas/model.h"

namespace dquob {

inline constexpr std::string_view kHiddenShapeSuffix = "__dquob_shape";

inline bool IsHiddenShape(const Field& field) {
  return field.type.element == BaseType::kUint32 && field.type.base == BaseType::kVector &&
         field.name.ends_with(kHiddenShapeSuffix);
}

// Whether readers of a record see `field`.
inline bool IsShown(const Field& field) { return !field.deprecated && !IsHiddenShape(field); }

// The field of `table` that has the shape of its `vector`, or null.
const Field* FindShapeField(const Object& table, const Field& vector);
// The same, but only a hidden one.
const Field* FindHiddenShape(const Object& table, const Field& vector);

}  // namespace dquob

#endif  // DQUOB_SCHEMAS_SHAPE_FIELDS_H_
