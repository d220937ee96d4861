#ifndef DQUOB_CHANNELS_SESSION_SESSION_H_
#define DQUOB_CHANNELS_SESSION_SESSION_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "channels/session/clock_map.h"
#include "channels/session/inbound.h"
#include "channels/session/network.h"
#include "channels/session/outbound.h"
#include "channels/wire/control.h"

namespace dquob {

// The streams between this node and one peer, the same at either end. It outlasts cut connections,
// for as long as the lease. Sending is for any thread, Dispatch for one thread at a time, and the
// rest for the loop.
class Session {
 public:
  Session(Network& network, std::shared_ptr<Socket> socket, std::string peer);

  std::shared_ptr<Outbound> OpenOutbound(uint32_t stream, QueueLimits limits,
                                         std::function<void()> on_finished);
  // Carries on a stream that another session lost. Nothing is sent until it is resumed.
  void Adopt(uint32_t stream, const std::shared_ptr<Outbound>& out);
  std::shared_ptr<Inbound> OpenInbound(uint32_t stream, QueueLimits limits);
  void Forget(uint32_t stream);
  bool Has(uint32_t stream) const;
  std::vector<uint32_t> streams() const;

  // Hands data and acknowledgements to their streams, and returns a control message. A malformed
  // frame is counted and goes no further.
  std::unique_ptr<wire::MessageT> Dispatch(Socket::Arrival arrival);
  // False if the peer is not connected just now.
  bool Send(const wire::MessageT& message);
  // The same, for a message that is encoded already, and is no part of a handshake or a goodbye.
  bool SendEncoded(const Frame& frame) { return writer_->Send({&frame, 1}); }

  // Opens `link`, tells the peer so on the socket, and sends through it from then on. False if it
  // cannot be opened. Whoever reads the socket must read the link too.
  bool SwitchTo(const std::shared_ptr<LocalLink>& link, uint64_t token);
  // Goes back to the socket. What the link has lost is repeated after the next handshake.
  void DropLink();

  // Asks the peer for whatever a cut connection lost.
  void Resume();
  // Ends every stream from the peer with `status`, and forgets all streams.
  void Fail(const absl::Status& status);

  // Grows for as long as the peer is alive.
  uint64_t frames_heard() const { return frames_heard_.load(std::memory_order_relaxed); }
  // After each handshake. `endpoint` is empty at the listening end.
  void Introduce(std::string peer_name, std::string endpoint);
  PeerLink& link() { return *link_; }

  // What to put in a Welcome or Hello, and what the peer put in its own.
  std::unique_ptr<wire::Clock> ReadClock() const;
  void SetPeerClock(const wire::Clock* clock);
  // As ClockMap::Earliest.
  int64_t OnPeersClock(Instant ours) const;
  // How long the peer had been silent at the last KeepAlive.
  Nanos silence() const { return silence_; }
  // Whether large frames have come lately. Their parts come only as fast as they are read.
  bool expects_parts() const { return network_.Now() < expects_parts_until_.load(); }

  void SetPeerLease(uint64_t lease_ms);
  // When KeepAlive is next due.
  Instant NextPing() const;
  // Pings and acknowledges. False if the peer has been silent for the whole lease.
  bool KeepAlive();

 private:
  struct Stream {
    std::shared_ptr<Inbound> in;
    std::shared_ptr<Outbound> out;
  };

  Stream Find(uint32_t stream) const;
  std::vector<std::shared_ptr<Inbound>> Inbounds() const;
  void Ping(std::vector<wire::Idle> idle = {});
  std::vector<wire::Idle> IdleStreams() const;
  void ForgetTails();
  void OnBeat(const wire::BeatT& beat);
  // Each is false if the frame is malformed.
  bool DispatchPart(const Frame& part, std::unique_ptr<wire::MessageT>& message);
  bool DispatchWhole(Frame frame, std::unique_ptr<wire::MessageT>& message);
  bool DispatchToStream(const FramePrefix& prefix, Frame frame);
  Assembler::Room RoomFor(uint32_t stream) const;
  Assembler::Room MostRoom() const;
  bool is_listener() const { return !peer_.empty(); }
  void SetStream(uint32_t id, Stream stream);

  Network& network_;
  const std::shared_ptr<Socket> socket_;
  const std::string peer_;  // Empty at the client's end.
  const std::shared_ptr<FrameWriter> writer_ = std::make_shared<FrameWriter>(socket_, peer_);
  const std::shared_ptr<Pace> pace_ = std::make_shared<Pace>(&network_.pace);
  const std::shared_ptr<PeerLink> link_ = std::make_shared<PeerLink>(network_);

  mutable Mutex mutex_;
  std::map<uint32_t, Stream> streams_ ABSL_GUARDED_BY(mutex_);

  // For Dispatch.
  Assembler assembler_;
  TailStore tails_;

  std::atomic<bool> is_introduced_ = false;
  std::atomic<Instant> expects_parts_until_ = Instant::min();

  ClockMap clock_map_ ABSL_GUARDED_BY(mutex_);
  std::atomic<uint64_t> frames_heard_ = 0;
  std::optional<uint64_t> frames_at_last_look_;
  Instant last_heard_;
  Nanos silence_{};
  Nanos shortest_lease_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SESSION_SESSION_H_
