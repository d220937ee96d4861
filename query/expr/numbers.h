// The rules for numbers: exact comparison, and NULL for whatever does not fit.
#ifndef DQUOB_QUERY_EXPR_NUMBERS_H_
#define DQUOB_QUERY_EXPR_NUMBERS_H_

#include <algorithm>
#include <cmath>
#include <compare>
#include <cstdint>
#include <limits>

#include "query/expr/tree.h"
#include "query/expr/type.h"
#include "query/expr/value.h"

namespace dquob::expr {

// Holds every signed and unsigned 64-bit value.
__extension__ using Wide = __int128;

// `kind` is anything that is held as an integer.
inline Wide ToWide(const Value& value, Kind kind) {
  return kind == Kind::kUint ? Wide{value.bits()} : Wide{value.integer()};
}

inline Value FitInt(Wide n) {
  const auto narrow = static_cast<int64_t>(n);
  return narrow == n ? Value::Int(narrow) : Value();
}

inline Value FitUint(Wide n) {
  const auto narrow = static_cast<uint64_t>(n);
  return narrow == n ? Value::Uint(narrow) : Value();
}

inline Value Fit(Wide n, Kind kind) { return kind == Kind::kUint ? FitUint(n) : FitInt(n); }

// The nearest int64.
inline int64_t Saturate(Wide n) {
  using Limits = std::numeric_limits<int64_t>;
  return static_cast<int64_t>(std::clamp<Wide>(n, Limits::min(), Limits::max()));
}

// `whole` has no fraction, but may be infinite or NaN.
inline Value FitReal(double whole, Kind kind) {
  return std::fabs(whole) <= 0x1p64 ? Fit(static_cast<Wide>(whole), kind) : Value();
}

// The nearest float, widened; NULL if `x` is finite and that is not.
inline Value RoundToFloat(double x) {
  constexpr double kRoundsToInfinity = 0x1.ffffffp127;
  if (std::isfinite(x) && std::fabs(x) >= kRoundsToInfinity) return {};
  return Value::Real(static_cast<float>(x));
}

// The quotient rounded down, and the remainder that goes with it. `divisor` is positive.
template <typename T>
constexpr T FloorDivide(T n, T divisor) {
  return n / divisor - (n % divisor < 0 ? 1 : 0);
}
template <typename T>
constexpr T FloorModulo(T n, T divisor) {
  return n % divisor + (n % divisor < 0 ? divisor : 0);
}

struct IntegerRange {
  Wide min;
  Wide max;
};

constexpr bool IsSigned(BaseType t) {
  return t == BaseType::kInt8 || t == BaseType::kInt16 || t == BaseType::kInt32 ||
         t == BaseType::kInt64;
}

constexpr IntegerRange RangeOf(BaseType type) {
  const Wide count = Wide{1} << (8 * ScalarSize(type));
  return IsSigned(type) ? IntegerRange{-count / 2, count / 2 - 1} : IntegerRange{0, count - 1};
}

inline std::partial_ordering CompareExactly(Wide n, double x) {
  if (!(std::fabs(x) <= 0x1p64)) return 0.0 <=> x;
  const double whole = std::trunc(x);
  const auto exact = static_cast<Wide>(whole);
  if (n == exact) return whole <=> x;
  return n < exact ? std::partial_ordering::less : std::partial_ordering::greater;
}

// By mathematical value; unordered if either is NaN. Both are text or neither is, and neither is
// NULL.
inline std::partial_ordering Compare(const Value& a, Kind a_kind, const Value& b, Kind b_kind) {
  if (a_kind == Kind::kText) return a.text() <=> b.text();
  if (IsFloating(a_kind)) {
    if (IsFloating(b_kind)) return a.real() <=> b.real();
    return 0 <=> CompareExactly(ToWide(b, b_kind), a.real());
  }
  if (IsFloating(b_kind)) return CompareExactly(ToWide(a, a_kind), b.real());
  const Wide x = ToWide(a, a_kind);
  const Wide y = ToWide(b, b_kind);
  if (x == y) return std::partial_ordering::equivalent;
  return x < y ? std::partial_ordering::less : std::partial_ordering::greater;
}

// Whether `comparison` holds between two values that are less (-1), equal (0) or greater (1).
constexpr bool Holds(Comparison comparison, int order) {
  // For each comparison, bit 0 is set if it holds for less, 1 for equal and 2 for greater.
  constexpr uint32_t kOutcomes = 0b110'100'011'001'101'010;
  return ((kOutcomes >> (3 * static_cast<int>(comparison) + order + 1)) & 1) != 0;
}

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_NUMBERS_H_
