// The reductions and the compression of simd.h. Highway compiles this file once for each target.
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "query/expr/array/simd.h"
#include "query/expr/array/simd_targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "query/expr/array/simd_reduce.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace dquob::expr {
namespace HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// `best` holds no NaN, and one in `x` loses.
template <bool kGreatest, typename D>
HWY_INLINE hn::Vec<D> Better(D d, const hn::TFromD<D>* at, hn::Vec<D> best) {
  const auto x = hn::LoadU(d, at);
  // Highway leaves NaN to the target. x86's instructions give their second operand, as we need.
  if constexpr (std::is_floating_point_v<hn::TFromD<D>> && HWY_TARGET != HWY_AVX2) {
    return hn::IfThenElse(kGreatest ? hn::Lt(best, x) : hn::Lt(x, best), x, best);
  } else {
    return kGreatest ? hn::Max(x, best) : hn::Min(x, best);
  }
}

template <typename T, bool kGreatest>
T PlainExtreme(const T* data, size_t count, T best) {
  for (size_t i = 0; i < count; ++i) {
    if (kGreatest ? best < data[i] : data[i] < best) best = data[i];
  }
  return best;
}

template <typename T, bool kGreatest>
T Extreme(const T* data, size_t count, T best) {
  const hn::CappedTag<T, 32> d;
  const size_t n = hn::Lanes(d);
  size_t i = 0;
  if (count >= 4 * n) {
    // Four chains, so that no step waits for the one before. Each has a quarter of the array, which
    // keeps four times as many loads from memory in flight.
    auto v0 = hn::Set(d, best);
    auto v1 = v0;
    auto v2 = v0;
    auto v3 = v0;
    const size_t quarter = count / (4 * n) * n;
    for (; i < quarter; i += n) {
      v0 = Better<kGreatest>(d, data + i, v0);
      v1 = Better<kGreatest>(d, data + quarter + i, v1);
      v2 = Better<kGreatest>(d, data + 2 * quarter + i, v2);
      v3 = Better<kGreatest>(d, data + 3 * quarter + i, v3);
    }
    i = 4 * quarter;
    T lanes[32];
    for (const auto& other : {v1, v2, v3}) {
      hn::StoreU(other, d, lanes);
      v0 = Better<kGreatest>(d, lanes, v0);
    }
    hn::StoreU(v0, d, lanes);
    best = PlainExtreme<T, kGreatest>(lanes, n, best);
  }
  return PlainExtreme<T, kGreatest>(data + i, count - i, best);
}

template <typename T>
void FoldAs(bool greatest, const void* data, size_t count, void* best) {
  T value;
  std::memcpy(&value, best, sizeof(T));
  const auto* elements = static_cast<const T*>(data);
  value = greatest ? Extreme<T, true>(elements, count, value)
                   : Extreme<T, false>(elements, count, value);
  std::memcpy(best, &value, sizeof(T));
}

void FoldExtremeOf(BaseType type, bool greatest, const void* data, size_t count, void* best) {
  switch (type) {
    case BaseType::kInt8:
      return FoldAs<int8_t>(greatest, data, count, best);
    case BaseType::kInt16:
      return FoldAs<int16_t>(greatest, data, count, best);
    case BaseType::kUint16:
      return FoldAs<uint16_t>(greatest, data, count, best);
    case BaseType::kInt32:
      return FoldAs<int32_t>(greatest, data, count, best);
    case BaseType::kUint32:
      return FoldAs<uint32_t>(greatest, data, count, best);
    case BaseType::kInt64:
      return FoldAs<int64_t>(greatest, data, count, best);
    case BaseType::kUint64:
      return FoldAs<uint64_t>(greatest, data, count, best);
    case BaseType::kFloat:
      return FoldAs<float>(greatest, data, count, best);
    case BaseType::kDouble:
      return FoldAs<double>(greatest, data, count, best);
    default:
      return FoldAs<uint8_t>(greatest, data, count, best);
  }
}

constexpr size_t kQuarter = kGranule / 4;
using Doubles = hn::CappedTag<double, kQuarter>;
using Counts = hn::RebindToUnsigned<Doubles>;

template <typename T>
HWY_INLINE hn::Vec<Doubles> LoadDoubles(const T* at) {
  if constexpr (std::is_same_v<T, float>) {
    return hn::PromoteTo(Doubles(), hn::LoadU(hn::Rebind<float, Doubles>(), at));
  } else {
    return hn::LoadU(Doubles(), at);
  }
}

template <typename T>
HWY_INLINE void Accumulate(const T* at, hn::Vec<Doubles>& sum, hn::Vec<Counts>& count) {
  const Doubles d;
  const auto x = LoadDoubles(at);
  const auto is_number = hn::VecFromMask(d, hn::Eq(x, x));
  sum = hn::Add(sum, hn::And(is_number, x));
  count = hn::Sub(count, hn::BitCast(Counts(), is_number));  // All ones is -1.
}

