#include "query/expr/array/broadcast.h"

#include <algorithm>

#include "base/status.h"

namespace dquob::expr {
namespace {

size_t LengthFromEnd(const Array& array, uint32_t back) {
  return back < array.rank ? array.axes[array.rank - 1 - back].length : 1;
}

}  // namespace

bool WidenToFit(Array& shape, const Array& other) {
  const uint32_t rank = std::max(shape.rank, other.rank);
  std::array<Axis, kMaxRank> axes;
  for (uint32_t back = 0; back < rank; ++back) {
    const size_t a = LengthFromEnd(shape, back);
    const size_t b = LengthFromEnd(other, back);
    if (a != b && a != 1 && b != 1) return false;
    axes[rank - 1 - back].length = a == 1 ? b : a;
  }
  shape.rank = rank;
  shape.axes = axes;
  return true;
}

Array Broadcast(const Array& array, const Array& shape) {
  Array view = array;
  view.rank = shape.rank;
  for (uint32_t back = 0; back < shape.rank; ++back) {
    const bool repeats = LengthFromEnd(array, back) == 1;
    view.axes[shape.rank - 1 - back] = {LengthFromEnd(shape, back),
                                        repeats ? 0 : array.axes[array.rank - 1 - back].stride};
  }
  return view;
}

size_t SafeCount(const Array& shape) {
  size_t count = 1;
  for (const Axis& axis : shape.shape()) {
    if (__builtin_mul_overflow(count, axis.length, &count)) count = kTooManyElements;
    count = std::min(count, kTooManyElements);
  }
  return count;
}

std::string ShapeText(const Array& array) {
  std::string text;
  for (const Axis& axis : array.shape()) text += Cat(text.empty() ? "" : ", ", axis.length);
  return Cat("[", text, "]");
}

}  // namespace dquob::expr
