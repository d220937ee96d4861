// The block kernels of simd.h. Highway compiles this file once for each target.
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "query/expr/array/simd.h"
#include "query/expr/array/simd_targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "query/expr/array/simd_elementwise.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace dquob::expr {
namespace HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Tag = hn::CappedTag<T, kGranule>;

template <typename T>
HWY_INLINE hn::Vec<Tag<T>> LoadAt(const void* data, size_t i) {
  return hn::LoadU(Tag<T>(), static_cast<const T*>(data) + i);
}

template <typename T>
HWY_INLINE void StoreAt(hn::Vec<Tag<T>> v, void* data, size_t i) {
  hn::StoreU(v, Tag<T>(), static_cast<T*>(data) + i);
}

template <typename T>
HWY_INLINE void StoreBools(hn::Mask<Tag<T>> mask, void* data, size_t i) {
  const hn::RebindToUnsigned<Tag<T>> bits;
  const hn::Rebind<uint8_t, Tag<T>> bytes;
  const auto ones = hn::And(hn::BitCast(bits, hn::VecFromMask(Tag<T>(), mask)), hn::Set(bits, 1));
  hn::StoreU(hn::TruncateTo(bytes, ones), bytes, static_cast<uint8_t*>(data) + i);
}

template <typename T, Arithmetic kOp>
bool RealArithmetic(const void* a, const void* b, void* out, size_t count) {
  for (size_t i = 0; i < count; i += hn::Lanes(Tag<T>())) {
    const auto x = LoadAt<T>(a, i);
    const auto y = LoadAt<T>(b, i);
    if constexpr (kOp == Arithmetic::kAdd) StoreAt<T>(hn::Add(x, y), out, i);
    if constexpr (kOp == Arithmetic::kSubtract) StoreAt<T>(hn::Sub(x, y), out, i);
    if constexpr (kOp == Arithmetic::kMultiply) StoreAt<T>(hn::Mul(x, y), out, i);
    if constexpr (kOp == Arithmetic::kDivide) StoreAt<T>(hn::Div(x, y), out, i);
  }
  return true;
}

template <typename T>
bool RealModulo(const void* a, const void* b, void* out, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    static_cast<T*>(out)[i] = std::fmod(static_cast<const T*>(a)[i], static_cast<const T*>(b)[i]);
  }
  return true;
}

// Works on the bits, so that overflow wraps around and shows in the sign.
template <Arithmetic kOp>
bool IntegerArithmetic(const void* a, const void* b, void* out, size_t count) {
  const Tag<uint64_t> d;
  auto overflow = hn::Zero(d);
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto x = LoadAt<uint64_t>(a, i);
    const auto y = LoadAt<uint64_t>(b, i);
    auto z = hn::Xor(x, y);
    if constexpr (kOp == Arithmetic::kAdd) {
      z = hn::Add(x, y);
      overflow = hn::Or(overflow, hn::And(hn::Xor(x, z), hn::Xor(y, z)));
    }
    if constexpr (kOp == Arithmetic::kSubtract) {
      z = hn::Sub(x, y);
      overflow = hn::Or(overflow, hn::And(hn::Xor(x, y), hn::Xor(x, z)));
    }
    if constexpr (kOp == Arithmetic::kBitAnd) z = hn::And(x, y);
    if constexpr (kOp == Arithmetic::kBitOr) z = hn::Or(x, y);
    StoreAt<uint64_t>(z, out, i);
  }
  return hn::AllTrue(d, hn::Eq(hn::ShiftRight<63>(overflow), hn::Zero(d)));
}

