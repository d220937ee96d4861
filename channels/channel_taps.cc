// Attaching, changing and measuring a channel's taps.
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "channels/channel.h"
#include "channels/tap_set.h"

namespace dquob {

void Channel::Rewire(Taps remove, Taps add) {
  absl::flat_hash_set<const Sink*> carried_on;
  if (!remove.empty()) {
    for (const std::shared_ptr<Tap>& tap : add) carried_on.insert(tap->sink_.get());
  }
  {
    MutexLock lock(mutex_);
    // A seal lets a reader turn to its new tap, whose retained events must be there by then.
    for (const std::shared_ptr<Tap>& tap : add) Add(tap);
    for (const std::shared_ptr<Tap>& tap : remove) {
      if (!std::exchange(tap->attached_, false)) continue;
      taps_->Remove(*tap);
      if (!carried_on.contains(tap->sink_.get())) taps_->Seal(*tap);
    }
  }
  if (!remove.empty()) RoomFreed();
}

bool Channel::AttachIfUnused(const std::shared_ptr<Tap>& tap) {
  MutexLock lock(mutex_);
  if (in_.events > 0 || has_gaps_ || end_) return false;
  Add(tap);
  return true;
}

void Channel::Add(const std::shared_ptr<Tap>& tap) {
  tap->serial_ = ++last_serial_;
  tap->attached_ = true;
  if (tap->sink_->channel_.expired()) {
    tap->sink_->channel_ = weak_from_this();
    CatchUp(*tap);
  }
  taps_->Add(tap, tap->mode_);
}

void Channel::CatchUp(Tap& tap) {
  if (tap.takes_retained_ && retained_ && !tap.mode_.muted) {
    if (retained_->has_evicted()) {
      tap.sink_->PutMark(Gap{.reason = Gap::Reason::kEvicted,
                             .detail = "the channel's retained events outgrew their limit"});
    }
    for (const Retained::Entry& entry : retained_->entries()) {
      Offer event(entry.event.record);
      event.envelope = entry.event.envelope;
      // So they come before whatever reaches the reader's other taps, which may be attached first.
      event.set_arrival(tap.made_);
      tap.earlier_.offered.Count(event.bytes().size());
      if (!tap.Accepts(event)) continue;
      tap.sink_->PutEvent(event);
      tap.earlier_.passed.Count(event.bytes().size());
    }
  }
  if (tap.mode_.wants_progress && progress_ != Progress()) tap.sink_->PutMark(progress_);
  if (end_) tap.sink_->PutMark(*end_);
}

void Channel::SetMode(Tap& tap, TapMode mode) {
  MutexLock lock(mutex_);
  const bool starts_following = mode.wants_progress && !tap.mode_.wants_progress;
  tap.mode_ = mode;
  if (!tap.attached_) return;
  taps_->SetMode(tap, mode);
  if (starts_following && !end_ && progress_ != Progress()) tap.sink_->PutMark(progress_);
}

std::optional<Nanos> Channel::InlineRoom() const { return std::nullopt; }

void Channel::ForgetRetained() {
  MutexLock lock(mutex_);
  if (retained_) retained_->Clear();
}

void Channel::CountRefused() {
  MutexLock lock(mutex_);
  ++refused_;
}

bool Channel::ended() const {
  MutexLock lock(mutex_);
  return end_.has_value();
}

size_t Channel::tap_count() const {
  MutexLock lock(mutex_);
  return taps_->size();
}

TapStats Channel::StatsOf(const Tap& tap) const {
  const QueueLevel level = tap.sink_->level();
  MutexLock lock(mutex_);
  TapStats stats = taps_->StatsOf(tap);
  stats.queue = level;
  return stats;
}

ChannelTotals Channel::totals() const {
  ChannelTotals totals;
  {
    MutexLock lock(mutex_);
    taps_->AddTotals(totals);
    totals.in = in_;
    totals.refused = refused_;
    totals.taps = taps_->size();
    totals.inline_ns = taps_->mean_ns();
  }
  // A few at a time, so that the publisher does not wait for them all.
  std::vector<std::shared_ptr<Sink>> sinks;
  for (uint64_t after = 0;; sinks.clear()) {
    {
      MutexLock lock(mutex_);
      taps_->SomeSinks(after, sinks);
    }
    if (sinks.empty()) return totals;
    for (const std::shared_ptr<Sink>& sink : sinks) {
      const QueueLevel level = sink->level();
      totals.queues.events += level.events;
      totals.queues.bytes += level.bytes;
      totals.queues.lost += level.lost;
    }
  }
}

}  // namespace dquob
