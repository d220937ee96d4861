// What a value of Kind::kArray points to, and how to walk its elements.
#ifndef DQUOB_QUERY_EXPR_ARRAY_ARRAY_H_
#define DQUOB_QUERY_EXPR_ARRAY_ARRAY_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "query/expr/kernel.h"
#include "query/expr/value.h"
#include "schemas/model.h"

namespace dquob::expr {

inline constexpr uint32_t kMaxRank = 8;
// No vector is longer, so only an empty array could have a longer axis.
inline constexpr uint32_t kMaxLength = 0x7fff'ffff;

struct Axis {
  size_t length = 0;
  ptrdiff_t stride = 0;  // In bytes. It may be negative.
};

// A strided view of elements that lie in a record or an Arena, and need not be aligned.
struct Array {
  static Array Flat(const uint8_t* data, size_t count, size_t element_size);

  std::span<const Axis> shape() const { return {axes.data(), rank}; }
  void AddAxis(Axis axis) { axes[rank++] = axis; }
  size_t Count() const;
  bool HasShape(std::span<const Axis> other) const;

  // Gives it the strides of a row-major array whose elements are `stride` bytes apart.
  void LayOut(ptrdiff_t stride);
  // The same elements in the same order, on as few axes as can be, and at least one.
  Array Merged() const;
  // Whether the elements follow each other in row-major order, with no gaps.
  bool IsContiguous() const;

  // The string or table that the element at `at` stands for.
  const uint8_t* Target(const uint8_t* at) const;

  const uint8_t* data = nullptr;  // The first element.
  size_t element_size = 0;
  bool holds_pointers = false;  // To strings or tables, in place of FlatBuffers' offsets.
  uint32_t rank = 0;
  std::array<Axis, kMaxRank> axes;
};

// `value` is of Kind::kArray and not NULL.
inline const Array& ArrayOf(const Value& value) {
  return *reinterpret_cast<const Array*>(value.address());
}

// The element of `type` at `at`, which lies in `array`.
Value LoadElement(const Array& array, const uint8_t* at, BaseType type, bool is_struct = false);

// Writes a scalar, which is not NULL, as an element of `type`.
void StoreElement(BaseType type, const Value& value, uint8_t* at);

// Elements that are evenly spaced.
struct Stretch {
  const uint8_t* first = nullptr;
  size_t count = 0;
  ptrdiff_t stride = 0;
};

// Copies the elements of `stretch`, which have `size` bytes, side by side.
void CopyStretch(const Stretch& stretch, size_t size, uint8_t* out);

// Walks an array in row-major order. The caller must not take more elements than it has.
class Cursor {
 public:
  explicit Cursor(const Array& array) : array_(array.Merged()) {}

  // The next elements: at least one, and at most `limit`.
  Stretch Take(size_t limit);
  const uint8_t* Next() { return Take(1).first; }
  // Copies the next `count` elements, a stretch at a time.
  void Copy(size_t count, uint8_t* out);
  // Where the next `count` elements lie, if they are adjacent; then it passes them. Otherwise null.
  const uint8_t* TakeAdjacent(size_t count);

  // Goes back to the start, of an array that is laid out alike and begins at `data`.
  void Restart(const uint8_t* data);

 private:
  Array array_;
  std::array<size_t, kMaxRank> position_{};
  ptrdiff_t row_ = 0;  // From the first element to the first of the current row.
};

// Makes `array` a new, contiguous one of the same lengths in the frame's arena, and gives its
// memory for the caller to fill. Null if the evaluation has failed.
uint8_t* AllocateArray(Array& array, size_t element_size, Frame& frame);

// A contiguous copy of `array` in the frame's arena, in which strings and tables are held by
// pointer. False if the evaluation has failed.
bool MakeContiguous(Array& array, bool holds_references, Frame& frame);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_ARRAY_ARRAY_H_
