// The path that each event takes. See also channel_taps.cc and channel_stats.cc.
#include "channels/channel.h"

#include <algorithm>
#include <new>
#include <string>
#include <utility>

#include "base/status.h"
#include "channels/deferred/inline_limit.h"
#include "channels/tap_set.h"

namespace dquob {
namespace {

// A busy channel passes its progress on this often, in events; a quiet one relies on FlushProgress.
constexpr uint64_t kProgressEvery = 64;
// With more taps than this to tell, it does so less often, which keeps the cost for each event.
constexpr uint64_t kFollowersPerBeat = 8;

absl::Status WhyClosed(const End& end) {
  return end.status.ok() ? absl::FailedPreconditionError("the channel is closed") : end.status;
}

}  // namespace

Channel::Channel(std::optional<Stamping> stamping, std::optional<Retained> retained,
                 const TimeSource& clock)
    : clock_(clock),
      taps_(std::make_unique<TapSet>()),
      stamping_(stamping),
      retained_(std::move(retained)) {}

Channel::~Channel() = default;

absl::Status Channel::Publish(Offer& event, const Stamps& stamps, absl::Duration timeout) {
  MutexLock lock(mutex_);
  taps_->Warm();
  std::optional<Instant> deadline;
  // Taps, parameters and the clock may all change during a wait, so each try starts afresh.
  while (true) {
    if (end_) return WhyClosed(*end_);
    if (!LogIsFull() && Admit(event, stamps)) break;
    if (!deadline) deadline = DeadlineAfter(timeout);
    ++blocked_publishers_;
    const bool in_time = room_.Wait(mutex_, *deadline);
    --blocked_publishers_;
    if (!in_time) return NoRoom();
  }
  Conclude(event, stamps);
  return absl::OkStatus();
}

absl::StatusOr<bool> Channel::Wants(Offer& scalars, const Stamps& stamps) {
  MutexLock lock(mutex_);
  if (end_) return WhyClosed(*end_);
  if (retained_ || witness_ || log_.is_keeping() ||
      (limit_ != nullptr && limit_->deferred_count() > 0))
    return true;
  Stamp(scalars, stamps);
  StampFromClock(scalars);
  if (taps_->CouldWant(scalars)) return true;
  Conclude(scalars, stamps);
  return false;
}

[[gnu::always_inline]] inline void Channel::Conclude(Offer& event, const Stamps& stamps) {
  Note(event);
  Raise(progress_, stamping_->After(event.envelope, stamps.step.has_value()));
  if (in_.events % kProgressEvery == 0 &&
      in_.events / kProgressEvery % (1 + FollowerCount() / kFollowersPerBeat) == 0) {
    SendProgress();
  }
}

[[gnu::noinline]] absl::Status Channel::NoRoom() {
  timed_out_at_ = in_.events;
  const Sink* full = taps_->FindFull();
  if (full == nullptr && limit_ != nullptr) full = limit_->FindFull();
  std::string reader = full != nullptr ? full->reader() : "";
  if (log_.is_full()) reader = "a reader that is on its way";
  return absl::DeadlineExceededError(
      Cat("a blocking subscriber has no room", reader.empty() ? "" : ": it is ", reader));
}

[[gnu::always_inline]] inline bool Channel::Admit(Offer& event, const Stamps& stamps) {
  Stamp(event, stamps);
  if (limit_ != nullptr && limit_->Intervenes()) {
    StampFromClock(event);
    return limit_->Admit(event);
  }
  // If no predicate reads the time, an event that nobody wants costs no look at the clock.
  const bool may_keep = retained_ || witness_ || log_.is_keeping();
  const bool stamps_first = taps_->reads_time() || may_keep;
  if (stamps_first) StampFromClock(event);
  if (taps_->Match(event)) {
    if (!taps_->MatchedHaveRoom(event.bytes().size())) return false;
    if (!stamps_first) StampFromClock(event);
    event.has_one_keeper = !may_keep && taps_->matched_count() == 1;
  } else {
    has_unstamped_ |= !stamps_first;
  }
  taps_->Deliver(event);
  return true;
}

[[gnu::always_inline]] inline void Channel::Note(Offer& event) {
  try {
    log_.Note(event);
    if (retained_) retained_->Keep({event.envelope, event.record()});
    if (witness_ && !witness_(event)) witness_ = nullptr;
  } catch (const std::bad_alloc&) {
    NoteUnkept(event);
  }
  in_.Count(event.bytes().size());
}

// What is kept and retained would be incomplete or stale, so later readers get a Gap instead.
[[gnu::noinline]] void Channel::NoteUnkept(const Offer& event) {
  log_.GiveUp();
  log_.NoteUnseen({event.envelope.time_ns, event.envelope.step});
  if (!retained_) return;
  retained_->Clear();
  retained_->NoteLoss();
}

void Channel::Stamp(Offer& event, const Stamps& stamps) {
  Envelope& envelope = event.envelope;
  envelope.producer = stamping_->producer;
  envelope.sequence = in_.events;
  envelope.step = stamps.step.value_or(first_step_ + static_cast<int64_t>(envelope.sequence));
  envelope.late_step = envelope.step < progress_.step;
  if (!stamping_->from_clock) {
    envelope.time_ns = stamps.time_ns;
    envelope.late_time = envelope.time_ns < progress_.time_ns;
  }
}

void Channel::StampFromClock(Offer& event) {
  if (!stamping_->from_clock) return;
  // The wall clock can be set back; timestamps then stand still until it has caught up.
  progress_.time_ns = std::max(progress_.time_ns, clock_.WallNs());
  event.envelope.time_ns = progress_.time_ns;
}

void Channel::MarkIfLate(Envelope& envelope) const {
  envelope.late_time |= envelope.time_ns < progress_.time_ns;
  envelope.late_step |= envelope.step < progress_.step;
}

[[gnu::always_inline]] inline bool Channel::ForwardOne(Offer& event) {
  MarkIfLate(event.envelope);
  event.has_one_keeper = false;  // The caller may give it to other channels too.
  const bool is_wanted = taps_->Match(event);
  taps_->Deliver(event);
  Note(event);
  last_event_bytes_ = event.bytes().size();
  return !is_wanted || taps_->NoteFull(last_event_bytes_);
}

bool Channel::Forward(Offer& event) {
  MutexLock lock(mutex_);
  return end_ || (ForwardOne(event) && !LogIsFull());
}

Room Channel::Forward(EventRun run) {
  MutexLock lock(mutex_);
  taps_->Warm();
  Room room;
  if (end_) return room;
  while (!run.empty()) {
    size_t count = ForwardRoutine(run);
    if (count > 0) {
      room.is_full |= !taps_->NoteFull(last_event_bytes_);
    } else {
      Offer event = run[count++].ToOffer();
      room.is_full |= !ForwardOne(event);
    }
    room.bytes = std::min(room.bytes, taps_->SpareOfMatched());
    run = run.subspan(count);
  }
  room.is_full = room.is_full || LogIsFull();
  if (log_.is_keeping()) room.bytes = 0;
  return room;
}

size_t Channel::ForwardRoutine(EventRun run) {
  if (retained_ || witness_) return 0;
  Traffic traffic;
  for (RunEvent& each : run.first(std::min(run.size(), taps_->untested_events()))) {
    if (!log_.NoteIfRoutine(each.event.envelope)) break;
    MarkIfLate(each.event.envelope);
    last_event_bytes_ = each.event.record.bytes().size();
    traffic.Count(last_event_bytes_);
  }
  if (traffic.events == 0) return 0;
  in_ += traffic;
  taps_->DeliverUntested(run.first(traffic.events), traffic);
  return traffic.events;
}

bool Channel::Forward(const Item& mark) {
  {
    MutexLock lock(mutex_);
    if (end_) return true;
    if (const Progress* progress = mark.progress()) {
      Raise(progress_, *progress);
      SendProgress();
      return true;
    }
    if (const End* end = mark.end()) {
      SendProgress();
      end_ = *end;
    }
    if (const Gap* gap = mark.gap()) NoteGap(*gap);
    const bool has_room = taps_->PutMark(mark);
    if (limit_ != nullptr) limit_->PutMark(mark);
    if (!end_) return has_room;
    if (on_end_) room_waiters_.push_back(std::exchange(on_end_, nullptr));
  }
  RoomFreed();
  return true;
}

bool Channel::FlushProgress() {
  MutexLock lock(mutex_);
  if (end_) return false;
  SendProgress();
  return FollowerCount() > 0;
}

size_t Channel::FollowerCount() const {
  return taps_->follower_count() + (limit_ != nullptr ? limit_->follower_count() : 0);
}

void Channel::SendProgress() {
  if (FollowerCount() == 0) return;
  if (stamping_ && stamping_->from_clock) {
    progress_.time_ns = std::max(progress_.time_ns, clock_.WallNs());
  }
  if (progress_ == sent_progress_) return;
  sent_progress_ = progress_;
  taps_->PutMark(progress_);
  if (limit_ != nullptr) limit_->PutMark(progress_);
}

bool Channel::HasRoom(std::function<void()> notify) {
  MutexLock lock(mutex_);
  if (end_ || (taps_->FullHaveRoom(last_event_bytes_) && !LogIsFull())) return true;
  room_waiters_.push_back(std::move(notify));
  return false;
}

void Channel::RoomFreed() {
  std::vector<std::function<void()>> waiters;
  {
    MutexLock lock(mutex_);
    waiters.swap(room_waiters_);
  }
  room_.NotifyAll();
  for (const std::function<void()>& notify : waiters) notify();
}

}  // namespace dquob
