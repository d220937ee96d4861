#include "channels/wire/peer_clock.h"

#include <algorithm>

namespace dquob {
namespace {

// Two clocks may part at this rate, so an old least lag is trusted less and less.
constexpr double kMostDrift = 100e-6;

// A peer's times may be anything.
int64_t WholeLag(double lag) { return static_cast<int64_t>(std::clamp(lag, -9e18, 9e18)); }

}  // namespace

void PeerClock::OnPing(const wire::PingT& ping, int64_t now) {
  last_in_ = static_cast<double>(now) - static_cast<double>(ping.sent_ns);
  const double allowance = kMostDrift * static_cast<double>(std::max<int64_t>(now - heard_at_, 0));
  least_in_ = least_in_ ? std::min(last_in_, *least_in_ + allowance) : last_in_;
  heard_at_ = now;
  if (!ping.least_lag_ns) return;
  least_out_ = static_cast<double>(*ping.least_lag_ns);
  last_out_ = static_cast<double>(ping.last_lag_ns);
}

void PeerClock::Stamp(wire::PingT& ping, int64_t now) const {
  ping.sent_ns = now;
  if (!least_in_) return;
  ping.least_lag_ns = WholeLag(*least_in_);
  ping.last_lag_ns = WholeLag(last_in_);
}

double PeerClock::bare_delay() const {
  return std::max(0.0, (least_out_.value_or(0) + least_in_.value_or(0)) / 2);
}

double PeerClock::delay_out() const { return std::max(0.0, last_out_ - offset()); }

double PeerClock::round_trip() const { return std::max(0.0, last_out_ + last_in_); }

}  // namespace dquob
