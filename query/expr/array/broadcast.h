// NumPy's rule for operands of unequal shape: axes are matched from the last, and one that is
// missing or has length 1 is repeated.
#ifndef DQUOB_QUERY_EXPR_ARRAY_BROADCAST_H_
#define DQUOB_QUERY_EXPR_ARRAY_BROADCAST_H_

#include <cstddef>
#include <string>

#include "query/expr/array/array.h"

namespace dquob::expr {

// Gives `shape` the least lengths that both broadcast to. If there are none, it is left alone.
bool WidenToFit(Array& shape, const Array& other);

// A view of `array` with the lengths of `shape`, to which it broadcasts.
Array Broadcast(const Array& array, const Array& shape);

// More than any limit on memory allows.
inline constexpr size_t kTooManyElements = size_t{1} << 56;
// As Array::Count, for lengths that no memory vouches for. It is at most kTooManyElements.
size_t SafeCount(const Array& shape);

// "[2, 5]"
std::string ShapeText(const Array& array);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_ARRAY_BROADCAST_H_
