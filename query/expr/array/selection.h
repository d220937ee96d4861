// Choosing elements by a mask or by a list of positions. Both copy what they choose.
#ifndef DQUOB_QUERY_EXPR_ARRAY_SELECTION_H_
#define DQUOB_QUERY_EXPR_ARRAY_SELECTION_H_

#include <cstdint>

#include "query/expr/array/array.h"
#include "query/expr/kernel.h"
#include "schemas/model.h"

namespace dquob::expr {

// In both, `array` holds no FlatBuffers offsets. They give false if the result is NULL or the
// evaluation has failed.

// Replaces the axes of `array` from `axis` on that `mask` covers with one, of the places where it
// is true. NULL if those axes do not have the mask's shape.
bool SelectByMask(Array& array, uint32_t axis, Array mask, Frame& frame);

// Replaces `axis` with one that has the given `positions`, which are a vector of int64. NULL if one
// is out of range.
bool SelectByPosition(Array& array, uint32_t axis, const Array& positions, Frame& frame);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_ARRAY_SELECTION_H_
