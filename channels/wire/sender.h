#ifndef DQUOB_CHANNELS_WIRE_SENDER_H_
#define DQUOB_CHANNELS_WIRE_SENDER_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "channels/offer.h"
#include "channels/overflow.h"
#include "channels/queue_memory.h"
#include "channels/wire/frame.h"
#include "channels/wire/page_writer.h"

namespace dquob {

// A stream's queue is split between its two ends. The receiver's part is the credit window.
size_t WindowFor(QueueLimits limits);
size_t BacklogFor(QueueLimits limits);

// The sending half of a stream, as a state machine with no socket, lock or clock. It packs items
// into frames, numbers them, spends credit, applies the overflow policy to what has to wait, and
// keeps what was sent until it is acknowledged. Each call appends the frames to send to `out`.
class Sender {
 public:
  using Outbox = std::vector<Frame>;

  // From this size a payload is cheaper to send as a tail of its own than to copy into a batch.
  static constexpr size_t kLargeEventBytes = BlockSource::kLeastBytes;

  // What it holds is counted in `account`, and its batches are in `blocks` while those are shared.
  // Each outlives it, or is null.
  Sender(uint32_t stream, QueueLimits limits, QueueMemory::Account* account = nullptr,
         BlockSource* blocks = nullptr);

  // These two are for before the first event. The second is also for while it is suspended.
  void SetBacklog(size_t bytes);
  void SetWindow(size_t bytes) { limit_ = window_bytes_ = bytes; }
  // For a stream whose limits say that it yields. From now on it drops.
  void Yield() { overflow_ = Overflow::kDrop; }
  // Drops the oldest of what is not yet sent, down to about that size. False if it dropped no
  // event.
  bool GiveWay(size_t keep_bytes);

  // For a stream that drops and has ended: what has no credit becomes Gaps, which go with the End.
  void GiveUp(Outbox& out);

  // With `hold`, an event waits until its batch fills, or a few large ones have gathered, or Flush
  // is called. The streams of one `group` share the bytes of their batches.
  void AddEvent(Offer& event, bool hold, Outbox& out, const EventTiming* timing = nullptr,
                TapGroup* group = nullptr);
  // Progress is always held. Nothing may follow an End.
  void AddMark(const Item& mark, Outbox& out);
  void Flush(Outbox& out);

  // False if it acknowledges what was never sent.
  bool OnAck(const Ack& ack, Outbox& out);

  // For a stream that may lose its session and go on in another. Call it before the first event.
  // It then tells its receiver, with a LateJoin, how far the events reach that it has dropped or
  // has sent in an earlier session.
  void MakeMovable() { is_movable_ = frames_stand_alone_ = true; }
  // The session is lost. What it had not acknowledged becomes a Gap, and nothing is sent.
  void Suspend(const std::string& why);
  // Goes on as a new stream, numbered from 0.
  void MoveTo(uint32_t stream, Outbox& out);

  // Whether something waits only for Flush.
  bool holding() const { return batch_is_held_ || progress_is_held_; }
  // Whether the next small event would join others, however it is added.
  bool has_backlog() const { return !unsent_.empty(); }
  bool ended() const { return ended_; }
  // Whether End was acknowledged.
  bool finished() const { return ended_ && unsent_.empty() && unacknowledged_.empty(); }
  uint32_t stream() const { return stream_; }
  uint64_t items_sent() const { return next_item_; }
  // The charges of the frames that are not acknowledged, and of those that are and wait to be read.
  uint64_t on_the_way() const { return charged_ - acknowledged_charge_; }
  uint64_t unread() const { return acknowledged_charge_ + window_bytes_ - limit_; }
  // Of what is not yet sent.
  const QueueLevel& level() const { return level_; }

 private:
  struct Unsent {
    FrameKind kind = FrameKind::kEvents;
    Chunk head;
    Buffer tail;  // Of a large event.
    // A batch is a stretch of a page, from the payload of its first event.
    std::shared_ptr<const Page> page;
    uint32_t begin = 0;
    uint32_t end = 0;
    bool is_shared = false;
    uint32_t count = 0;
    Progress progress;
    Progress reach;  // The greatest time and step of its events.
    std::optional<Gap> gap;
    QueueMemory::Share share;

    size_t charge() const { return ChargeFor(head.size() + tail.bytes().size() + end - begin); }
  };
  struct Sent {
    Frame frame;
    uint64_t end = 0;                    // One past the number of its last item.
    std::optional<uint64_t> events = 0;  // Those that it holds or stands for, if that is known.
    FrameKind kind = FrameKind::kEvents;
    QueueMemory::Share share;
  };

  size_t Allowance(bool blocks) const {
    return account_ != nullptr ? account_->allowance(blocks) : SIZE_MAX;
  }
  // What is on its way cannot be dropped, so it has the allowance of a blocking queue. It never
  // stops for that without having asked for the acknowledgement that lets it go on.
  bool HasCredit() const {
    return charged_ < limit_ && !is_suspended_ &&
           (!ack_is_asked_ || on_the_way() <= Allowance(/*blocks=*/true));
  }
  size_t MostHeldBytes() const;  // Of large events.
  void Count();
  // False if the event cannot join the last frame.
  bool JoinBatch(Offer& event, const EventTiming* timing, TapGroup& group);
  Unsent NewFrame(Offer& event, bool batches, const EventTiming* timing, TapGroup& group);
  // Gives a batch its tail, or moves it into its head if it is short.
  static Frame Finish(Unsent& frame);
  void Enqueue(Unsent frame);
  Unsent Dequeue();
  void Transmit(Outbox& out);
  void Send(Unsent frame, Outbox& out);
  void Trim();
  void TrimTo(size_t bytes);
  void DropOldest(Overflow policy, const char* why);
  void SendGap(const Gap& gap, Outbox& out);
  void EnqueueMark(const Item& mark);

  uint32_t stream_;
  QueueMemory::Account* const account_;
  BlockSource* const blocks_;
  Overflow overflow_;
  size_t window_bytes_;
  size_t backlog_bytes_ = 0;
  size_t batch_bytes_ = 0;
  // Where frames may be dropped, none can rely on the one before it.
  bool frames_stand_alone_;
  bool is_movable_ = false;
  size_t shared_bytes_ = 0;  // Of the frames that are unsent or unacknowledged.

  PendingGaps losses_;  // They come before `unsent_`.
  std::deque<Unsent> unsent_;
  Progress dequeued_reach_;  // Of all the frames that have been sent or dropped.
  QueueLevel level_;
  bool batch_is_held_ = false;  // The last of `unsent_`.
  size_t last_batch_bytes_ = 0;
  TapGroup alone_;                 // For the events that come with no group.
  std::optional<uint64_t> epoch_;  // Of the last event.
  Progress progress_;
  bool progress_is_held_ = false;
  bool ended_ = false;
  std::optional<End> end_;
  bool is_suspended_ = false;
  bool ack_is_asked_ = false;  // By the last frame.

  std::deque<Sent> unacknowledged_;
  uint64_t next_item_ = 0;
  uint64_t charged_ = 0;
  uint64_t acknowledged_charge_ = 0;
  uint64_t limit_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_WIRE_SENDER_H_
