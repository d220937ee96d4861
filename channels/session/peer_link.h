#ifndef DQUOB_CHANNELS_SESSION_PEER_LINK_H_
#define DQUOB_CHANNELS_SESSION_PEER_LINK_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/sync.h"
#include "channels/session/network.h"
#include "channels/wire/link_meter.h"

namespace dquob {

class Inbound;
class Outbound;

// Measures one session. It drives a LinkMeter for the session and its streams, on any thread.
class PeerLink : public std::enable_shared_from_this<PeerLink> {
 public:
  explicit PeerLink(Network& network)
      : network_(network), origin_(network.clock_origin), meter_(origin_) {}

  // For the loop. It is among the network's links from its first handshake until it is closed.
  void Introduce(std::string peer, std::string endpoint);
  void Close();
  uint64_t id() const { return id_; }
  const std::string& peer() const { return peer_; }
  const std::string& endpoint() const { return endpoint_; }
  bool shares_memory() const { return shares_memory_; }
  void set_shares_memory(bool shares) { shares_memory_ = shares; }

  void Add(uint32_t stream, std::weak_ptr<Outbound> out, std::weak_ptr<Inbound> in);
  // For a stream's last act.
  void CountLost(uint64_t events) { lost_by_closed_ += events; }
  void CountReceived(size_t bytes) { bytes_in_.fetch_add(bytes, std::memory_order_relaxed); }

  // Null if the node measures nothing.
  std::unique_ptr<wire::PingT> NewPing();
  // True if the peer is to have a ping at once, which is so once after each handshake.
  bool OnPing(const wire::PingT& ping);
  // Whether somebody at either end is watching the link closely.
  bool hurried() const { return peer_hurries_ || network_.Now() < network_.hurry_until.load(); }

  // `time` on the clock that the peer is shown.
  int64_t Stamp(Instant time) const { return Nanos(time - origin_).count(); }
  // As LinkMeter's.
  std::optional<double> OnTimedEvent(uint32_t stream, const EventTiming& timing);

  LinkFigures Figures();
  // Leaves out what would take a look at each stream.
  LinkFigures InboundFigures();

 private:
  struct Stream {
    std::weak_ptr<Outbound> out;
    std::weak_ptr<Inbound> in;
  };

  // Forgets the streams that have gone.
  std::map<uint32_t, std::shared_ptr<Outbound>> Outbounds();

  Network& network_;
  const Instant origin_;
  uint64_t id_ = 0;
  std::string peer_;
  std::string endpoint_;
  bool shares_memory_ = false;

  std::atomic<uint64_t> bytes_in_ = 0;
  std::atomic<uint64_t> lost_by_closed_ = 0;
  std::atomic<bool> owes_answer_ = false;
  std::atomic<bool> peer_hurries_ = false;

  Mutex mutex_;  // No other lock is taken under it.
  LinkMeter meter_ ABSL_GUARDED_BY(mutex_);
  std::map<uint32_t, Stream> streams_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SESSION_PEER_LINK_H_
