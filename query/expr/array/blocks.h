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

class BlockReader {
 public:
  // `array` holds elements of `type`, to be read as `lane`. If `exact`, a 64-bit integer that
  // `lane` might not hold is refused.
  BlockReader(const Array& array, BaseType type, BaseType lane, bool exact = false);

  // The next `count` elements, which is at most kBlock: adjacent, aligned, and padded with copies
  // of the first to whole granules. They are copied only if they must be. Null if one is refused.
  const void* Next(size_t count);

 private:
  const uint8_t* Gather(size_t count);
  bool Fits(const uint8_t* elements, size_t count) const;

  Cursor cursor_;
  size_t size_;
  BlockKernel convert_ = nullptr;
  // An element fits if it has none of the `excess_` bits once `bias_` is added.
  uint64_t bias_ = 0;
  uint64_t excess_ = 0;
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
