#ifndef DQUOB_CHANNELS_SESSION_OUTBOUND_H_
#define DQUOB_CHANNELS_SESSION_OUTBOUND_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/sync.h"
#include "channels/session/frame_writer.h"
#include "channels/session/network.h"
#include "channels/session/pace.h"
#include "channels/session/peer_link.h"
#include "channels/session/socket.h"
#include "channels/sink.h"
#include "channels/wire/sample_stride.h"
#include "channels/wire/sender.h"

namespace dquob {

// A sink for a reader on another node. It drives a Sender, on whichever thread has news for it.
class Outbound final : public Sink, public std::enable_shared_from_this<Outbound> {
 public:
  // Where its frames go.
  struct Route {
    std::shared_ptr<Socket> socket;
    std::shared_ptr<FrameWriter> writer;
    std::shared_ptr<Pace> pace;
    std::shared_ptr<PeerLink> link;
  };

  // `on_finished` runs on the loop, once the peer has acknowledged the End.
  Outbound(Network& network, Route route, uint32_t stream, QueueLimits limits,
           std::function<void()> on_finished);
  ~Outbound() override { route_.link->CountLost(sender_.level().lost); }

  // For the loop. They are as Sender's; between MoveTo and Resume, the session has adopted it.
  void MakeMovable();
  void Suspend(const std::string& why);
  void MoveTo(Route route);
  void Resume(uint32_t stream);
  void SetWindow(size_t bytes);

  // For the loop. `idle_at` says when its producers last had nothing more to put here, or gives
  // Instant::min(). Each ping then tells the peer.
  void ReportIdleness(std::function<Instant()> idle_at) { idle_at_ = std::move(idle_at); }
  struct Idle {
    Instant at;
    uint64_t items = 0;  // Sent by then, with none left over.
  };
  std::optional<Idle> Idleness();

  void PutEvent(Offer& event) override { Put(event, nullptr); }
  void PutGroupEvent(Offer& event, TapGroup& group) override { Put(event, &group); }
  void PutMark(const Item& mark) override;
  void Seal() override;
  void EndAtSeal(const absl::Status& status) override;
  QueueLevel level() const override;
  size_t GiveUpHalf() override;
  bool IsDrained() const override;
  void Yield() override;

  void GiveUp();  // As Sender's.

  // False if the acknowledgement is impossible.
  bool OnAck(const Ack& ack);

  // For the Flusher, which forgets the stream unless the second returns false. A stream is busy if
  // it has sent something by itself since the last look.
  void Flush();
  bool FlushUnlessBusy();
  const std::shared_ptr<Socket>& socket() const { return route_.socket; }

  // Of the few events that are timed.
  struct Times {
    RecentMean bytes;
    RecentMean age_ns;       // When they were queued here, since they were published.
    RecentMean transfer_ns;  // From then until their reader had them, as the peer reports.
  };
  Times& times() { return times_; }
  // The ages of the channels that its events are made from, which count towards their own.
  void SetOrigins(std::vector<std::shared_ptr<const RecentMean>> origins);
  void ReviewSampling(Instant now);
  Backlog backlog() const;
  const PeerLink& link() const { return *route_.link; }

 private:
  void Put(Offer& event, TapGroup* group);
  bool GiveWay(size_t keep_bytes) override;
  EventTiming Time(Offer& event) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Whether an event may have a frame to itself, which is then counted.
  bool MayGoAlone(Instant now, size_t bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // So that in shared memory, a stream that keeps up needs no thread but its producer's.
  void TakeQuietAcks() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Settle() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Network& network_;
  Route route_;  // Only the loop changes it, and under the lock.
  std::function<Instant()> idle_at_;
  Times times_;

  mutable Mutex mutex_;
  Sender sender_ ABSL_GUARDED_BY(mutex_);
  Sender::Outbox outbox_ ABSL_GUARDED_BY(mutex_);
  std::function<void()> on_finished_ ABSL_GUARDED_BY(mutex_);
  SampleStride stride_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::shared_ptr<const RecentMean>> origins_ ABSL_GUARDED_BY(mutex_);
  std::optional<End> end_at_seal_ ABSL_GUARDED_BY(mutex_);
  Instant batches_until_ ABSL_GUARDED_BY(mutex_);
  bool flusher_knows_ ABSL_GUARDED_BY(mutex_) = false;
  uint64_t sent_at_last_look_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SESSION_OUTBOUND_H_
