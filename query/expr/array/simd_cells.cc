// The loops of simd.h that add rows into cells, or find bins. Highway compiles this file once for
// each target.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <type_traits>

#include "query/expr/array/simd.h"
#include "query/expr/array/simd_targets.h"
#include "schemas/timestamp.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "query/expr/array/simd_cells.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace dquob::expr {
namespace HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Reals = hn::CappedTag<double, 4>;

template <typename T>
HWY_INLINE hn::Vec<Reals> LoadAsReals(const T* at) {
  const Reals d;
  if constexpr (std::is_same_v<T, double>) {
    return hn::LoadU(d, at);
  } else if constexpr (std::is_same_v<T, uint32_t>) {
    // Only signed integers convert, so this takes 2^31 off and puts it back.
    const hn::Rebind<int32_t, Reals> ints;
    const auto bits = hn::LoadU(ints, reinterpret_cast<const int32_t*>(at));
    const auto shifted = hn::Xor(bits, hn::Set(ints, std::numeric_limits<int32_t>::min()));
    return hn::Add(hn::PromoteTo(d, shifted), hn::Set(d, 0x1p31));
  } else {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<T, Reals>(), at));
  }
}

template <typename T>
bool AddToRealsAs(const T* data, size_t count, double* sums) {
  const Reals d;
  auto all_numbers = hn::Eq(hn::Zero(d), hn::Zero(d));
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const auto x = LoadAsReals(data + i);
    const auto is_number = hn::Eq(x, x);
    all_numbers = hn::And(all_numbers, is_number);
    hn::StoreU(hn::Add(hn::LoadU(d, sums + i), hn::IfThenElseZero(is_number, x)), d, sums + i);
  }
  bool has_all = hn::AllTrue(d, all_numbers);
  for (; i < count; ++i) {
    has_all &= !std::isnan(data[i]);
    if (!std::isnan(data[i])) sums[i] += data[i];
  }
  return has_all;
}

bool AddToRealsOf(BaseType type, const void* data, size_t count, double* sums) {
  if (type == BaseType::kFloat) return AddToRealsAs(static_cast<const float*>(data), count, sums);
  return AddToRealsAs(static_cast<const double*>(data), count, sums);
}

constexpr size_t kLookAheadBytes = 16 << 10;

// The compiler vectorises the loop of fixed length.
template <typename From, typename To, typename Combine>
HWY_INLINE void CombineEach(const From* HWY_RESTRICT from, size_t count, To* HWY_RESTRICT to,
                            Combine combine) {
  const size_t part = StreamLength(count);
  for (size_t i = 0; i < part; i += kGranule) {
    for (size_t at = i; at < kStreams * part; at += part) {
      for (size_t j = 0; j < kGranule; ++j) to[at + j] = combine(to[at + j], from[at + j]);
    }
  }
  size_t at = kStreams * part;
  for (; at + kGranule <= count; at += kGranule) {
    // Short rows tend to follow each other, and the processor does not look past a page.
    __builtin_prefetch(reinterpret_cast<const char*>(from + at) + kLookAheadBytes, 0, 2);
    for (size_t j = 0; j < kGranule; ++j) to[at + j] = combine(to[at + j], from[at + j]);
  }
  for (; at < count; ++at) to[at] = combine(to[at], from[at]);
}

template <typename From, typename To, bool kIsBool = false>
HWY_NOINLINE void AddAs(const void* HWY_RESTRICT data, size_t count, void* HWY_RESTRICT sums) {
  CombineEach(static_cast<const From*>(data), count, static_cast<To*>(sums),
              [](To sum, From x) { return sum + (kIsBool ? To{x != 0} : To{x}); });
}

