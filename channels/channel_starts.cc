// What a reader is given when it comes to a channel, and what the channel keeps for that.
#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "channels/channel.h"
#include "channels/deferred/inline_limit.h"
#include "channels/late_join.h"
#include "channels/seam.h"

namespace dquob {
namespace {

// Gaps with more reasons and details than this are merged into the last.
constexpr size_t kMostLastingGaps = 8;

}  // namespace

void Channel::CatchUp(Tap& tap) {
  if (const auto fetched = std::exchange(tap.start_.fetched, nullptr)) {
    for (const Item& item : *fetched) Give(tap, item, tap.start_.made);
  } else if (!tap.mode_.muted) {
    GiveWhatIsOwed(tap);
  }
  if (tap.mode_.wants_progress && progress_ != Progress()) tap.sink_->PutMark(progress_);
  if (end_) tap.sink_->PassMark(*end_);
}

void Channel::GiveWhatIsOwed(Tap& tap) {
  StartLog::Owed owed;
  if (const std::optional<Instant> since = tap.start_.since) {
    DateUnstamped();
    ExpireLastingGaps();
    owed = log_.OwedSince(*since);
    if (owed.unseen) tap.sink_->PutMark(LateJoin(*owed.unseen));
    if (owed.missed && tells_missed_starts_) tap.sink_->PassMark(*owed.missed);
    for (const Gap& gap : lasting_gaps_) tap.sink_->PassMark(gap);
    // Only the next event shows how far dropped ones reach, and so which windows they leave
    // partial.
    if (last_drop_ && last_drop_->second == in_.events && tap.mode_.wants_progress && !end_ &&
        !owed.missed && owed.kept.empty()) {
      tap.sink_->PassMark(
          Gap{.reason = last_drop_->first, .detail = "just before this reader came"});
    }
  }
  if (tap.start_.takes_retained) GiveRetained(tap, owed);
  for (const StartLog::Entry* entry : owed.kept) Give(tap, entry->item, entry->arrival);
}

void Channel::GiveRetained(Tap& tap, const StartLog::Owed& owed) {
  if (!retained_) return;
  if (retained_->has_evicted()) {
    tap.sink_->PutMark(Gap{.reason = Gap::Reason::kEvicted,
                           .detail = "the channel's retained events outgrew their limit"});
  }
  const auto identity = [](const Event& event) {
    return std::pair(event.envelope.producer.epoch(), event.envelope.sequence);
  };
  absl::flat_hash_set<std::pair<uint64_t, uint64_t>> to_come;
  for (const StartLog::Entry* entry : owed.kept) {
    if (const Event* event = entry->item.event()) to_come.insert(identity(*event));
  }
  for (const Retained::Entry& entry : retained_->entries()) {
    if (!to_come.contains(identity(entry.event))) Give(tap, entry.event, tap.start_.made);
  }
}

void Channel::Give(Tap& tap, const Item& item, Instant arrival) {
  const Event* event = item.event();
  if (event == nullptr) return tap.sink_->PassMark(item);
  Offer offer(event->record);
  offer.envelope = event->envelope;
  offer.set_arrival(arrival);
  tap.earlier_.offered.Count(offer.bytes().size());
  if (!tap.Accepts(offer)) return;
  tap.sink_->PutEvent(offer);
  tap.earlier_.passed.Count(offer.bytes().size());
}

void Channel::NoteGap(const Gap& gap) {
  if (gap.reason == kSeam) return;
  log_.Note(gap);
  if (gap.reason == kLateJoin) return;
  has_gaps_ = true;
  if (gap.reason == Gap::Reason::kSlowSubscriber || gap.reason == Gap::Reason::kSuperseded) {
    last_drop_ = {gap.reason, in_.events};
  }
  if (!gap.until) return;
  if (on_lasting_gap_) std::exchange(on_lasting_gap_, nullptr)();
  ExpireLastingGaps();
  auto same = std::ranges::find(lasting_gaps_, gap.detail, &Gap::detail);
  if (same == lasting_gaps_.end() && lasting_gaps_.size() < kMostLastingGaps) {
    return lasting_gaps_.push_back(gap);
  }
  MergeInto(same != lasting_gaps_.end() ? *same : lasting_gaps_.back(), gap);
}

void Channel::ExpireLastingGaps() {
  std::erase_if(lasting_gaps_, [progress = progress_](const Gap& gap) {
    const Progress until = gap.until.value_or(Progress());
    return progress.time_ns > until.time_ns || progress.step > until.step;
  });
}

// An event that nobody wanted was not stamped. It is no later than now.
void Channel::DateUnstamped() {
  if (!std::exchange(has_unstamped_, false) || !stamping_ || !stamping_->from_clock) return;
  log_.NoteUnseen({.time_ns = std::max(progress_.time_ns, clock_.WallNs())});
}

void Channel::Keep(const Keeping& keeping, std::function<void()> on_full) {
  {
    MutexLock lock(mutex_);
    if (keeping.what == Keeping::What::kEverything) DateUnstamped();
    log_.Keep(keeping, [weak = weak_from_this()](size_t /*keep_bytes*/) {
      const std::shared_ptr<Channel> self = weak.lock();
      if (self == nullptr) return false;
      MutexLock giving_way(self->mutex_);
      self->log_.GiveWay();
      return false;  // No reader has lost anything yet, and none may come.
    });
    on_full_ = std::move(on_full);
    // Whoever waits may have begun to under an allowance that has risen since.
    if (LogIsFull()) return;
  }
  RoomFreed();
}

void Channel::ForgetPast() {
  {
    MutexLock lock(mutex_);
    log_.Clear();
    lasting_gaps_.clear();
    last_drop_.reset();
  }
  RoomFreed();
}

void Channel::KeepOnlyValid(const Schema& schema) {
  const auto is_valid = [&](const Event* event) {
    return event == nullptr || schema.Verify(event->record.bytes()).ok();
  };
  {
    MutexLock lock(mutex_);
    if (retained_ &&
        !std::ranges::all_of(retained_->entries(), is_valid,
                             [](const Retained::Entry& entry) { return &entry.event; })) {
      retained_->Clear();
      retained_->NoteLoss();
    }
    if (std::ranges::all_of(log_.OwedSince(Instant::min()).kept, is_valid,
                            [](const StartLog::Entry* entry) { return entry->item.event(); })) {
      return;
    }
    log_.GiveUp();
  }
  RoomFreed();
}

void Channel::HideMissedStarts() {
  MutexLock lock(mutex_);
  tells_missed_starts_ = false;
}

Instant Channel::latest_start() const {
  MutexLock lock(mutex_);
  return log_.latest_start();
}

StartLog::Summary Channel::Summary() {
  MutexLock lock(mutex_);
  return log_.Summarise();
}

void Channel::NoteUnseen(Progress unseen) {
  MutexLock lock(mutex_);
  log_.NoteUnseen(unseen);
}

bool Channel::has_lasting_gaps() {
  MutexLock lock(mutex_);
  ExpireLastingGaps();
  return !lasting_gaps_.empty();
}

void Channel::OnLastingGap(std::function<void()> notify) {
  MutexLock lock(mutex_);
  on_lasting_gap_ = std::move(notify);
}

bool Channel::has_undelivered() const {
  MutexLock lock(mutex_);
  return blocked_publishers_ > 0 || (limit_ != nullptr && !limit_->deferred_taps()->idle());
}

bool Channel::is_held_up() const {
  MutexLock lock(mutex_);
  return !end_ &&
         (blocked_publishers_ > 0 || timed_out_at_ == in_.events || !room_waiters_.empty());
}

}  // namespace dquob
