#include "channels/wire/link_meter.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace dquob {
namespace {

// Pings that are closer together than this say little of a rate.
constexpr double kShortestIntervalNs = 5e6;
// A ping that has queued this long has found the link full.
constexpr double kFullDelayNs = 20e6;
// Frames count only once they are whole, so a full link's rate is taken over about this long.
constexpr double kCapacitySpanNs = 1e9;
// A link that is not full cannot show that it has recovered, so what it could carry is forgotten.
constexpr Nanos kCapacityLife = std::chrono::seconds(10);
// Below this size, an event's transfer time is mostly not spent on the wire.
constexpr double kTellingEventBytes = 32 << 10;
// Twice the longest time between pings.
constexpr Nanos kSilence = std::chrono::seconds(1);

}  // namespace

// The bytes a second since `last`, which then moves on.
std::optional<double> LinkMeter::Advance(std::optional<Count>& last, Count next) {
  if (last && next.at_ns - last->at_ns < kShortestIntervalNs) return std::nullopt;
  const std::optional<Count> before = std::exchange(last, next);
  if (!before || next.bytes < before->bytes) return std::nullopt;
  return static_cast<double>(next.bytes - before->bytes) * 1e9 / (next.at_ns - before->at_ns);
}

std::unique_ptr<wire::PingT> LinkMeter::NewPing(Time now, uint64_t bytes_in) {
  auto ping = std::make_unique<wire::PingT>();
  clock_.Stamp(*ping, Stamp(now.steady));
  ping->wall_ns = now.wall_ns;
  ping->received_bytes = bytes_in;
  for (const auto& [stream, sum] : std::exchange(transfers_, {})) {
    const double mean = std::min(sum.ns / static_cast<double>(sum.events), 9e18);
    ping->transfers.emplace_back(stream, static_cast<int64_t>(mean));
  }
  if (const auto rate = Advance(received_, {static_cast<double>(ping->sent_ns), bytes_in})) {
    rate_in_.Add(*rate, now.steady);
  }
  return ping;
}

void LinkMeter::OnPing(const wire::PingT& ping, Time now, const Backlog& backlog) {
  const int64_t stamp = Stamp(now.steady);
  clock_.OnPing(ping, stamp);
  heard_at_ = now.steady;
  on_the_way_ = backlog.on_the_way;
  const auto sent = static_cast<double>(ping.sent_ns);
  const std::optional<double> rate = Advance(delivered_, {sent, ping.received_bytes});
  if (!clock_.known()) return;

  const double delay_in = static_cast<double>(stamp) - sent + clock_.offset();
  wall_offset_ns_ = static_cast<double>(ping.wall_ns) + delay_in - static_cast<double>(now.wall_ns);
  double total = 0;
  for (const wire::Transfer& transfer : ping.transfers) {
    total += static_cast<double>(std::max<int64_t>(transfer.ns(), 0));
  }
  if (!ping.transfers.empty()) {
    latency_ns_ = total / static_cast<double>(ping.transfers.size());
  } else if (!latency_ns_ || backlog.on_the_way + backlog.unsent == 0) {
    latency_ns_ = clock_.delay_out();
  }
  // A reader that has fallen behind is late with pings too, but the bytes then wait at its end.
  const bool is_full = clock_.delay_out() > clock_.bare_delay() + kFullDelayNs &&
                       backlog.on_the_way > backlog.unread;
  if (rate) OnDelivery(*rate, is_full, now.steady);
}

void LinkMeter::OnDelivery(double rate, bool is_full, Instant now) {
  rate_out_.Add(rate, now);
  if (!is_full || !full_since_ || !delivered_) {
    full_since_ = is_full ? delivered_ : std::nullopt;
    capacity_ = std::max(capacity_, rate_out_.value().value_or(0));
    return;
  }
  std::optional<Count> since = full_since_;
  const double carried = Advance(since, *delivered_).value_or(0);
  if (delivered_->at_ns - full_since_->at_ns >= kCapacitySpanNs) {
    // Half of the span is kept, at the rate that it had.
    full_since_ = {(full_since_->at_ns + delivered_->at_ns) / 2,
                   full_since_->bytes / 2 + delivered_->bytes / 2};
  }
  if (carried == 0) return;
  capacity_ = carried;
  capacity_lapses_ = now + kCapacityLife;
}

void LinkMeter::OnTransfer(double bytes, double transfer_ns, Instant now) {
  const double on_the_wire_ns = transfer_ns - clock_.bare_delay();
  if (bytes < kTellingEventBytes || on_the_wire_ns <= 0 || full_since_) return;
  const double at_least = std::max(bytes * 1e9 / on_the_wire_ns, rate_out_.value().value_or(0));
  if (at_least < CapacityAt(now).value_or(0) * 0.9) return;
  capacity_ = at_least;
  capacity_lapses_ = now + kCapacityLife;
}

std::optional<double> LinkMeter::CapacityAt(Instant now) const {
  return now < capacity_lapses_ ? std::optional(capacity_) : std::nullopt;
}

std::optional<double> LinkMeter::OnTimedEvent(uint32_t stream, const EventTiming& timing,
                                              Instant now) {
  if (!clock_.known()) return std::nullopt;
  const double queued = static_cast<double>(timing.queued_ns) - clock_.offset();
  const double transfer_ns = std::max(0.0, static_cast<double>(Stamp(now)) - queued);
  Sum& sum = transfers_[stream];
  sum.ns += transfer_ns;
  ++sum.events;
  return static_cast<double>(std::max<int64_t>(timing.age_ns, 0)) + transfer_ns;
}

LinkFigures LinkMeter::Figures(Instant now, const Backlog& backlog) const {
  // Acknowledgements are rare, so between pings much that seems to be on its way has arrived.
  LinkFigures figures{.bytes_out = delivered_ ? delivered_->bytes : 0,
                      .backlog_bytes = backlog.unsent + std::min(on_the_way_, backlog.on_the_way),
                      .rate_in = rate_in_.value().value_or(0),
                      .rate_out = rate_out_.value().value_or(0),
                      .capacity = CapacityAt(now),
                      .latency_ns = latency_ns_,
                      .clock_offset_ns = wall_offset_ns_};
  if (!clock_.known()) return figures;
  figures.round_trip_ns = clock_.round_trip();
  figures.bare_delay_ns = clock_.bare_delay();
  if (const Nanos silence = now - heard_at_; silence > kSilence) {
    figures.backlog_bytes = backlog.unsent + backlog.on_the_way;
    figures.rate_out = 0;
    figures.latency_ns = std::max(latency_ns_.value_or(0), static_cast<double>(silence.count()));
  }
  return figures;
}

}  // namespace dquob
