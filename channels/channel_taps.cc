// Attaching, changing and measuring a channel's taps.
#include <algorithm>
#include <utility>

#include "channels/channel.h"

namespace dquob {

void Channel::Rewire(Taps remove, Taps add) {
  {
    MutexLock lock(mutex_);
    const auto is_carried_on = [&](const Tap& old) {
      return std::ranges::any_of(add, [&](const auto& tap) { return tap->sink_ == old.sink_; });
    };
    for (const std::shared_ptr<Tap>& tap : remove) {
      if (std::erase(taps_, tap) == 0) continue;
      Listen(*tap, false);
      totals_.predicate_ns += Measure(*tap).predicate_ns;
      if (is_carried_on(*tap)) continue;
      totals_.queues.lost += tap->sink_->level().lost;
      tap->sink_->Seal();
    }
    for (const std::shared_ptr<Tap>& tap : add) {
      taps_.push_back(tap);
      Listen(*tap, !tap->mode_.muted);
      if (!tap->sink_->channel_.expired()) continue;
      tap->sink_->channel_ = weak_from_this();
      CatchUp(*tap, /*with_retained=*/remove.empty());
    }
    IndexTaps();
  }
  if (!remove.empty()) RoomFreed();
}

void Channel::CatchUp(Tap& tap, bool with_retained) {
  if (with_retained && retained_ && tap.listening_) {
    if (retained_->has_evicted()) {
      tap.sink_->PutMark(Gap{.reason = Gap::Reason::kEvicted,
                             .detail = "the channel's retained events outgrew their limit"});
    }
    for (const Retained::Entry& entry : retained_->entries()) {
      Offer event(entry.event.record);
      event.envelope = entry.event.envelope;
      tap.offered_before_.Count(event.bytes().size());
      if (!tap.Accepts(event)) continue;
      tap.sink_->PutEvent(event);
      tap.passed_.Count(event.bytes().size());
    }
  }
  if (tap.mode_.wants_progress && progress_ != Progress()) tap.sink_->PutMark(progress_);
  if (end_) tap.sink_->PutMark(*end_);
}

void Channel::SetMode(Tap& tap, TapMode mode) {
  MutexLock lock(mutex_);
  const bool starts_following = mode.wants_progress && !tap.mode_.wants_progress;
  tap.mode_ = mode;
  if (std::ranges::none_of(taps_, [&](const auto& own) { return own.get() == &tap; })) return;
  Listen(tap, !mode.muted);
  if (starts_following && !end_ && progress_ != Progress()) tap.sink_->PutMark(progress_);
  IndexTaps();
}

void Channel::Listen(Tap& tap, bool listening) {
  if (tap.listening_) tap.offered_before_ += totals_.in - tap.listening_since_;
  tap.listening_ = listening;
  tap.listening_since_ = totals_.in;
}

void Channel::IndexTaps() {
  listening_.clear();
  following_progress_.clear();
  predicates_read_time_ = false;
  for (const std::shared_ptr<Tap>& tap : taps_) {
    if (tap->mode_.wants_progress) following_progress_.push_back(tap.get());
    if (!tap->listening_) continue;
    listening_.push_back(tap.get());
    predicates_read_time_ |= tap->predicate_ != nullptr && tap->predicate_->ReadsTime();
  }
  matched_.clear();
  matched_.reserve(listening_.capacity());
}

void Channel::ForgetRetained() {
  MutexLock lock(mutex_);
  if (retained_) retained_->Clear();
}

void Channel::CountRefused() {
  MutexLock lock(mutex_);
  ++totals_.refused;
}

bool Channel::ended() const {
  MutexLock lock(mutex_);
  return end_.has_value();
}

size_t Channel::tap_count() const {
  MutexLock lock(mutex_);
  return taps_.size();
}

TapStats Channel::Measure(const Tap& tap) const {
  TapStats stats{.offered = tap.offered_before_, .passed = tap.passed_};
  if (tap.listening_) stats.offered += totals_.in - tap.listening_since_;
  stats.predicate_ns =
      static_cast<uint64_t>(tap.mean_predicate_ns_ * static_cast<double>(stats.offered.events));
  stats.queue = tap.sink_->level();
  return stats;
}

TapStats Channel::StatsOf(const Tap& tap) const {
  MutexLock lock(mutex_);
  return Measure(tap);
}

ChannelTotals Channel::totals() const {
  MutexLock lock(mutex_);
  ChannelTotals totals = totals_;
  totals.taps = taps_.size();
  for (const std::shared_ptr<Tap>& tap : taps_) {
    const TapStats stats = Measure(*tap);
    totals.predicate_ns += stats.predicate_ns;
    totals.queues.events += stats.queue.events;
    totals.queues.bytes += stats.queue.bytes;
    totals.queues.lost += stats.queue.lost;
  }
  return totals;
}

}  // namespace dquob