void AddToIntegersOf(BaseType type, const void* data, size_t count, void* sums) {
  switch (type) {
    case BaseType::kBool:
      return AddAs<uint8_t, int32_t, true>(data, count, sums);
    case BaseType::kInt8:
      return AddAs<int8_t, int32_t>(data, count, sums);
    case BaseType::kInt16:
      return AddAs<int16_t, int32_t>(data, count, sums);
    case BaseType::kUint16:
      return AddAs<uint16_t, int32_t>(data, count, sums);
    case BaseType::kInt32:
      return AddAs<int32_t, int64_t>(data, count, sums);
    case BaseType::kUint32:
      return AddAs<uint32_t, int64_t>(data, count, sums);
    default:
      return AddAs<uint8_t, int32_t>(data, count, sums);
  }
}

void AddBytesOf(const uint8_t* bytes, size_t count, uint64_t* sums) {
  AddAs<uint8_t, uint64_t>(bytes, count, sums);
}

// A `kGroup` other than 0 is `group`, and lets the compiler vectorise the loop of fixed length.
template <size_t kGroup, typename To>
HWY_NOINLINE void SumGroupsAs(const int32_t* HWY_RESTRICT sums, size_t groups, size_t group,
                              double divisor, To* HWY_RESTRICT out) {
  const auto finish = [&](int32_t total) -> To {
    if constexpr (std::is_same_v<To, double>) return total / divisor;
    return total;
  };
  size_t at = 0;
  for (; kGroup != 0 && at + kGranule <= groups; at += kGranule) {
    const int32_t* from = sums + at * kGroup;
    int32_t totals[kGranule];
    for (size_t j = 0; j < kGranule; ++j) {
      totals[j] = from[j * kGroup];
      if constexpr (kGroup >= 2) totals[j] += from[j * kGroup + 1];
      if constexpr (kGroup == 4) totals[j] += from[j * kGroup + 2] + from[j * kGroup + 3];
    }
    for (size_t j = 0; j < kGranule; ++j) out[at + j] = finish(totals[j]);
  }
  for (; at < groups; ++at)
    out[at] = finish(std::reduce(sums + at * group, sums + (at + 1) * group));
}

template <typename To>
void SumGroupsTo(const int32_t* sums, size_t groups, size_t group, double divisor, void* out) {
  auto* sum = SumGroupsAs<0, To>;
  if (group == 1) sum = SumGroupsAs<1, To>;
  if (group == 2) sum = SumGroupsAs<2, To>;
  if (group == 4) sum = SumGroupsAs<4, To>;
  sum(sums, groups, group, divisor, static_cast<To*>(out));
}

void SumGroupsOf(const int32_t* sums, size_t groups, size_t group, double divisor, void* out) {
  (divisor == 0 ? SumGroupsTo<int64_t> : SumGroupsTo<double>)(sums, groups, group, divisor, out);
}

template <typename T, bool kGreatest, bool kTimes>
HWY_NOINLINE void KeepAs(const void* HWY_RESTRICT data, size_t count, void* HWY_RESTRICT best) {
  CombineEach(static_cast<const T*>(data), count, static_cast<T*>(best), [](T old, T x) {
    bool wins = kGreatest ? old < x : x < old;
    if constexpr (std::is_floating_point_v<T>) wins |= std::isnan(old);
    if constexpr (kTimes) wins = (wins && x != kNotATime) || old == kNotATime;
    return wins ? x : old;
  });
}

template <bool kGreatest>
void KeepBy(BaseType type, bool times, const void* data, size_t count, void* best) {
  if (times) return KeepAs<int64_t, kGreatest, true>(data, count, best);
  switch (type) {
    case BaseType::kInt8:
      return KeepAs<int8_t, kGreatest, false>(data, count, best);
    case BaseType::kInt16:
      return KeepAs<int16_t, kGreatest, false>(data, count, best);
    case BaseType::kUint16:
      return KeepAs<uint16_t, kGreatest, false>(data, count, best);
    case BaseType::kInt32:
      return KeepAs<int32_t, kGreatest, false>(data, count, best);
    case BaseType::kUint32:
      return KeepAs<uint32_t, kGreatest, false>(data, count, best);
    case BaseType::kInt64:
      return KeepAs<int64_t, kGreatest, false>(data, count, best);
    case BaseType::kUint64:
      return KeepAs<uint64_t, kGreatest, false>(data, count, best);
    case BaseType::kFloat:
      return KeepAs<float, kGreatest, false>(data, count, best);
    case BaseType::kDouble:
      return KeepAs<double, kGreatest, false>(data, count, best);
    default:
      return KeepAs<uint8_t, kGreatest, false>(data, count, best);
  }
}

