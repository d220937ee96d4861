#ifndef DQUOB_CHANNELS_WIRE_PEER_CLOCK_H_
#define DQUOB_CHANNELS_WIRE_PEER_CLOCK_H_

#include <cstdint>
#include <optional>

#include "channels/wire/control.h"

namespace dquob {

// Relates a peer's clock to ours, from pings. Times are nanoseconds on our clock.
//
// A ping's lag is its delay plus or minus the offset between the clocks. Queues only add to it, so
// the least lag in each direction is that of the bare link, and the offset is half the difference.
// That is wrong by half of any difference between the two bare delays, which no exchange can show.
class PeerClock {
 public:
  void OnPing(const wire::PingT& ping, int64_t now);
  // Fills in the times of a ping that is about to be sent.
  void Stamp(wire::PingT& ping, int64_t now) const;

  // Whether a ping has gone each way. The rest may be called only then.
  bool known() const { return least_out_.has_value(); }
  // How far the peer's clock is ahead of ours.
  double offset() const { return (least_out_.value_or(0) - least_in_.value_or(0)) / 2; }
  // One way, with no queue.
  double bare_delay() const;
  // Of the latest pings.
  double delay_out() const;
  double round_trip() const;

 private:
  std::optional<double> least_in_;
  std::optional<double> least_out_;
  double last_in_ = 0;
  double last_out_ = 0;
  int64_t heard_at_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_WIRE_PEER_CLOCK_H_
