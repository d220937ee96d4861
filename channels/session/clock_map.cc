#include "channels/session/clock_map.h"

#include <algorithm>
#include <cstdlib>

namespace dquob {
namespace {

constexpr int64_t kFarthestNs = int64_t{1} << 61;
// Two clocks part by at most one part in this many.
constexpr int64_t kSteadiness = 10'000;

}  // namespace

int64_t ToWire(Instant instant) {
  return std::clamp<int64_t>(Nanos(instant.time_since_epoch()).count(), -kFarthestNs, kFarthestNs);
}

Instant InstantFromWire(int64_t ns) {
  return Instant(Nanos(std::clamp(ns, -kFarthestNs, kFarthestNs)));
}

void ClockMap::OnReading(int64_t peer_ns, Instant now) {
  peer_ns = std::clamp(peer_ns, -kFarthestNs, kFarthestNs);
  if (peer_ns >= Earliest(now)) best_ = {peer_ns, now};
}

int64_t ClockMap::Earliest(Instant ours) const {
  if (is_same_) return ToWire(ours);
  if (!best_) return INT64_MIN;
  const int64_t later = ToWire(ours) - ToWire(best_->arrived);
  return best_->peer_ns + later - std::abs(later) / kSteadiness;
}

}  // namespace dquob
