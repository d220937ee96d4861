// The path that each event takes. Attaching and measuring taps is in channel_taps.cc.
#include "channels/channel.h"

#include <algorithm>
#include <utility>

namespace dquob {
namespace {

// A busy channel passes its progress on this often, in events; a quiet one relies on FlushProgress.
constexpr uint64_t kProgressEvery = 64;
// One predicate is timed this often, in events. It runs several times, as it is quicker than the
// clock.
constexpr uint64_t kSampleEvery = 512;
constexpr int kSampleRuns = 8;

}  // namespace

absl::Status Channel::Publish(Offer& event, const Stamps& stamps, absl::Duration timeout) {
  MutexLock lock(mutex_);
  std::optional<Instant> deadline;
  while (true) {
    if (end_) {
      return end_->status.ok() ? absl::FailedPreconditionError("the channel is closed")
                               : end_->status;
    }
    // Taps, parameters and the clock may all change during a wait, so each try starts afresh.
    Stamp(event, stamps);
    Match(event);
    if (MatchedHaveRoom(event.bytes().size())) break;
    if (!deadline) deadline = DeadlineAfter(timeout);
    if (!room_.Wait(mutex_, *deadline)) {
      return absl::DeadlineExceededError("a blocking subscriber has no room");
    }
  }
  if (stamping_->from_clock && !predicates_read_time_ && (!matched_.empty() || retained_)) {
    StampFromClock(event);
  }
  Deliver(event);
  Raise(progress_, stamping_->After(event.envelope, stamps.step.has_value()));
  if (totals_.in.events % kProgressEvery == 0) SendProgress();
  return absl::OkStatus();
}

void Channel::Stamp(Offer& event, const Stamps& stamps) {
  Envelope& envelope = event.envelope;
  envelope.producer = stamping_->producer;
  envelope.sequence = totals_.in.events;
  envelope.step = stamps.step.value_or(static_cast<int64_t>(envelope.sequence));
  envelope.late_step = envelope.step < progress_.step;
  if (!stamping_->from_clock) {
    envelope.time_ns = stamps.time_ns;
    envelope.late_time = envelope.time_ns < progress_.time_ns;
  } else if (predicates_read_time_) {
    StampFromClock(event);
  }
}

void Channel::StampFromClock(Offer& event) {
  // The wall clock can be set back; timestamps then stand still until it has caught up.
  progress_.time_ns = std::max(progress_.time_ns, WallClockNs());
  event.envelope.time_ns = progress_.time_ns;
}

bool Channel::Forward(Offer& event) {
  MutexLock lock(mutex_);
  if (end_) return true;
  event.envelope.late_time |= event.envelope.time_ns < progress_.time_ns;
  event.envelope.late_step |= event.envelope.step < progress_.step;
  Match(event);
  Deliver(event);
  last_event_bytes_ = event.bytes().size();
  return MatchedHaveRoom(last_event_bytes_);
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
    bool has_room = true;
    for (const std::shared_ptr<Tap>& tap : taps_) {
      tap->sink_->PutMark(mark);
      has_room &= tap->sink_->HasRoom(1);
    }
    if (!end_) return has_room;
  }
  RoomFreed();
  return true;
}

void Channel::Match(const Offer& event) {
  matched_.clear();
  for (Tap* tap : listening_) {
    if (tap->Accepts(event)) matched_.push_back(tap);
  }
}

bool Channel::MatchedHaveRoom(size_t bytes) {
  for (Tap* tap : matched_) {
    if (!tap->sink_->HasRoom(bytes)) return false;
  }
  return true;
}

void Channel::Deliver(Offer& event) {
  const size_t bytes = event.bytes().size();
  for (Tap* tap : matched_) {
    tap->sink_->PutEvent(event);
    tap->passed_.Count(bytes);
  }
  if (retained_) retained_->Keep({event.envelope, event.record()});
  if (totals_.in.events % kSampleEvery == 0) TimeOnePredicate(event);
  totals_.in.Count(bytes);
  totals_.out += {matched_.size(), matched_.size() * bytes};
  totals_.wanted += matched_.empty() ? 0 : 1;
}

void Channel::TimeOnePredicate(const Offer& event) {
  if (listening_.empty()) return;
  Tap& tap = *listening_[totals_.in.events / kSampleEvery % listening_.size()];
  if (tap.predicate_ == nullptr) return;
  const Instant start = Now();
  for (int run = 0; run < kSampleRuns; ++run) tap.Accepts(event);
  const double sample = static_cast<double>(Nanos(Now() - start).count()) / kSampleRuns;
  double& mean = tap.mean_predicate_ns_;
  // A sample during which the thread lost its core must not count for much.
  mean = mean == 0 ? sample : mean + (std::min(sample, 4 * mean) - mean) / 4;
}

bool Channel::FlushProgress() {
  MutexLock lock(mutex_);
  if (end_) return false;
  SendProgress();
  return !following_progress_.empty();
}

void Channel::SendProgress() {
  if (following_progress_.empty()) return;
  if (stamping_ && stamping_->from_clock) {
    progress_.time_ns = std::max(progress_.time_ns, WallClockNs());
  }
  if (progress_ == sent_progress_) return;
  sent_progress_ = progress_;
  const Item mark = progress_;
  for (Tap* tap : following_progress_) tap->sink_->PutMark(mark);
}

bool Channel::HasRoom(std::function<void()> notify) {
  MutexLock lock(mutex_);
  if (end_) return true;
  for (const std::shared_ptr<Tap>& tap : taps_) {
    if (!tap->sink_->HasRoom(last_event_bytes_)) {
      room_waiters_.push_back(std::move(notify));
      return false;
    }
  }
  return true;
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