template <typename T>
void AddRealsAs(const T* data, size_t count, RealSum& sum) {
  const Doubles d;
  const size_t whole = count / kGranule * kGranule;
  auto numbers = hn::Zero(Counts());
  // A target with narrower vectors takes more passes, and so fills the same parts.
  for (size_t lane = 0; lane < kQuarter; lane += hn::Lanes(d)) {
    double* parts = sum.parts.data() + lane;
    auto v0 = hn::LoadU(d, parts);
    auto v1 = hn::LoadU(d, parts + kQuarter);
    auto v2 = hn::LoadU(d, parts + 2 * kQuarter);
    auto v3 = hn::LoadU(d, parts + 3 * kQuarter);
    for (size_t i = lane; i < whole; i += kGranule) {
      Accumulate(data + i, v0, numbers);
      Accumulate(data + i + kQuarter, v1, numbers);
      Accumulate(data + i + 2 * kQuarter, v2, numbers);
      Accumulate(data + i + 3 * kQuarter, v3, numbers);
    }
    hn::StoreU(v0, d, parts);
    hn::StoreU(v1, d, parts + kQuarter);
    hn::StoreU(v2, d, parts + 2 * kQuarter);
    hn::StoreU(v3, d, parts + 3 * kQuarter);
  }
  sum.count += hn::GetLane(hn::SumOfLanes(Counts(), numbers));
  for (size_t i = whole; i < count; ++i) {
    if (std::isnan(data[i])) continue;
    sum.parts[i - whole] += data[i];
    ++sum.count;
  }
}

void AddRealsOf(BaseType type, const void* data, size_t count, RealSum* sum) {
  if (type == BaseType::kFloat) return AddRealsAs(static_cast<const float*>(data), count, *sum);
  AddRealsAs(static_cast<const double*>(data), count, *sum);
}

// What RealSum::Total gives if no element is NaN, and otherwise NaN. It needs vectors of a quarter
// of a granule, and reads on to the end of the last that it needs.
template <typename T>
HWY_INLINE double SumWithoutNan(const T* data, size_t count, hn::Mask<Doubles> in_last) {
  const Doubles d;
  auto v0 = hn::Zero(d);
  auto v1 = v0;
  auto v2 = v0;
  auto v3 = v0;
  for (; count >= kGranule; count -= kGranule, data += kGranule) {
    v0 = hn::Add(v0, LoadDoubles(data));
    v1 = hn::Add(v1, LoadDoubles(data + kQuarter));
    v2 = hn::Add(v2, LoadDoubles(data + 2 * kQuarter));
    v3 = hn::Add(v3, LoadDoubles(data + 3 * kQuarter));
  }
  const auto add_rest = [&](hn::Vec<Doubles>& sum, size_t start) HWY_ATTR {
    if (count <= start) return;
    const auto x = LoadDoubles(data + start);
    sum = hn::Add(sum, count < start + kQuarter ? hn::IfThenElseZero(in_last, x) : x);
  };
  add_rest(v0, 0);
  add_rest(v1, kQuarter);
  add_rest(v2, 2 * kQuarter);
  add_rest(v3, 3 * kQuarter);
  double parts[kQuarter] = {};
  hn::StoreU(hn::Add(hn::Add(v0, v2), hn::Add(v1, v3)), d, parts);
  return (parts[0] + parts[2]) + (parts[1] + parts[3]);
}

template <typename T>
void SumRowsAs(const Rows& rows, bool averages, double* out) {
  const size_t length = rows.length;
  const auto in_last = hn::FirstN(Doubles(), length % kQuarter);
  const auto row = [first = rows.first, stride = rows.stride](size_t i) {
    return reinterpret_cast<const T*>(first + static_cast<ptrdiff_t>(i) * stride);
  };
  // A row may be read past its end only as far as the next one reaches.
  const auto excess = static_cast<ptrdiff_t>(-length % kQuarter * sizeof(T));
  size_t quick = excess == 0 ? rows.count : rows.stride >= excess ? rows.count - 1 : 0;
  if (hn::Lanes(Doubles()) != kQuarter) quick = 0;
  const size_t part = quick / kStreams;
  for (size_t i = 0; i < part; ++i) {
    for (size_t at = i; at < kStreams * part; at += part) {
      out[at] = SumWithoutNan(row(at), length, in_last);
    }
  }
  for (size_t i = kStreams * part; i < quick; ++i) out[i] = SumWithoutNan(row(i), length, in_last);
  const Doubles d;
  const auto divisor = hn::Set(d, averages ? static_cast<double>(length) : 1);
  for (size_t i = 0; i < rows.count;) {
    if (i + kQuarter <= quick) {
      const auto sums = hn::LoadU(d, out + i);
      if (hn::AllTrue(d, hn::Eq(sums, sums))) {
        hn::StoreU(hn::Div(sums, divisor), d, out + i);
        i += kQuarter;
        continue;
      }
    }
    RealSum sum;
    AddRealsAs(row(i), length, sum);
    out[i++] = averages ? PlainNan(sum.Total() / static_cast<double>(sum.count)) : sum.Total();
  }
}

