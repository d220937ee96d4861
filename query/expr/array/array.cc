#include "query/expr/array/array.h"

#include <algorithm>
#include <cstring>

#include "query/expr/array/broadcast.h"
#include "query/expr/paths.h"
#include "schemas/access.h"
#include "schemas/builder.h"

namespace dquob::expr {
namespace {

// By value, or the compiler must read `stretch` again after each store of bytes.
inline void Gather(Stretch stretch, size_t size, uint8_t* out) {
  ptrdiff_t offset = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < stretch.count; ++i, offset += stretch.stride) {
    std::memcpy(out + i * size, stretch.first + offset, size);
  }
}

}  // namespace

void CopyStretch(const Stretch& stretch, size_t size, uint8_t* out) {
  if (stretch.stride == static_cast<ptrdiff_t>(size)) {
    std::memcpy(out, stretch.first, stretch.count * size);
    return;
  }
  // A constant size turns each copy into one move.
  switch (size) {
    case 1:
      return Gather(stretch, 1, out);
    case 2:
      return Gather(stretch, 2, out);
    case 4:
      return Gather(stretch, 4, out);
    case 8:
      return Gather(stretch, 8, out);
    default:
      return Gather(stretch, size, out);
  }
}

Array Array::Flat(const uint8_t* data, size_t count, size_t element_size) {
  Array array{.data = data, .element_size = element_size};
  array.AddAxis({count, static_cast<ptrdiff_t>(element_size)});
  return array;
}

size_t Array::Count() const {
  // The product can wrap around only on its way to a factor of zero.
  size_t count = 1;
  for (const Axis& axis : shape()) count *= axis.length;
  return count;
}

bool Array::HasShape(std::span<const Axis> other) const {
  return std::ranges::equal(shape(), other, {}, &Axis::length, &Axis::length);
}

void Array::LayOut(ptrdiff_t stride) {
  // The other axes of an empty array may be long enough to overflow a stride.
  if (Count() == 0) stride = 0;
  for (size_t i = rank; i-- > 0;) {
    axes[i].stride = stride;
    stride *= static_cast<ptrdiff_t>(axes[i].length);
  }
}

Array Array::Merged() const {
  Array merged = Flat(data, std::min<size_t>(Count(), 1), element_size);
  merged.holds_pointers = holds_pointers;
  if (merged.axes[0].length == 0) return merged;
  for (const Axis& axis : shape()) {
    if (axis.length == 1) continue;
    Axis& last = merged.axes[merged.rank - 1];
    if (last.length == 1 || last.stride == axis.stride * static_cast<ptrdiff_t>(axis.length)) {
      last = {last.length * axis.length, axis.stride};
    } else {
      merged.AddAxis(axis);
    }
  }
  return merged;
}

bool Array::IsContiguous() const {
  const Array merged = Merged();
  return merged.rank == 1 && merged.axes[0].stride == static_cast<ptrdiff_t>(element_size);
}

const uint8_t* Array::Target(const uint8_t* at) const {
  if (!holds_pointers) return Follow(at);
  const uint8_t* target = nullptr;
  std::memcpy(static_cast<void*>(&target), at, sizeof(target));
  return target;
}

Value LoadElement(const Array& array, const uint8_t* at, BaseType type, bool is_struct) {
  if (IsScalar(type)) return LoadScalar(type, at);
  if (type == BaseType::kString) return Value::Text(StringAt(array.Target(at)));
  return Value::At(is_struct ? at : array.Target(at));
}

void StoreElement(BaseType type, const Value& value, uint8_t* at) {
  if (IsReal(type)) {
    StoreReal(type, value.real(), at);
  } else {
    StoreInteger(type, value.integer(), at);
  }
}

Stretch Cursor::Take(size_t limit) {
  size_t axis = array_.rank - 1;
  const Axis& row = array_.axes[axis];
  const size_t column = position_[axis];
  const Stretch stretch{array_.data + row_ + static_cast<ptrdiff_t>(column) * row.stride,
                        std::min(limit, row.length - column), row.stride};
  position_[axis] += stretch.count;
  if (position_[axis] < row.length) return stretch;
  position_[axis] = 0;
  while (axis-- > 0) {
    const Axis& outer = array_.axes[axis];
    row_ += outer.stride;
    if (++position_[axis] < outer.length) break;
    row_ -= outer.stride * static_cast<ptrdiff_t>(outer.length);
    position_[axis] = 0;
  }
  return stretch;
}

void Cursor::Copy(size_t count, uint8_t* out) {
  while (count > 0) {
    const Stretch stretch = Take(count);
    CopyStretch(stretch, array_.element_size, out);
    out += stretch.count * array_.element_size;
    count -= stretch.count;
  }
}

const uint8_t* Cursor::TakeAdjacent(size_t count) {
  const Axis& row = array_.axes[array_.rank - 1];
  const bool adjacent = row.stride == static_cast<ptrdiff_t>(array_.element_size) &&
                        count <= row.length - position_[array_.rank - 1];
  return adjacent ? Take(count).first : nullptr;
}

void Cursor::Restart(const uint8_t* data) {
  array_.data = data;
  position_ = {};
  row_ = 0;
}

uint8_t* AllocateArray(Array& array, size_t element_size, Frame& frame) {
  uint8_t* room = frame.Allocate(SafeCount(array), element_size);
  if (room == nullptr) return nullptr;
  array.data = room;
  array.element_size = element_size;
  array.holds_pointers = false;
  array.LayOut(static_cast<ptrdiff_t>(element_size));
  return room;
}

bool MakeContiguous(Array& array, bool holds_references, Frame& frame) {
  const size_t count = array.Count();
  const size_t size = holds_references ? sizeof(const uint8_t*) : array.element_size;
  uint8_t* copy = frame.Spend(count) ? frame.Allocate(count, size) : nullptr;
  if (copy == nullptr) return false;
  Cursor cursor(array);
  if (holds_references) {
    for (size_t i = 0; i < count; ++i) {
      const uint8_t* target = array.Target(cursor.Next());
      std::memcpy(copy + i * size, static_cast<const void*>(&target), size);
    }
  } else {
    cursor.Copy(count, copy);
  }
  array.data = copy;
  array.element_size = size;
  array.holds_pointers = holds_references;
  array.LayOut(static_cast<ptrdiff_t>(size));
  return true;
}

}  // namespace dquob::expr