void KeepExtremesOf(BaseType type, bool times, bool greatest, const void* data, size_t count,
                    void* best) {
  (greatest ? KeepBy<true> : KeepBy<false>)(type, times, data, count, best);
}

// The lower edge of a bin is what numpy.linspace gives.
struct Edges {
  explicit Edges(const Bins& bins)
      : low(bins.low),
        step((bins.high - bins.low) / bins.count),
        first(Rounded(bins, bins.low)),
        last(Rounded(bins, bins.high)) {}

  static double Rounded(const Bins& bins, double x) {
    return bins.of_floats ? static_cast<float>(x) : x;
  }

  // By bisection, which holds however narrow the bins are.
  uint32_t Find(const Bins& bins, double x) const {
    if (!(x >= first && x <= last)) return bins.count;
    uint32_t from = 0;
    for (uint32_t to = bins.count; to - from > 1;) {
      const uint32_t middle = from + (to - from) / 2;
      (x >= Rounded(bins, middle * step + low) ? from : to) = middle;
    }
    return from;
  }

  double low;
  double step;
  double first;
  double last;
};

// A product guesses each bin, and the guess stands if the value lies between that bin's edges.
template <typename T, bool kOfFloats>
void FindBinsAs(const Bins& bins, const T* data, size_t count, uint32_t* out) {
  const Reals d;
  const hn::Rebind<int32_t, Reals> ints;
  const Edges edges(bins);
  const auto low = hn::Set(d, edges.low);
  const auto step = hn::Set(d, edges.step);
  const auto scale = hn::Set(d, bins.count / (bins.high - bins.low));
  const auto first = hn::Set(d, edges.first);
  const auto last = hn::Set(d, edges.last);
  const auto outside = hn::Set(d, bins.count);
  const auto one = hn::Set(d, 1);
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    const auto x = LoadAsReals(data + i);
    const auto inside = hn::And(hn::Ge(x, first), hn::Le(x, last));
    const auto guess = hn::Floor(hn::Mul(hn::Sub(x, low), scale));
    auto from = hn::Add(hn::Mul(guess, step), low);
    auto to = hn::Add(hn::Mul(hn::Add(guess, one), step), low);
    if constexpr (kOfFloats) {
      from = hn::PromoteTo(d, hn::DemoteTo(hn::Rebind<float, Reals>(), from));
      to = hn::PromoteTo(d, hn::DemoteTo(hn::Rebind<float, Reals>(), to));
    }
    auto stands = hn::And(hn::And(hn::Ge(x, from), hn::Lt(x, to)), hn::Lt(guess, outside));
    if constexpr (kOfFloats) stands = hn::And(stands, hn::Ge(guess, hn::Zero(d)));
    if (HWY_LIKELY(hn::AllFalse(d, hn::AndNot(stands, inside)))) {
      hn::StoreU(hn::DemoteTo(ints, hn::IfThenElse(inside, guess, outside)), ints,
                 reinterpret_cast<int32_t*>(out + i));
      continue;
    }
    for (size_t j = i; j < i + hn::Lanes(d); ++j) out[j] = edges.Find(bins, data[j]);
  }
}

