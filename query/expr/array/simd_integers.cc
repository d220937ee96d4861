// The kernels of simd.h for narrow integers and for choices. Highway compiles this file once for
// each target.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "query/expr/array/simd.h"
#include "query/expr/array/simd_targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "query/expr/array/simd_integers.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace dquob::expr {
namespace HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T, IntegerOp kOp, bool kScalar>
bool Combine(const void* a, const void* b, void* out, size_t count) {
  const hn::CappedTag<T, kGranule> d;
  if (count == 0) return true;
  const auto scalar = hn::Set(d, *static_cast<const T*>(b));
  const auto step = [&](size_t i) HWY_ATTR {
    auto x = hn::LoadU(d, static_cast<const T*>(a) + i);
    const auto y = kScalar ? scalar : hn::LoadU(d, static_cast<const T*>(b) + i);
    if constexpr (kOp == IntegerOp::kAdd) x = hn::Add(x, y);
    if constexpr (kOp == IntegerOp::kSubtract) x = hn::Sub(x, y);
    if constexpr (kOp == IntegerOp::kMultiply) x = hn::Mul(x, y);
    if constexpr (kOp == IntegerOp::kLeast) x = hn::Min(x, y);
    if constexpr (kOp == IntegerOp::kGreatest) x = hn::Max(x, y);
    if constexpr (kOp == IntegerOp::kSubtractToZero) x = hn::Sub(hn::Max(x, y), y);
    hn::StoreU(x, d, static_cast<T*>(out) + i);
  };
  constexpr size_t kLine = 64 / sizeof(T);
  const size_t part = StreamLength(count);
  for (size_t i = 0; i < part; i += kLine) {
    for (size_t at = i; at < kStreams * part; at += part) {
      for (size_t j = 0; j < kLine; j += hn::Lanes(d)) step(at + j);
    }
  }
  for (size_t i = kStreams * part; i < count; i += hn::Lanes(d)) step(i);
  return true;
}

template <typename T>
bool DivideByConstant(const void* a, const void* b, void* out, size_t count) {
  const hn::CappedTag<T, kGranule> d;
  const auto* from = static_cast<const T*>(a);
  auto* to = static_cast<T*>(out);
  const auto divisor = static_cast<uint32_t>(*static_cast<const T*>(b));
  if ((divisor & (divisor - 1)) != 0) {
    for (size_t i = 0; i < count; ++i)
      to[i] = static_cast<T>(static_cast<uint32_t>(from[i]) / divisor);
    return true;
  }
  const int bits = __builtin_ctz(divisor);
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    hn::StoreU(hn::ShiftRightSame(hn::LoadU(d, from + i), bits), d, to + i);
  }
  return true;
}

template <typename T, bool kScalar>
BlockKernel IntegerKernelAs(IntegerOp op) {
  using enum IntegerOp;
  constexpr BlockKernel kKernels[] = {
      Combine<T, kAdd, kScalar>,           Combine<T, kSubtract, kScalar>,
      Combine<T, kMultiply, kScalar>,      Combine<T, kLeast, kScalar>,
      Combine<T, kGreatest, kScalar>,      DivideByConstant<T>,
      Combine<T, kSubtractToZero, kScalar>};
  return kKernels[static_cast<size_t>(op)];
}

template <bool kScalar>
BlockKernel IntegerKernelOf(IntegerOp op, BaseType lane) {
  if (lane == BaseType::kUint16) return IntegerKernelAs<uint16_t, kScalar>(op);
  if (lane == BaseType::kInt32) return IntegerKernelAs<int32_t, kScalar>(op);
  if (lane == BaseType::kUint32) return IntegerKernelAs<uint32_t, kScalar>(op);
  return op == IntegerOp::kLeast ? Combine<int64_t, IntegerOp::kLeast, kScalar>
                                 : Combine<int64_t, IntegerOp::kGreatest, kScalar>;
}

BlockKernel FindInteger(IntegerOp op, BaseType lane, bool b_is_scalar) {
  return b_is_scalar ? IntegerKernelOf<true>(op, lane) : IntegerKernelOf<false>(op, lane);
}

// The compiler vectorises the loop of fixed length, which has no branch.
template <typename T>
void Choose(const uint8_t* HWY_RESTRICT mask, const void* HWY_RESTRICT a,
            const void* HWY_RESTRICT b, void* HWY_RESTRICT out, size_t count) {
  const auto* yes = static_cast<const T*>(a);
  const auto* no = static_cast<const T*>(b);
  auto* to = static_cast<T*>(out);
  for (size_t start = 0; start < count; start += kGranule) {
    for (size_t j = 0; j < kGranule; ++j) {
      const size_t i = start + j;
      const auto all = static_cast<T>(T{0} - T{mask[i] != 0});
      to[i] = static_cast<T>((yes[i] & all) | (no[i] & ~all));
    }
  }
}

ChoiceKernel FindChoice(size_t size) {
  if (size <= 2) return size == 1 ? Choose<uint8_t> : Choose<uint16_t>;
  return size == 4 ? Choose<uint32_t> : Choose<uint64_t>;
}

}  // namespace
}  // namespace HWY_NAMESPACE
}  // namespace dquob::expr
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dquob::expr {

HWY_EXPORT(FindInteger);
HWY_EXPORT(FindChoice);

BlockKernel IntegerKernel(IntegerOp op, BaseType lane, bool b_is_scalar) {
  return HWY_DYNAMIC_DISPATCH(FindInteger)(op, lane, b_is_scalar);
}

ChoiceKernel ChoiceKernelOf(size_t size) { return HWY_DYNAMIC_DISPATCH(FindChoice)(size); }

}  // namespace dquob::expr
#endif  // HWY_ONCE
