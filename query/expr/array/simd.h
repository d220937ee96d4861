// The loops over adjacent elements, each in the best form that this processor runs. Every form
// gives the same answer. Pointers are aligned for their elements.
#ifndef DQUOB_QUERY_EXPR_ARRAY_SIMD_H_
#define DQUOB_QUERY_EXPR_ARRAY_SIMD_H_

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "query/expr/arithmetic.h"
#include "query/expr/numbers.h"
#include "query/expr/tree.h"
#include "schemas/model.h"

namespace dquob::expr {

// No vector holds more elements than this.
inline constexpr size_t kGranule = 16;

// A loop over more than the caches hold takes this many parts of it by turns, which keeps more
// loads from memory in flight.
inline constexpr size_t kStreams = 4;
// The length of each such part, in whole cache lines; 0 if `count` elements are too few.
constexpr size_t StreamLength(size_t count) {
  return count < (size_t{1} << 16) ? 0 : count / (kStreams * 64) * 64;
}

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
  kCoalesce,        // The second operand where the first is NaN.
};
// `lane` is kFloat or kDouble.
BlockKernel RealKernel(RealOp op, BaseType lane);

enum class IntegerOp : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kLeast,
  kGreatest,
  kDivideByConstant,  // No operand is negative, and every divisor is the same and not zero.
  kSubtractToZero,    // The difference, or 0 where that would be negative.
};
// `lane` is kUint16, kInt32 or kUint32, and holds every result. For kLeast and kGreatest it may
// also be kInt64.
// If `b_is_scalar`, it reads only the first of `b`.
BlockKernel IntegerKernel(IntegerOp op, BaseType lane, bool b_is_scalar = false);

// Takes each element of `size` bytes from `a` where `mask` is true, and otherwise from `b`. `count`
// is a multiple of kGranule, and `out` is apart from the rest.
using ChoiceKernel = void (*)(const uint8_t* mask, const void* a, const void* b, void* out,
                              size_t count);
ChoiceKernel ChoiceKernelOf(size_t size);

// Converts as static_cast does, but never a real to an integer. Its `out` must be apart from `a`.
BlockKernel ConversionKernel(BaseType from, BaseType lane);

// Equal bins, of which only the last holds its upper edge. `low` is less than `high`.
struct Bins {
  double low = 0;
  double high = 0;
  uint32_t count = 0;
  bool of_floats = false;  // The edges are rounded to floats.
};
// Gives each element its bin, or `bins.count` if it has none. `lane` is kInt32, kUint32 or kDouble,
// and `count` is a multiple of kGranule.
void FindBins(const Bins& bins, BaseType lane, const void* data, size_t count, uint32_t* out);

// The rest take any `count`.

// Processors differ in the sign of the NaN that infinity minus infinity makes.
inline double PlainNan(double x) {
  return std::isnan(x) ? std::numeric_limits<double>::quiet_NaN() : x;
}

// Adds each element that is not NaN to its place in `sums`, and says whether all were such.
bool AddToReals(BaseType type, const void* data, size_t count, double* sums);
// `sums` has int32 for a `type` of up to 16 bits, and int64 for one of 32.
void AddToIntegers(BaseType type, const void* data, size_t count, void* sums);
void AddBytes(const uint8_t* bytes, size_t count, uint64_t* sums);
// Adds up each `group` of adjacent `sums`, whose total fits an int32. It writes the totals as int64
// if `divisor` is 0, and otherwise their quotients as doubles.
void SumGroups(const int32_t* sums, size_t groups, size_t group, double divisor, void* out);
// Replaces each of `best` that its element beats. NaN, or NaT among `times`, loses to anything.
void KeepExtremes(BaseType type, bool times, bool greatest, const void* data, size_t count,
                  void* best);

// Lowers or raises `*best`, which is of `type` too, to the least or greatest element that is not
// NaN.
void FoldExtreme(BaseType type, bool greatest, const void* data, size_t count, void* best);

// Element i goes to part i % kGranule, which fixes the order of the additions.
struct RealSum {
  // Adds the upper half of the parts to the lower, until one is left.
  double Total() const {
    std::array<double, kGranule> left = parts;
    for (size_t half = kGranule / 2; half > 0; half /= 2) {
      for (size_t i = 0; i < half; ++i) left[i] += left[i + half];
    }
    return PlainNan(left[0]);
  }

  std::array<double, kGranule> parts{};
  size_t count = 0;  // Of the elements that are not NaN.
};
// Only the last call for a `sum` may have a `count` that is no multiple of kGranule.
void AddReals(BaseType type, const void* data, size_t count, RealSum& sum);

// Evenly spaced rows of adjacent reals, within one block of memory.
struct Rows {
  const uint8_t* first = nullptr;
  size_t count = 0;
  ptrdiff_t stride = 0;  // In bytes.
  size_t length = 0;     // Of each.
};
// Gives each row the Total of its RealSum, or if `averages` the mean.
void SumRows(BaseType type, const Rows& rows, bool averages, double* out);

// `type` is kInt64 or kUint64, and `count` is below 2^31.
Wide SumIntegers(BaseType type, const void* data, size_t count);
size_t CountTrue(const uint8_t* mask, size_t count);

// Copies the elements whose byte of `mask` is set, and gives their number. It may write kGranule
// elements more. `size` is 1, 2, 4 or 8.
size_t Compress(size_t size, const void* data, const uint8_t* mask, size_t count, void* out);

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_ARRAY_SIMD_H_