// For the operators that have no checked 64-bit form in SIMD.
template <Arithmetic kOp>
HWY_INLINE bool ApplyToPair(int64_t x, int64_t y, int64_t& z) {
  if constexpr (kOp == Arithmetic::kMultiply) {
    return !__builtin_mul_overflow(x, y, &z);
  } else if constexpr (kOp == Arithmetic::kShiftLeft) {
    if (x < 0 || y < 0 || (x != 0 && (y >= 63 || x >> (63 - y) != 0))) return false;
    z = x == 0 ? 0 : x << y;
  } else if constexpr (kOp == Arithmetic::kShiftRight) {
    z = y < 0 || y >= 64 ? 0 : x >> y;
  } else {
    constexpr bool kQuotient = kOp == Arithmetic::kIntegerDivide;
    if (y == 0) return false;
    if (y == -1) return !__builtin_mul_overflow(x, kQuotient ? -1 : 0, &z);
    if ((x | y) >> 32 == 0) {  // Many processors divide 32 bits several times as fast.
      const auto n = static_cast<uint32_t>(x);
      z = kQuotient ? n / static_cast<uint32_t>(y) : n % static_cast<uint32_t>(y);
    } else {
      z = kQuotient ? x / y : x % y;
    }
  }
  return true;
}

template <Arithmetic kOp>
bool IntegerPairs(const void* a, const void* b, void* out, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    int64_t z = 0;
    if (!ApplyToPair<kOp>(static_cast<const int64_t*>(a)[i], static_cast<const int64_t*>(b)[i],
                          z)) {
      return false;
    }
    static_cast<int64_t*>(out)[i] = z;
  }
  return true;
}

template <typename T, Comparison kComparison>
bool CompareLanes(const void* a, const void* b, void* out, size_t count) {
  using enum Comparison;
  if constexpr (kComparison == kGreater) {
    return CompareLanes<T, kLess>(b, a, out, count);
  } else if constexpr (kComparison == kGreaterEqual) {
    return CompareLanes<T, kLessEqual>(b, a, out, count);
  } else {
    for (size_t i = 0; i < count; i += hn::Lanes(Tag<T>())) {
      const auto x = LoadAt<T>(a, i);
      const auto y = LoadAt<T>(b, i);
      auto holds = hn::Eq(x, y);
      if constexpr (kComparison == kNotEqual) holds = hn::Not(holds);
      if constexpr (kComparison == kLess) holds = hn::Lt(x, y);
      if constexpr (kComparison == kLessEqual) holds = hn::Or(holds, hn::Lt(x, y));
      StoreBools<T>(holds, out, i);
    }
    return true;
  }
}

template <Op kOp>
bool Logic(const void* a, const void* b, void* out, size_t count) {
  const auto one = hn::Set(Tag<uint8_t>(), 1);
  for (size_t i = 0; i < count; i += hn::Lanes(Tag<uint8_t>())) {
    auto x = hn::Min(LoadAt<uint8_t>(a, i), one);
    if constexpr (kOp == Op::kAnd) x = hn::Min(x, LoadAt<uint8_t>(b, i));
    if constexpr (kOp == Op::kOr) x = hn::Min(hn::Or(x, LoadAt<uint8_t>(b, i)), one);
    if constexpr (kOp == Op::kNot) x = hn::Xor(x, one);
    StoreAt<uint8_t>(x, out, i);
  }
  return true;
}

template <typename T, RealOp kOp>
bool RealUnary(const void* a, const void* /*b*/, void* out, size_t count) {
  const Tag<T> d;
  const auto sign = hn::Set(d, T{-0.0});
  const auto infinity = hn::Set(d, std::numeric_limits<T>::infinity());
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto x = LoadAt<T>(a, i);
    const auto size = hn::AndNot(sign, x);
    if constexpr (kOp == RealOp::kNegate) StoreAt<T>(hn::Xor(sign, x), out, i);
    if constexpr (kOp == RealOp::kAbs) StoreAt<T>(size, out, i);
    if constexpr (kOp == RealOp::kSqrt) StoreAt<T>(hn::Sqrt(x), out, i);
    if constexpr (kOp == RealOp::kIsNan) StoreBools<T>(hn::Not(hn::Le(size, infinity)), out, i);
    if constexpr (kOp == RealOp::kIsInfinite) StoreBools<T>(hn::Eq(size, infinity), out, i);
    if constexpr (kOp == RealOp::kIsFinite) StoreBools<T>(hn::Lt(size, infinity), out, i);
  }
  return true;
}

