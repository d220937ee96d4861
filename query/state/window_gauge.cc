#include "query/state/window_gauge.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace dquob {

WindowFigures WindowGauge::Read() const {
  const uint64_t size = cells_.size.Get();
  return {.received = cells_.received.Get(),
          .held = cells_.held.Get(),
          .bytes = cells_.bytes.Get(),
          .size = size == kNoSize ? std::nullopt : std::optional(size),
          .matched = cells_.matched.Get(),
          .unmatched = cells_.unmatched.Get(),
          .late = cells_.late.Get(),
          .evicted = cells_.evicted.Get(),
          .sought = cells_.sought.Get(),
          .missed = cells_.missed.Get(),
          .progress = {.time_ns = cells_.time_ns.Get(), .step = cells_.step.Get()},
          .ended = cells_.ended.Get(),
          .holds_back = cells_.holds_back.Get()};
}

WindowInterval WindowGauge::TakeInterval() {
  const uint64_t sampled = sampled_.Get();
  const int64_t last = last_time_ns_.Get();
  const int64_t first = first_time_ns_.exchange(Progress::kNone);
  // An event that is being counted just now may have its count in one interval and its time in
  // the other.
  return {.events = sampled - sampled_before_.exchange(sampled),
          .first_time_ns = first == Progress::kNone ? last : first,
          .last_time_ns = std::max(first, last)};
}

// A bucket's number is a tiny floating-point value: an exponent, then kFractionBits of fraction.
void WindowGauge::AddSkew(int64_t skew_ns, bool missed) {
  if (skews_.empty()) return;
  cells_.sought.Add();
  if (missed) cells_.missed.Add();
  const auto skew = static_cast<uint64_t>(std::max<int64_t>(skew_ns, 0));
  const int shift = std::max(static_cast<int>(std::bit_width(skew)) - 1 - kFractionBits, 0);
  std::atomic<uint64_t>& count =
      skews_[(static_cast<size_t>(shift) << kFractionBits) + (skew >> shift)];
  count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

std::vector<SkewBucket> WindowGauge::Skews() const {
  const auto low = [](size_t bucket) {
    if (bucket == kBuckets) return std::numeric_limits<int64_t>::max();
    const size_t shift = std::max<size_t>(bucket >> kFractionBits, 1) - 1;
    return static_cast<int64_t>((bucket - (shift << kFractionBits)) << shift);
  };
  std::vector<SkewBucket> buckets;
  for (size_t i = 0; i < skews_.size(); ++i) {
    if (const uint64_t count = skews_[i].load(std::memory_order_relaxed)) {
      buckets.push_back({.low_ns = low(i), .high_ns = low(i + 1), .count = count});
    }
  }
  return buckets;
}

void WindowGauge::SetSize(uint64_t rows) {
  if (info_.sized()) cells_.size.Set(std::max(rows, kMinSize));
}

void WindowGauge::Inherit(const WindowGauge& previous) {
  for (const auto cell :
       {&Cells::received, &Cells::held, &Cells::bytes, &Cells::matched, &Cells::unmatched,
        &Cells::late, &Cells::evicted, &Cells::sought, &Cells::missed}) {
    (cells_.*cell).Set((previous.cells_.*cell).Get());
  }
  // A size that was predicted for another horizon says nothing about this one.
  if (info_.sized() && info_.horizon == previous.info_.horizon) {
    cells_.size.Set(previous.cells_.size.Get());
  }
  cells_.time_ns.Set(previous.cells_.time_ns.Get());
  cells_.step.Set(previous.cells_.step.Get());
  cells_.ended.Set(previous.cells_.ended.Get());
  cells_.holds_back.Set(previous.cells_.holds_back.Get());
  for (size_t i = 0; i < std::min(skews_.size(), previous.skews_.size()); ++i) {
    skews_[i] = previous.skews_[i].load();
  }
}

}  // namespace dquob
