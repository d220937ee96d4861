// Hands any array of scalars to the kernels of simd.h, a piece at a time.
#ifndef DQUOB_QUERY_EXPR_ARRAY_BLOCKS_H_
#define DQUOB_QUERY_EXPR_ARRAY_BLOCKS_H_

#include <cstddef>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "query/expr/array/array.h"
#include "query/expr/array/simd.h"
#include "schemas/model.h"

namespace dquob::expr {

// In elements: few enough for the operands and the result to stay in the first-level cache.
inline constexpr size_t kBlock = 1024;

// How elements of one type are given to a kernel that takes a `lane`.
class LaneConversion {
 public:
  LaneConversion() = default;
  // If `exact`, a 64-bit integer that `lane` might not hold is refused.
  LaneConversion(BaseType type, BaseType lane, bool exact = false);

  // Null if the elements serve as they are.
  BlockKernel kernel() const { return kernel_; }
  bool may_refuse() const { return excess_ != 0; }
  bool Fits(const void* elements, size_t count) const;

 private:
  BlockKernel kernel_ = nullptr;
  // An element fits if it has none of the `excess_` bits once `bias_` is added.
  uint64_t bias_ = 0;
  uint64_t excess_ = 0;
};

// Follows `count` elements of `size` bytes with copies of the first, up to whole granules.
void PadBlock(uint8_t* block, size_t size, size_t count);

// The next `count` elements, which is at most kBlock: adjacent, aligned and padded. They are copied
// into `room` only if they must be.
const uint8_t* GatherBlock(Cursor& cursor, size_t size, size_t count, uint8_t* room);

class BlockReader {
 public:
  // `array` holds elements of `type`, to be read as `lane`.
  BlockReader(const Array& array, BaseType type, BaseType lane)
      : cursor_(array), size_(array.element_size), conversion_(type, lane) {}

  // As GatherBlock.
  const void* Next(size_t count);

 private:
  Cursor cursor_;
  size_t size_;
  LaneConversion conversion_;
  alignas(64) uint8_t gathered_[kBlock * sizeof(uint64_t)];
  alignas(64) uint8_t converted_[kBlock * sizeof(uint64_t)];
};

// Calls `visit` with all the elements in order, as `lane`. Every `count` but the last is a multiple
// of kGranule.
void ForEachBlock(const Array& array, BaseType type, BaseType lane,
                  absl::FunctionRef<void(const void* data, size_t count)> visit);

// The OR of `count` 64-bit words, each with `bias` added.
uint64_t CombinedBits(const void* words, size_t count, uint64_t bias = 0);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_ARRAY_BLOCKS_H_