// The same in floats, of which a vector holds twice as many. `margin` is twice what rounding can
// add to a position, so only a value nearer than that to an edge needs FindBinsAs.
template <typename T>
void FindBinsOfIntegers(const Bins& bins, const T* data, size_t count, uint32_t* out) {
  const double bins_per_unit = bins.count / (bins.high - bins.low);
  const double reach = std::max(std::fabs(bins.low), std::fabs(bins.high));
  const double margin = 0x1p-21 * (reach * bins_per_unit + bins.count);
  if (!(margin < 1.0 / 128 && reach < 0x1p30 && bins_per_unit < 1.0 / 64)) {
    return FindBinsAs<T, false>(bins, data, count, out);
  }
  const hn::CappedTag<float, kGranule> d;
  const hn::RebindToSigned<decltype(d)> ints;
  const hn::RebindToUnsigned<decltype(d)> words;
  const auto low = hn::Set(d, static_cast<float>(bins.low));
  const auto scale = hn::Set(d, static_cast<float>(bins_per_unit));
  const auto doubt = hn::Set(d, static_cast<float>(margin));
  const auto outside = hn::Set(words, bins.count);
  for (size_t start = 0; start < count; start += kGranule) {
    auto is_sure = hn::Eq(low, low);
    for (size_t i = start; i < start + kGranule; i += hn::Lanes(d)) {
      auto bits = hn::LoadU(words, reinterpret_cast<const uint32_t*>(data + i));
      if constexpr (std::is_unsigned_v<T>) bits = hn::Min(bits, hn::Set(words, 0x7fff'ffff));
      const auto position = hn::Mul(hn::Sub(hn::ConvertTo(d, hn::BitCast(ints, bits)), low), scale);
      const auto bin = hn::Floor(hn::Add(position, doubt));
      is_sure = hn::And(is_sure, hn::Le(bin, hn::Sub(position, doubt)));
      hn::StoreU(hn::Min(hn::BitCast(words, hn::ConvertTo(ints, bin)), outside), words, out + i);
    }
    if (!hn::AllTrue(d, is_sure)) FindBinsAs<T, false>(bins, data + start, kGranule, out + start);
  }
}

void FindBinsOf(const Bins& bins, BaseType lane, const void* data, size_t count, uint32_t* out) {
  if (lane == BaseType::kInt32) {
    FindBinsOfIntegers(bins, static_cast<const int32_t*>(data), count, out);
  } else if (lane == BaseType::kUint32) {
    FindBinsOfIntegers(bins, static_cast<const uint32_t*>(data), count, out);
  } else if (bins.of_floats) {
    FindBinsAs<double, true>(bins, static_cast<const double*>(data), count, out);
  } else {
    FindBinsAs<double, false>(bins, static_cast<const double*>(data), count, out);
  }
}

}  // namespace
}  // namespace HWY_NAMESPACE
}  // namespace dquob::expr
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dquob::expr {

HWY_EXPORT(AddToRealsOf);
HWY_EXPORT(AddToIntegersOf);
HWY_EXPORT(AddBytesOf);
HWY_EXPORT(SumGroupsOf);
HWY_EXPORT(KeepExtremesOf);
HWY_EXPORT(FindBinsOf);

bool AddToReals(BaseType type, const void* data, size_t count, double* sums) {
  return HWY_DYNAMIC_DISPATCH(AddToRealsOf)(type, data, count, sums);
}

void AddToIntegers(BaseType type, const void* data, size_t count, void* sums) {
  HWY_DYNAMIC_DISPATCH(AddToIntegersOf)(type, data, count, sums);
}

void AddBytes(const uint8_t* bytes, size_t count, uint64_t* sums) {
  HWY_DYNAMIC_DISPATCH(AddBytesOf)(bytes, count, sums);
}

void SumGroups(const int32_t* sums, size_t groups, size_t group, double divisor, void* out) {
  HWY_DYNAMIC_DISPATCH(SumGroupsOf)(sums, groups, group, divisor, out);
}

void KeepExtremes(BaseType type, bool times, bool greatest, const void* data, size_t count,
                  void* best) {
  HWY_DYNAMIC_DISPATCH(KeepExtremesOf)(type, times, greatest, data, count, best);
}

void FindBins(const Bins& bins, BaseType lane, const void* data, size_t count, uint32_t* out) {
  HWY_DYNAMIC_DISPATCH(FindBinsOf)(bins, lane, data, count, out);
}

}  // namespace dquob::expr
#endif  // HWY_ONCE
