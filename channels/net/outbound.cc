#include "channels/net/outbound.h"

#include <utility>

namespace dquob {

Outbound::Outbound(Network& network, std::shared_ptr<Socket> socket, std::string peer,
                   std::shared_ptr<Pace> pace, uint32_t stream, QueueLimits limits,
                   std::function<void()> on_finished)
    : Sink({limits.overflow, BacklogFor(limits)}),
      network_(network),
      socket_(std::move(socket)),
      peer_(std::move(peer)),
      pace_(std::move(pace)),
      sender_(stream, limits),
      on_finished_(std::move(on_finished)) {}

void Outbound::PutEvent(Offer& event) {
  MutexLock lock(mutex_);
  sender_.AddEvent(event, /*hold=*/sender_.has_backlog() || !pace_->TakeFrame(Now()), outbox_);
  Settle();
  Filled(sender_.level().bytes);
}

void Outbound::PutMark(const Item& mark) {
  MutexLock lock(mutex_);
  sender_.AddMark(mark, outbox_);
  Settle();
  Filled(sender_.level().bytes);
}

void Outbound::Settle() {
  if (!outbox_.empty()) {
    // What a cut link loses is sent again when the peer resumes.
    socket_->Send(peer_, outbox_);
    outbox_.clear();
  }
  if (flusher_knows_ || !sender_.holding()) return;
  flusher_knows_ = true;
  sent_at_last_look_ = sender_.items_sent();
  network_.flusher.Remember(weak_from_this());
}

bool Outbound::OnAck(const Ack& ack) {
  {
    MutexLock lock(mutex_);
    if (!sender_.OnAck(ack, outbox_)) return false;
    Settle();
    Emptied(sender_.level().bytes);
    if (sender_.finished() && on_finished_) network_.loop.Post(std::exchange(on_finished_, {}));
  }
  AnnounceRoom();
  return true;
}

void Outbound::Flush() {
  {
    MutexLock lock(mutex_);
    flusher_knows_ = false;
    sender_.Flush(outbox_);
    Settle();
    Emptied(sender_.level().bytes);
  }
  AnnounceRoom();
}

bool Outbound::FlushUnlessBusy() {
  {
    MutexLock lock(mutex_);
    const uint64_t sent = sender_.items_sent();
    if (std::exchange(sent_at_last_look_, sent) != sent) return false;
  }
  Flush();
  return true;
}

QueueLevel Outbound::level() const {
  MutexLock lock(mutex_);
  return sender_.level();
}

}  // namespace dquob