template <typename T, RealOp kOp>
bool RealBinary(const void* a, const void* b, void* out, size_t count) {
  const Tag<T> d;
  const auto nan = hn::Set(d, std::numeric_limits<T>::quiet_NaN());
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto x = LoadAt<T>(a, i);
    const auto y = LoadAt<T>(b, i);
    if constexpr (kOp == RealOp::kNullIf) {
      StoreAt<T>(hn::IfThenElse(hn::Eq(x, y), nan, x), out, i);
    } else if constexpr (kOp == RealOp::kCoalesce) {
      StoreAt<T>(hn::IfThenElse(hn::Eq(x, x), x, y), out, i);
    } else if constexpr (kOp == RealOp::kDivideIntegers) {
      if (!hn::AllFalse(d, hn::Eq(y, hn::Zero(d)))) return false;
      StoreAt<T>(hn::Div(x, y), out, i);
    } else {
      // Highway's Min and Max leave NaN and the sign of zero to the target.
      const auto better = kOp == RealOp::kLeast ? hn::Lt(y, x) : hn::Lt(x, y);
      StoreAt<T>(hn::IfThenElse(hn::Or(better, hn::Not(hn::Eq(y, y))), y, x), out, i);
    }
  }
  return true;
}

// Highway lacks most of these pairs. The compiler vectorises the loop of fixed length.
template <typename From, typename To, bool kIsBool>
bool ConvertLanes(const void* HWY_RESTRICT a, const void* /*b*/, void* HWY_RESTRICT out,
                  size_t count) {
  const auto* from = static_cast<const From*>(a);
  auto* to = static_cast<To*>(out);
  for (const From* end = from + count; from != end; from += kGranule, to += kGranule) {
    for (size_t i = 0; i < kGranule; ++i) {
      to[i] = kIsBool ? static_cast<To>(from[i] != 0) : static_cast<To>(from[i]);
    }
  }
  return true;
}

template <typename To>
BlockKernel ConversionTo(BaseType from) {
  if constexpr (std::is_floating_point_v<To>) {
    if (from == BaseType::kFloat) return ConvertLanes<float, To, false>;
    if (from == BaseType::kDouble) return ConvertLanes<double, To, false>;
  }
  switch (from) {
    case BaseType::kBool:
      return ConvertLanes<uint8_t, To, true>;
    case BaseType::kInt8:
      return ConvertLanes<int8_t, To, false>;
    case BaseType::kInt16:
      return ConvertLanes<int16_t, To, false>;
    case BaseType::kUint16:
      return ConvertLanes<uint16_t, To, false>;
    case BaseType::kInt32:
      return ConvertLanes<int32_t, To, false>;
    case BaseType::kUint32:
      return ConvertLanes<uint32_t, To, false>;
    case BaseType::kInt64:
      return ConvertLanes<int64_t, To, false>;
    case BaseType::kUint64:
      return ConvertLanes<uint64_t, To, false>;
    default:
      return ConvertLanes<uint8_t, To, false>;
  }
}

template <typename T>
BlockKernel RealArithmeticOf(Arithmetic op) {
  using enum Arithmetic;
  constexpr BlockKernel kKernels[] = {RealArithmetic<T, kAdd>,      RealArithmetic<T, kSubtract>,
                                      RealArithmetic<T, kMultiply>, RealArithmetic<T, kDivide>,
                                      RealArithmetic<T, kDivide>,   RealModulo<T>};
  return op <= kModulo ? kKernels[static_cast<size_t>(op)] : nullptr;
}

template <typename T>
BlockKernel ComparisonOf(Comparison comparison) {
  using enum Comparison;
  constexpr BlockKernel kKernels[] = {CompareLanes<T, kEqual>,   CompareLanes<T, kNotEqual>,
                                      CompareLanes<T, kLess>,    CompareLanes<T, kLessEqual>,
                                      CompareLanes<T, kGreater>, CompareLanes<T, kGreaterEqual>};
  return kKernels[static_cast<size_t>(comparison)];
}

