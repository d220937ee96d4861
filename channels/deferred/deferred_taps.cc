#include "channels/deferred/deferred_taps.h"

#include <new>
#include <utility>

namespace dquob {
namespace {

// How quickly memory is copied, roughly.
constexpr uint64_t kBytesCopiedPerNs = 8;
constexpr size_t kLeastBytesWorthSparing = size_t{64} << 10;

}  // namespace

std::optional<Instant> DeferredTaps::Peek() const {
  MutexLock lock(mutex_);
  return backlog_.next_arrival();
}

void DeferredTaps::ServeOne() {
  bool may_have_room = false;
  {
    MutexLock serving(serving_);
    may_have_room = ServeNext();
  }
  if (!may_have_room || !room_wanted_.exchange(false)) return;
  if (const std::shared_ptr<Channel> channel = channel_.lock()) channel->RoomFreed();
}

// Says whether a publisher that waits should try again.
bool DeferredTaps::ServeNext() {
  std::optional<DeferredBacklog::Entry> entry;
  {
    MutexLock lock(mutex_);
    entry = backlog_.Take();
  }
  if (!entry) return true;
  if (entry->change) {
    entry->change(taps_);
  } else if (Event* event = entry->item.event()) {
    Offer offer(std::move(event->record));
    offer.envelope = event->envelope;
    offer.set_arrival(entry->arrival);
    Serve(offer, entry->is_wanted);
  } else {
    if (entry->dropped > 0) taps_.CountLost(entry->dropped);
    if (!taps_.PutMark(entry->item)) has_full_taps_ = true;
  }
  MutexLock lock(mutex_);
  idle_ = backlog_.empty();
  return entry->change != nullptr || backlog_.IsHalfEmpty(blockers_);
}

void DeferredTaps::Serve(Offer& event, bool is_wanted) {
  const Instant start = clock_();
  const bool matches = taps_.Match(event);
  taps_.Deliver(event);
  if (matches && !taps_.NoteFull(event.bytes().size())) has_full_taps_ = true;
  wanted_only_here_ += matches && !is_wanted ? 1 : 0;
  ns_served_ += Nanos(clock_() - start).count();
  ++events_served_;
}

void DeferredTaps::Drain() {
  MutexLock serving(serving_);
  while (!idle_) ServeNext();
}

void DeferredTaps::Close() {
  closed_ = true;
  wake_();
}

bool DeferredTaps::HasRoomFor(const Offer& event) {
  if (blockers_ == 0) return true;
  {
    MutexLock lock(mutex_);
    if (!backlog_.Fits(event.bytes().size(), blockers_)) {
      room_wanted_ = true;
      return false;
    }
  }
  if (!has_full_taps_) return true;
  MutexLock serving(serving_);
  has_full_taps_ = !taps_.FullHaveRoom(event.bytes().size());
  if (!taps_.FullWant(event)) return true;
  // The tap's sink says when it has room, but not that it has been detached.
  room_wanted_ = true;
  return false;
}

void DeferredTaps::PutEvent(Offer& event, bool is_wanted) {
  const size_t bytes = event.bytes().size();
  if (bytes >= kLeastBytesWorthSparing && event.is_borrowed() && idle_) {
    MutexLock serving(serving_);
    // Queueing it would mean a copy, which would take the publisher longer than the taps do.
    if (events_served_ > 0 && bytes / kBytesCopiedPerNs > ns_served_ / events_served_) {
      return Serve(event, is_wanted);
    }
  }
  try {
    Put({.item = Event{event.envelope, event.record()},
         .arrival = event.arrival(),
         .is_wanted = is_wanted});
  } catch (const std::bad_alloc&) {
    PutMark(OutOfMemory());
  }
}

void DeferredTaps::PutMark(const Item& mark) { Put({.item = mark, .arrival = Now()}); }

void DeferredTaps::PutChange(Change change) {
  Put({.change = std::move(change), .arrival = Now()});
}

void DeferredTaps::Put(DeferredBacklog::Entry entry) {
  {
    MutexLock lock(mutex_);
    backlog_.Add(std::move(entry), blockers_);
    if (!idle_.exchange(false)) return;
  }
  wake_();
}

void DeferredTaps::Release(Tap& tap) {
  MutexLock serving(serving_);
  taps_.Remove(tap);
  ++releases_;
}

std::optional<TapStats> DeferredTaps::StatsOf(const Tap& tap, uint64_t releases) const {
  MutexLock serving(serving_);
  if (releases != releases_) return std::nullopt;
  return taps_.StatsOf(tap);
}

void DeferredTaps::AddTotals(ChannelTotals& totals) const {
  MutexLock serving(serving_);
  const uint64_t wanted = totals.wanted + wanted_only_here_;
  taps_.AddTotals(totals);
  totals.wanted = wanted;
  totals.deferred = events_served_;
  MutexLock lock(mutex_);
  totals.queues.events += backlog_.level().events;
  totals.queues.bytes += backlog_.level().bytes;
  totals.queues.lost += backlog_.level().lost;
}

}  // namespace dquob
