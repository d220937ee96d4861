#include "scheduler/ready_queue.h"

namespace dquob {

void ReadyQueue::Offer(Ticket& ticket, const Head& head, Instant now) {
  const Slot slot{policy_.Rank(head), &ticket};
  if (ticket.position_ != Ticket::kNotQueued) {
    if (slot.rank < heap_[ticket.position_].rank) Settle(slot, ticket.position_);
    return;
  }
  ticket.since_ = now;
  ticket.older_ = newest_;
  ticket.newer_ = nullptr;
  (newest_ != nullptr ? newest_->newer_ : oldest_) = &ticket;
  newest_ = &ticket;
  heap_.emplace_back();
  Settle(slot, heap_.size() - 1);
}

ReadyQueue::Ticket* ReadyQueue::Take(Instant now) {
  if (empty()) return nullptr;
  Ticket* taken = now - oldest_->since_ >= policy_.age_limit ? oldest_ : heap_.front().ticket;
  (taken->older_ != nullptr ? taken->older_->newer_ : oldest_) = taken->newer_;
  (taken->newer_ != nullptr ? taken->newer_->older_ : newest_) = taken->older_;
  const size_t position = std::exchange(taken->position_, Ticket::kNotQueued);
  const Slot last = heap_.back();
  heap_.pop_back();
  if (last.ticket != taken) Settle(last, position);
  return taken;
}

void ReadyQueue::Settle(Slot slot, size_t position) {
  const auto fill_from = [&](size_t from) {
    heap_[position] = heap_[from];
    heap_[position].ticket->position_ = position;
    position = from;
  };
  while (position > 0 && slot < heap_[(position - 1) / 2]) fill_from((position - 1) / 2);
  for (size_t child = 2 * position + 1; child < heap_.size(); child = 2 * position + 1) {
    if (child + 1 < heap_.size() && heap_[child + 1] < heap_[child]) ++child;
    if (!(heap_[child] < slot)) break;
    fill_from(child);
  }
  heap_[position] = slot;
  slot.ticket->position_ = position;
}

}  // namespace dquob
