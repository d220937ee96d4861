#include "query/expr/array/selection.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "query/expr/array/blocks.h"
#include "schemas/access.h"

namespace dquob::expr {
namespace {

// An array seen as three nested ones: the axes before those chosen from, those, and the rest.
struct Parts {
  Parts(const Array& array, uint32_t axis, uint32_t rank)
      : outer(Part(array, 0, axis)),
        chosen(Part(array, axis, axis + rank)),
        inner(Part(array, axis + rank, array.rank)) {}

  static Array Part(const Array& array, uint32_t first, uint32_t end) {
    Array part{.data = array.data, .element_size = array.element_size};
    for (uint32_t i = first; i < end; ++i) part.AddAxis(array.axes[i]);
    return part;
  }

  // Makes `array` the result of choosing `kept` places, and gives its memory, or null on failure.
  uint8_t* Allocate(Array& array, size_t kept, Frame& frame) const {
    array.rank = outer.rank;
    array.AddAxis({kept});
    for (const Axis& axis : inner.shape()) array.AddAxis(axis);
    uint8_t* out = frame.Allocate(array.Count(), array.element_size);
    if (out == nullptr || !frame.Spend(array.Count())) return nullptr;
    array.data = out;
    array.LayOut(static_cast<ptrdiff_t>(array.element_size));
    return out;
  }

  Array outer;
  Array chosen;
  Array inner;
};

// The unsigned integer of `size` bytes, as which any element of that size can be moved.
BaseType WordOf(size_t size) {
  if (size <= 2) return size == 1 ? BaseType::kUint8 : BaseType::kUint16;
  return size == 4 ? BaseType::kUint32 : BaseType::kUint64;
}

uint8_t* CompressWords(const Array& words, const uint8_t* mask, uint8_t* out) {
  const size_t size = words.element_size;
  ForEachBlock(words, WordOf(size), WordOf(size), [&](const void* data, size_t count) {
    out += size * Compress(size, data, mask, count, out);
    mask += count;
  });
  return out;
}

uint8_t* CompressRows(const Parts& parts, const uint8_t* mask, uint8_t* out) {
  Cursor rows(parts.chosen);
  Cursor row(parts.inner);
  const size_t width = parts.inner.Count();
  for (size_t i = 0, count = parts.chosen.Count(); i < count; ++i) {
    const uint8_t* first = rows.Next();
    if (mask[i] == 0) continue;
    row.Restart(first);
    row.Copy(width, out);
    out += width * parts.inner.element_size;
  }
  return out;
}

}  // namespace

bool SelectByMask(Array& array, uint32_t axis, Array mask, Frame& frame) {
  Parts parts(array, axis, mask.rank);
  if (!parts.chosen.HasShape(mask.shape())) return false;
  if (!frame.Spend(mask.Count() + array.Count())) return false;
  if (!mask.IsContiguous() && !MakeContiguous(mask, false, frame)) return false;
  uint8_t* out = parts.Allocate(array, CountTrue(mask.data, mask.Count()), frame);
  if (out == nullptr) return false;
  if (array.Count() == 0) return true;
  const size_t size = array.element_size;
  const bool of_words = parts.inner.Count() == 1 && size <= 8 && std::has_single_bit(size);
  Cursor outer(parts.outer);
  for (size_t left = parts.outer.Count(); left > 0; --left) {
    parts.chosen.data = outer.Next();
    out = of_words ? CompressWords(parts.chosen, mask.data, out)
                   : CompressRows(parts, mask.data, out);
  }
  return true;
}

bool SelectByPosition(Array& array, uint32_t axis, const Array& positions, Frame& frame) {
  const Parts parts(array, axis, 1);
  const auto length = static_cast<int64_t>(parts.chosen.axes[0].length);
  const size_t count = positions.Count();
  if (!frame.Spend(count)) return false;
  Cursor wanted(positions);
  for (size_t i = 0; i < count; ++i) {
    const auto position = Load<int64_t>(wanted.Next());
    if (position < -length || position >= length) return false;
  }
  uint8_t* out = parts.Allocate(array, count, frame);
  if (out == nullptr) return false;
  if (array.Count() == 0) return true;
  Cursor outer(parts.outer);
  Cursor row(parts.inner);
  const size_t width = parts.inner.Count();
  for (size_t left = parts.outer.Count(); left > 0; --left) {
    const uint8_t* first = outer.Next();
    wanted.Restart(positions.data);
    for (size_t i = 0; i < count; ++i, out += width * array.element_size) {
      const auto position = Load<int64_t>(wanted.Next());
      row.Restart(first + (position + (position < 0 ? length : 0)) * parts.chosen.axes[0].stride);
      row.Copy(width, out);
    }
  }
  return true;
}

}  // namespace dquob::expr
