#include "query/join/skews.h"

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>
#include <string_view>

namespace dquob::join {
namespace {

constexpr size_t kTracedIdentities = 2048;
// A larger window has only some identities traced, so that a trace still reaches far beyond it.
constexpr uint64_t kMostTracedInWindow = 128;

// SplitMix64's. Abseil's hash differs from run to run, and so would the estimates.
uint64_t Scramble(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

void AddSkew(Window& window, Wide partner_time) {
  const Wide skew = window.newest().time_ns - partner_time;
  const std::optional<int64_t> evicted = window.evicted_time_ns();
  window.gauge().AddSkew(
      static_cast<int64_t>(std::clamp<Wide>(skew, 0, std::numeric_limits<int64_t>::max())),
      /*missed=*/evicted && partner_time <= *evicted);
}

uint64_t SizeOrZero(Window& window) {
  const uint64_t size = window.gauge().cells().size.Get();
  return window.enforced() && size != WindowGauge::kNoSize ? size : 0;
}

}  // namespace

void SkewSampler::Trace::Note(uint64_t identity, int64_t time_ns) {
  if (!times_.insert_or_assign(identity, time_ns).second) return;
  oldest_first_.push_back(identity);
  if (oldest_first_.size() <= kTracedIdentities) return;
  times_.erase(oldest_first_.front());
  oldest_first_.pop_front();
}

std::optional<int64_t> SkewSampler::Trace::Find(uint64_t identity) const {
  const auto found = times_.find(identity);
  return found == times_.end() ? std::nullopt : std::optional(found->second);
}

SkewSampler::SkewSampler(const StagePlan& plan, Workspace& work)
    : plan_(plan),
      work_(work),
      left_{plan.index.left},
      right_{plan.index.right},
      wanted_(!plan.standing && (WindowOf(left_).enforced() || WindowOf(right_).enforced())) {
  const Band& band = plan.index;
  const bool in_time = !band.left.step && !band.right.step && band.has_low() && band.has_high();
  if (!wanted_ || in_time || plan.pick != Pick::kAll) return;
  left_.trace = std::make_unique<Trace>();
  right_.trace = std::make_unique<Trace>();
}

[[gnu::noinline]] void SkewSampler::Sample(Side& own, Side& other, const Key& key) {
  if (work_.last_refilled != nullptr || work_.tuple[own.clock.input] == nullptr) return;
  if (own.trace != nullptr) return SampleByTrace(own, other, key);
  const Wide offset = NextOffset(own.phase);
  AddSkew(WindowOf(other),
          work_.tuple[Clock{own.clock.input}] + (&own == &left_ ? offset : -offset));
}

void SkewSampler::SampleByTrace(Side& own, Side& other, const Key& key) {
  const uint64_t identity = IdentityOf(own, key);
  const uint64_t size = std::max(SizeOrZero(WindowOf(own)), SizeOrZero(WindowOf(other)));
  if ((identity & (std::bit_ceil(size / kMostTracedInWindow + 1) - 1)) != 0) return;
  own.trace->Note(identity, work_.tuple[Clock{own.clock.input}]);
  if (const std::optional<int64_t> match = other.trace->Find(identity)) {
    AddSkew(WindowOf(other), *match);
    // The later of the two has not had to wait.
    WindowOf(own).gauge().AddSkew(0);
  }
}

// Matches lie all over a band, so the samples go round it, in steps of the golden ratio.
Wide SkewSampler::NextOffset(uint32_t& phase) const {
  const Band& band = plan_.index;
  if (band.left.step || band.right.step || band.low > band.high) return 0;
  if (plan_.pick != Pick::kAll) return std::clamp<Wide>(0, band.low, band.high);
  phase += 0x9e3779b9;
  return band.low + ((band.high - band.low + 1) * phase >> 32);
}

// The same for two tuples that are likely to match.
uint64_t SkewSampler::IdentityOf(const Side& side, const Key& key) const {
  const Band& band = plan_.index;
  Wide stretch = 0;
  if (band.has_low() && band.has_high() && band.low <= band.high) {
    const Wide middle = &side == &left_ ? band.low + (band.high - band.low) / 2 : 0;
    stretch = expr::FloorDivide<Wide>(work_.tuple[side.clock] + middle, band.high - band.low + 1);
  }
  const uint64_t of_key =
      static_cast<uint64_t>(key.number) + std::hash<std::string_view>()(key.bytes);
  return Scramble(Scramble(of_key) + static_cast<uint64_t>(stretch));
}

}  // namespace dquob::join
