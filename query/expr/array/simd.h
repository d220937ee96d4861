// The loops over adjacent elements, each in the best form that this processor runs. Every form
// gives the same answer. Pointers are aligned for their elements.
#ifndef DQUOB_QUERY_EXPR_ARRAY_SIMD_H_
#define DQUOB_QUERY_EXPR_ARRAY_SIMD_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "query/expr/arithmetic.h"
#include "query/expr/numbers.h"
#include "query/expr/tree.h"
#include "schemas/model.h"

namespace dquob::expr {

// No vector holds more elements than this.
inline constexpr size_t kGranule = 16;

constexpr size_t WholeGranules(size_t count) {
  return (count + kGranule - 1) / kGranule * kGranule;
}

// Computes `count` elements, a multiple of kGranule, from those of `a` and, if it takes two, `b`.
// `out` may be either of them. It gives false, and `out` is then unspecified, if an element has no
// result. A bool is a byte, and true unless it is zero.
using BlockKernel = bool (*)(const void* a, const void* b, void* out, size_t count);

// `lane` is the type of both operands: kInt64, kFloat or kDouble. Null if there is no such kernel.
BlockKernel ArithmeticKernel(Arithmetic op, BaseType lane);
// `lane` may also be kInt32 or kUint32. NaN is unequal to everything, and nothing else.
BlockKernel ComparisonKernel(Comparison comparison, BaseType lane);
// `op` is kAnd, kOr or kNot.
BlockKernel LogicKernel(Op op);

enum class RealOp : uint8_t {
  kNegate,
  kAbs,
  kSqrt,
  kIsNan,
  kIsInfinite,
  kIsFinite,
  kNullIf,
  kLeast,  // These two are NaN if either operand is.
  kGreatest,
  kDivideIntegers,  // Has no result for a divisor of zero.
};
// `lane` is kFloat or kDouble.
BlockKernel RealKernel(RealOp op, BaseType lane);

// Converts as static_cast does, to a `lane` of ComparisonKernel, but never a real to an integer.
// Its `out` must be apart from `a`.
BlockKernel ConversionKernel(BaseType from, BaseType lane);

// The rest take any `count`.

// Lowers or raises `*best`, which is of `type` too, to the least or greatest element that is not
// NaN.
void FoldExtreme(BaseType type, bool greatest, const void* data, size_t count, void* best);

// Element i goes to part i % kGranule, which fixes the order of the additions.
struct RealSum {
  std::array<double, kGranule> parts{};
  size_t count = 0;  // Of the elements that are not NaN.
};
// Only the last call for a `sum` may have a `count` that is no multiple of kGranule.
void AddReals(BaseType type, const void* data, size_t count, RealSum& sum);
// `type` is kInt64 or kUint64, and `count` is below 2^31.
Wide SumIntegers(BaseType type, const void* data, size_t count);
size_t CountTrue(const uint8_t* mask, size_t count);

// Copies the elements whose byte of `mask` is set, and gives their number. It may write kGranule
// elements more. `size` is 1, 2, 4 or 8.
size_t Compress(size_t size, const void* data, const uint8_t* mask, size_t count, void* out);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_ARRAY_SIMD_H_