void SumRowsOf(BaseType type, const Rows& rows, bool averages, double* out) {
  (type == BaseType::kFloat ? SumRowsAs<float> : SumRowsAs<double>)(rows, averages, out);
}

// The two halves of each element are summed apart, so neither sum can overflow.
void SumIntegersOf(BaseType type, const void* data, size_t count, Wide* total) {
  const hn::ScalableTag<uint64_t> d;
  const auto* elements = static_cast<const uint64_t*>(data);
  // Flipping the sign bit adds 2^63, which makes a signed element unsigned.
  const uint64_t bias = type == BaseType::kInt64 ? uint64_t{1} << 63 : 0;
  auto low = hn::Zero(d);
  auto high = low;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const auto x = hn::Xor(hn::LoadU(d, elements + i), hn::Set(d, bias));
    low = hn::Add(low, hn::And(x, hn::Set(d, uint64_t{0xffffffff})));
    high = hn::Add(high, hn::ShiftRight<32>(x));
  }
  Wide sum =
      (Wide{hn::GetLane(hn::SumOfLanes(d, high))} << 32) + hn::GetLane(hn::SumOfLanes(d, low));
  for (; i < count; ++i) sum += elements[i] ^ bias;
  *total = sum - Wide{bias} * count;
}

size_t CountTrueOf(const uint8_t* mask, size_t count) {
  const hn::ScalableTag<uint8_t> d;
  size_t zeros = 0;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    zeros += hn::CountTrue(d, hn::Eq(hn::LoadU(d, mask + i), hn::Zero(d)));
  }
  for (; i < count; ++i) zeros += mask[i] == 0 ? 1 : 0;
  return count - zeros;
}

// It has no branch to mispredict: every element is stored, and an unwanted one overwritten.
template <typename T>
HWY_INLINE size_t CompressPlainly(const T* data, const uint8_t* mask, size_t count, T* out) {
  size_t kept = 0;
  for (size_t i = 0; i < count; ++i) {
    std::memcpy(out + kept, data + i, sizeof(T));
    kept += mask[i] != 0 ? 1 : 0;
  }
  return kept;
}

// Masks tend to come in stretches, so a vector of the mask often skips or copies all its elements.
template <typename T>
size_t CompressAs(const void* data, const uint8_t* mask, size_t count, void* out) {
  const hn::CappedTag<uint8_t, 32> d;
  const size_t n = hn::Lanes(d);
  const auto* from = static_cast<const T*>(data);
  auto* to = static_cast<T*>(out);
  size_t kept = 0;
  size_t i = 0;
  for (; n > 1 && i + n <= count; i += n) {
    const auto unwanted = hn::Eq(hn::LoadU(d, mask + i), hn::Zero(d));
    if (hn::AllFalse(d, unwanted)) {
      std::memcpy(to + kept, from + i, n * sizeof(T));
      kept += n;
    } else if (!hn::AllTrue(d, unwanted)) {
      kept += CompressPlainly(from + i, mask + i, n, to + kept);
    }
  }
  return kept + CompressPlainly(from + i, mask + i, count - i, to + kept);
}

size_t CompressOf(size_t size, const void* data, const uint8_t* mask, size_t count, void* out) {
  if (size == 1) return CompressAs<uint8_t>(data, mask, count, out);
  if (size == 2) return CompressAs<uint16_t>(data, mask, count, out);
  if (size == 4) return CompressAs<uint32_t>(data, mask, count, out);
  return CompressAs<uint64_t>(data, mask, count, out);
}

}  // namespace
}  // namespace HWY_NAMESPACE
}  // namespace dquob::expr
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dquob::expr {

HWY_EXPORT(FoldExtremeOf);
HWY_EXPORT(AddRealsOf);
HWY_EXPORT(SumRowsOf);
HWY_EXPORT(SumIntegersOf);
HWY_EXPORT(CountTrueOf);
HWY_EXPORT(CompressOf);

void FoldExtreme(BaseType type, bool greatest, const void* data, size_t count, void* best) {
  HWY_DYNAMIC_DISPATCH(FoldExtremeOf)(type, greatest, data, count, best);
}

void AddReals(BaseType type, const void* data, size_t count, RealSum& sum) {
  HWY_DYNAMIC_DISPATCH(AddRealsOf)(type, data, count, &sum);
}

void SumRows(BaseType type, const Rows& rows, bool averages, double* out) {
  HWY_DYNAMIC_DISPATCH(SumRowsOf)(type, rows, averages, out);
}

Wide SumIntegers(BaseType type, const void* data, size_t count) {
  Wide total = 0;
  HWY_DYNAMIC_DISPATCH(SumIntegersOf)(type, data, count, &total);
  return total;
}

size_t CountTrue(const uint8_t* mask, size_t count) {
  return HWY_DYNAMIC_DISPATCH(CountTrueOf)(mask, count);
}

size_t Compress(size_t size, const void* data, const uint8_t* mask, size_t count, void* out) {
  return HWY_DYNAMIC_DISPATCH(CompressOf)(size, data, mask, count, out);
}

}  // namespace dquob::expr
#endif  // HWY_ONCE
