#ifndef DQUOB_CHANNELS_SESSION_INBOUND_H_
#define DQUOB_CHANNELS_SESSION_INBOUND_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "base/sync.h"
#include "channels/queue_memory.h"
#include "channels/session/frame_writer.h"
#include "channels/session/peer_link.h"
#include "channels/wire/receiver.h"

namespace dquob {

// A stream from another node. It drives a Receiver, between whichever thread reads the socket and
// the one that takes the frames.
class Inbound {
 public:
  // Without a `link`, nothing is measured.
  Inbound(std::shared_ptr<FrameWriter> writer, uint32_t stream, size_t window_bytes,
          std::shared_ptr<PeerLink> link = nullptr)
      : writer_(std::move(writer)),
        link_(std::move(link)),
        stream_(stream),
        receiver_(stream, window_bytes) {}

  // Counts the frames that wait here. Call it before any arrives.
  void CountAgainst(std::shared_ptr<QueueMemory> memory);

  // `listener` is called, with a lock held, when Take has something again.
  void SetListener(std::function<void()> listener);

  // False if the sender broke the protocol.
  bool OnFrame(const ItemsHeader& header, Frame frame);
  void Fail(absl::Status status);
  void Acknowledge();
  void Resume();

  // The stream's producers had nothing to send at `when` but its first `items`.
  void OnIdle(uint64_t items, Instant when);
  // The latest such time that holds for the frames that have been taken; Instant::min() if none.
  Instant IdleAt();

  bool has_frames() const { return has_frames_.load(); }
  // Whether its last item has arrived, taken or not.
  bool IsClosed();
  std::optional<ReceivedFrame> Take();
  // For whoever takes the frames, on coming to a timed event. Gives its age, if that can be known.
  std::optional<double> OnTimedEvent(const EventTiming& timing) {
    return link_ != nullptr ? link_->OnTimedEvent(stream_, timing) : std::nullopt;
  }

 private:
  void Send(const std::optional<Ack>& ack) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Announce() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::shared_ptr<FrameWriter> writer_;
  const std::shared_ptr<PeerLink> link_;
  const uint32_t stream_;
  std::atomic<bool> has_frames_ = false;

  Mutex mutex_;
  Receiver receiver_ ABSL_GUARDED_BY(mutex_);
  QueueMemory::Account account_ ABSL_GUARDED_BY(mutex_);
  Instant idle_at_ ABSL_GUARDED_BY(mutex_) = Instant::min();
  std::function<void()> listener_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SESSION_INBOUND_H_
