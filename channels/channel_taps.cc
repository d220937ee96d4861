// Attaching and changing a channel's taps.
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "channels/channel.h"
#include "channels/deferred/inline_limit.h"
#include "channels/tap_set.h"

namespace dquob {

void Channel::Rewire(Taps remove, Taps add) {
  absl::flat_hash_map<const Sink*, Tap*> heirs;
  if (!remove.empty()) {
    for (const std::shared_ptr<Tap>& tap : add) heirs[tap->sink_.get()] = tap.get();
  }
  {
    MutexLock lock(mutex_);
    // A seal lets a reader turn to its new tap, whose retained events must be there by then.
    for (const std::shared_ptr<Tap>& tap : add) Add(tap);
    for (const std::shared_ptr<Tap>& tap : remove) {
      if (!std::exchange(tap->attached_, false)) continue;
      const auto heir = heirs.find(tap->sink_.get());
      if (tap->deferred_) {
        limit_->Remove(*tap, /*seal=*/heir == heirs.end());
        // It must not overtake what DeferredTaps still has for the same sink.
        if (heir != heirs.end()) limit_->Defer(*heir->second);
      } else {
        taps_->Remove(*tap);
        if (heir == heirs.end()) taps_->Seal(*tap);
      }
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
  if (limit_ != nullptr) limit_->Consider(*tap);
}

void Channel::SetMode(Tap& tap, TapMode mode) {
  MutexLock lock(mutex_);
  const TapMode before = std::exchange(tap.mode_, mode);
  if (!tap.attached_) return;
  std::optional<Progress> news;
  if (mode.wants_progress && !before.wants_progress && !end_ && progress_ != Progress()) {
    news = progress_;
  }
  if (tap.deferred_) return limit_->SetMode(tap, before, news);
  taps_->SetMode(tap, mode);
  if (news) tap.sink_->PutMark(*news);
  if (limit_ != nullptr) limit_->Consider(tap);
}

void Channel::LimitInlineTime(Nanos limit, std::shared_ptr<DeferredTaps> deferred_taps) {
  deferred_taps->Open(weak_from_this());
  MutexLock lock(mutex_);
  limit_ = std::make_shared<InlineLimit>(limit, std::move(deferred_taps), *taps_);
}

std::optional<Nanos> Channel::InlineRoom() const {
  MutexLock lock(mutex_);
  return limit_ != nullptr ? std::optional(limit_->room()) : std::nullopt;
}

void Channel::ForgetRetained() {
  MutexLock lock(mutex_);
  if (retained_) retained_->Clear();
}

bool Channel::retains() const {
  MutexLock lock(mutex_);
  return retained_.has_value();
}

void Channel::TakeRetained(Channel& other, bool incomplete) {
  std::optional<Retained> taken;
  {
    MutexLock lock(other.mutex_);
    taken.swap(other.retained_);
  }
  if (taken && incomplete) taken->NoteLoss();
  MutexLock lock(mutex_);
  retained_.swap(taken);
}

void Channel::CountRefused() {
  MutexLock lock(mutex_);
  ++refused_;
}

void Channel::Witness(std::function<bool(Offer&)> witness) {
  MutexLock lock(mutex_);
  witness_ = std::move(witness);
}

void Channel::StopTiming() {
  MutexLock lock(mutex_);
  taps_->StopTiming();
}

uint64_t Channel::events_in() const {
  MutexLock lock(mutex_);
  return in_.events;
}

bool Channel::ended() const {
  MutexLock lock(mutex_);
  return end_.has_value();
}

}  // namespace dquob