template <typename T>
BlockKernel RealOf(RealOp op) {
  using enum RealOp;
  constexpr BlockKernel kKernels[] = {
      RealUnary<T, kNegate>,          RealUnary<T, kAbs>,        RealUnary<T, kSqrt>,
      RealUnary<T, kIsNan>,           RealUnary<T, kIsInfinite>, RealUnary<T, kIsFinite>,
      RealBinary<T, kNullIf>,         RealBinary<T, kLeast>,     RealBinary<T, kGreatest>,
      RealBinary<T, kDivideIntegers>, RealBinary<T, kCoalesce>};
  return kKernels[static_cast<size_t>(op)];
}

BlockKernel FindArithmetic(Arithmetic op, BaseType lane) {
  using enum Arithmetic;
  if (lane == BaseType::kFloat) return RealArithmeticOf<float>(op);
  if (lane == BaseType::kDouble) return RealArithmeticOf<double>(op);
  constexpr BlockKernel kKernels[] = {IntegerArithmetic<kAdd>,      IntegerArithmetic<kSubtract>,
                                      IntegerPairs<kMultiply>,      nullptr,
                                      IntegerPairs<kIntegerDivide>, IntegerPairs<kModulo>,
                                      IntegerArithmetic<kBitAnd>,   IntegerArithmetic<kBitOr>,
                                      IntegerArithmetic<kBitXor>,   IntegerPairs<kShiftLeft>,
                                      IntegerPairs<kShiftRight>};
  return kKernels[static_cast<size_t>(op)];
}

BlockKernel FindComparison(Comparison comparison, BaseType lane) {
  if (lane == BaseType::kInt32) return ComparisonOf<int32_t>(comparison);
  if (lane == BaseType::kUint32) return ComparisonOf<uint32_t>(comparison);
  if (lane == BaseType::kInt64) return ComparisonOf<int64_t>(comparison);
  return lane == BaseType::kFloat ? ComparisonOf<float>(comparison)
                                  : ComparisonOf<double>(comparison);
}

BlockKernel FindLogic(Op op) {
  if (op == Op::kNot) return Logic<Op::kNot>;
  return op == Op::kAnd ? Logic<Op::kAnd> : Logic<Op::kOr>;
}

BlockKernel FindReal(RealOp op, BaseType lane) {
  return lane == BaseType::kFloat ? RealOf<float>(op) : RealOf<double>(op);
}

BlockKernel FindConversion(BaseType from, BaseType lane) {
  if (lane == BaseType::kFloat) return ConversionTo<float>(from);
  if (lane == BaseType::kDouble) return ConversionTo<double>(from);
  // The bits of an integer are the same whether it is signed or not.
  if (ScalarSize(lane) == 1) return ConversionTo<uint8_t>(from);
  if (ScalarSize(lane) == 2) return ConversionTo<uint16_t>(from);
  return ScalarSize(lane) == 4 ? ConversionTo<uint32_t>(from) : ConversionTo<uint64_t>(from);
}

}  // namespace
}  // namespace HWY_NAMESPACE
}  // namespace dquob::expr
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dquob::expr {

HWY_EXPORT(FindArithmetic);
HWY_EXPORT(FindComparison);
HWY_EXPORT(FindLogic);
HWY_EXPORT(FindReal);
HWY_EXPORT(FindConversion);

BlockKernel ArithmeticKernel(Arithmetic op, BaseType lane) {
  return HWY_DYNAMIC_DISPATCH(FindArithmetic)(op, lane);
}

BlockKernel ComparisonKernel(Comparison comparison, BaseType lane) {
  return HWY_DYNAMIC_DISPATCH(FindComparison)(comparison, lane);
}

BlockKernel LogicKernel(Op op) { return HWY_DYNAMIC_DISPATCH(FindLogic)(op); }

BlockKernel RealKernel(RealOp op, BaseType lane) {
  return HWY_DYNAMIC_DISPATCH(FindReal)(op, lane);
}

BlockKernel ConversionKernel(BaseType from, BaseType lane) {
  return HWY_DYNAMIC_DISPATCH(FindConversion)(from, lane);
}

}  // namespace dquob::expr
#endif  // HWY_ONCE
