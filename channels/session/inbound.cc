#include "channels/session/inbound.h"

#include <utility>

namespace dquob {

void Inbound::CountAgainst(std::shared_ptr<QueueMemory> memory) {
  MutexLock lock(mutex_);
  account_.Open(std::move(memory), {.is_receiver = true});
}

void Inbound::SetListener(std::function<void()> listener) {
  MutexLock lock(mutex_);
  listener_ = std::move(listener);
  if (listener_ && !receiver_.empty()) listener_();
}

bool Inbound::OnFrame(const ItemsHeader& header, Frame frame) {
  MutexLock lock(mutex_);
  const bool valid = receiver_.OnFrame(header, std::move(frame));
  account_.Set(receiver_.held(), 0);
  Send(receiver_.UrgentAck());
  Announce();
  return valid;
}

void Inbound::Fail(absl::Status status) {
  MutexLock lock(mutex_);
  receiver_.Fail(std::move(status));
  Announce();
}

void Inbound::Announce() {
  if (!receiver_.empty() && !has_frames_.exchange(true) && listener_) listener_();
}

void Inbound::OnIdle(uint64_t items, Instant when) {
  MutexLock lock(mutex_);
  if (receiver_.received() >= items) idle_at_ = std::max(idle_at_, when);
}

Instant Inbound::IdleAt() {
  MutexLock lock(mutex_);
  return receiver_.empty() ? idle_at_ : Instant::min();
}

bool Inbound::IsClosed() {
  MutexLock lock(mutex_);
  return receiver_.closed();
}

std::optional<ReceivedFrame> Inbound::Take() {
  if (!has_frames()) return std::nullopt;
  MutexLock lock(mutex_);
  std::optional<ReceivedFrame> frame = receiver_.Take();
  has_frames_.store(!receiver_.empty());
  account_.Set(receiver_.held(), 0);
  Send(receiver_.UrgentAck());
  return frame;
}

void Inbound::Acknowledge() {
  MutexLock lock(mutex_);
  Send(receiver_.IdleAck());
}

void Inbound::Resume() {
  MutexLock lock(mutex_);
  Send(receiver_.ResumeAck());
}

void Inbound::Send(const std::optional<Ack>& ack) {
  if (!ack) return;
  writer_->SendAhead({.head = Chunk::CopyOfHeader(*ack)});
}

}  // namespace dquob
