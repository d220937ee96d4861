#ifndef DQUOB_CHANNELS_WIRE_LINK_METER_H_
#define DQUOB_CHANNELS_WIRE_LINK_METER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "base/clock.h"
#include "channels/recent_mean.h"
#include "channels/wire/control.h"
#include "channels/wire/peer_clock.h"

namespace dquob {

// As LinkStats describes them.
struct LinkFigures {
  uint64_t streams = 0;
  uint64_t bytes_in = 0;
  uint64_t bytes_out = 0;
  uint64_t backlog_bytes = 0;
  uint64_t lost = 0;
  double rate_in = 0;
  double rate_out = 0;
  std::optional<double> capacity;
  std::optional<double> round_trip_ns;
  std::optional<double> latency_ns;
  std::optional<double> clock_offset_ns;
  double bare_delay_ns = 0;  // One way, with no queue.
};

// Where the bytes are that some streams have yet to get to their readers.
struct Backlog {
  uint64_t unsent = 0;
  uint64_t on_the_way = 0;  // Sent and not acknowledged.
  uint64_t unread = 0;      // Waiting at the peer.
};

// What one end of a link knows of it, from pings and timed events. It has no socket, lock or clock.
class LinkMeter {
 public:
  struct Time {
    Instant steady;
    int64_t wall_ns = 0;
  };

  // The clock that the peer is shown starts at `origin`.
  explicit LinkMeter(Instant origin) : origin_(origin) {}

  int64_t Stamp(Instant time) const { return Nanos(time - origin_).count(); }

  std::unique_ptr<wire::PingT> NewPing(Time now, uint64_t bytes_in);
  // `backlog` is as of the acknowledgements that came just before it.
  void OnPing(const wire::PingT& ping, Time now, const Backlog& backlog);
  // The peer has had events of about this size, this long after they were queued.
  void OnTransfer(double bytes, double transfer_ns, Instant now);

  // A timed event has reached its reader here. Gives its age, once the clocks have been related.
  std::optional<double> OnTimedEvent(uint32_t stream, const EventTiming& timing, Instant now);

  // All but `streams`, `bytes_in` and `lost`.
  LinkFigures Figures(Instant now, const Backlog& backlog) const;

 private:
  struct Count {
    double at_ns = 0;
    uint64_t bytes = 0;
  };
  struct Sum {
    double ns = 0;
    uint64_t events = 0;
  };

  static std::optional<double> Advance(std::optional<Count>& last, Count next);
  void OnDelivery(double rate, bool is_full, Instant now);
  std::optional<double> CapacityAt(Instant now) const;

  const Instant origin_;
  PeerClock clock_;
  std::map<uint32_t, Sum> transfers_;  // Since our last ping.
  std::optional<Count> received_;
  RecentMean rate_in_;

  Instant heard_at_;
  std::optional<Count> delivered_;
  RecentMean rate_out_;
  uint64_t on_the_way_ = 0;
  std::optional<double> latency_ns_;
  std::optional<double> wall_offset_ns_;

  std::optional<Count> full_since_;
  double capacity_ = 0;
  Instant capacity_lapses_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_WIRE_LINK_METER_H_
