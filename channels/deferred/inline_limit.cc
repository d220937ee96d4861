// Moving taps between a channel and its DeferredTaps. Which ones is decided in
// inline_limit_review.cc.
#include "channels/deferred/inline_limit.h"

#include <algorithm>
#include <new>
#include <utility>

namespace dquob {
namespace {

// So that no one event pays for moving thousands.
constexpr size_t kMovesPerEvent = 32;
constexpr int kEagerSamples = 64;
constexpr size_t kDeferredSinksAtATime = 64;
// From this size every kind of sink shares the event.
constexpr size_t kLeastBytesCopied = size_t{16} << 10;

void CopyIfPossible(Offer& event) {
  try {
    event.record();
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): each sink then gives a Gap.
  }
}

}  // namespace

bool InlineLimit::Admit(Offer& event) {
  MoveSome();
  const bool defers = !deferred_.empty();
  if (defers && !deferred_taps_->HasRoomFor(event)) return false;
  const bool is_timed = until_sample_ <= 0;
  Instant start = is_timed ? deferred_taps_->now() : Instant();
  const bool is_wanted = taps_.Match(event);
  if (!taps_.MatchedHaveRoom(event.bytes().size())) return false;
  if (is_timed && is_wanted && event.is_borrowed() && event.bytes().size() >= kLeastBytesCopied) {
    // The one copy is no tap's cost, since a worker would need it too.
    const Instant before = deferred_taps_->now();
    CopyIfPossible(event);
    start += deferred_taps_->now() - before;
  }
  if (is_timed && costs_) {
    Observe(taps_.DeliverAndCost(
        event, [&] { return deferred_taps_->now(); }, *costs_));
  } else {
    taps_.Deliver(event);
    if (is_timed) Observe(static_cast<double>(Nanos(deferred_taps_->now() - start).count()));
  }
  if (defers) deferred_taps_->PutEvent(event, is_wanted);
  return true;
}

void InlineLimit::MoveSome() {
  for (size_t moves = 0; moves < kMovesPerEvent; ++moves) {
    if (!to_defer_.empty()) {
      Tap* const tap = taps_.Find(to_defer_.front());
      to_defer_.pop_front();
      if (tap != nullptr && tap->mode_.deferrable) Defer(*tap);
    } else if (to_recall_ > 0 && !by_turn_.empty() && deferred_taps_->idle()) {
      --to_recall_;
      has_recalled_ = true;
      Recall(*by_turn_.begin()->second);
    } else {
      return;
    }
    // What was measured is of other taps.
    window_ = {};
    deferred_cost_ = deferred_taps_->cost();
    eager_samples_ = kEagerSamples;
  }
}

void InlineLimit::Consider(Tap& tap) {
  until_sample_ = 0;
  eager_samples_ = kEagerSamples;
  if (limit_ == Nanos::zero() && tap.mode_.deferrable) Defer(tap);
}

void InlineLimit::Defer(Tap& tap) {
  if (std::exchange(tap.deferred_, true)) return;
  const std::shared_ptr<Tap> owned = taps_.Remove(tap);
  deferred_[tap.serial_] = {owned, ++last_turn_};
  by_turn_[last_turn_] = &tap;
  followers_ += tap.mode_.wants_progress ? 1 : 0;
  if (tap.sink_->blocks()) deferred_taps_->BlockerComes();
  deferred_taps_->PutChange([owned, mode = tap.mode_](TapSet& taps) { taps.Add(owned, mode); });
}

void InlineLimit::Recall(Tap& tap) {
  deferred_taps_->Release(tap);
  if (tap.sink_->blocks()) deferred_taps_->BlockerLeft();
  tap.deferred_ = false;
  taps_.Add(deferred_.at(tap.serial_).tap, tap.mode_);
  Forget(tap);
}

void InlineLimit::Forget(const Tap& tap) {
  followers_ -= tap.mode_.wants_progress ? 1 : 0;
  const auto absence = deferred_.find(tap.serial_);
  by_turn_.erase(absence->second.turn);
  deferred_.erase(absence);
}

void InlineLimit::SetMode(Tap& tap, const TapMode& before, std::optional<Progress> progress) {
  followers_ += tap.mode_.wants_progress ? 1 : 0;
  followers_ -= before.wants_progress ? 1 : 0;
  // DeferredTaps holds the tap until a later change removes it.
  deferred_taps_->PutChange([&tap, mode = tap.mode_, progress](TapSet& taps) {
    taps.SetMode(tap, mode);
    if (progress) tap.sink_->PutMark(*progress);
  });
  if (tap.mode_.deferrable) return;
  deferred_taps_->Drain();
  Recall(tap);
  // A publisher may be waiting for the room that this made, and only the worker can tell it.
  deferred_taps_->PutChange([](TapSet& /*taps*/) {});
}

void InlineLimit::Remove(Tap& tap, bool seal) {
  deferred_taps_->PutChange([&deferred_taps = *deferred_taps_,
                             owned = deferred_.at(tap.serial_).tap, seal](TapSet& taps) {
    taps.Remove(*owned);
    if (seal) taps.Seal(*owned);
    if (owned->sink_->blocks()) deferred_taps.BlockerLeft();
  });
  Forget(tap);
}

void InlineLimit::PutMark(const Item& mark) {
  if (mark.progress() != nullptr ? followers_ > 0 : !deferred_.empty())
    deferred_taps_->PutMark(mark);
}

Nanos InlineLimit::room() const {
  if (!deferred_.empty()) return Nanos::zero();
  return std::max(Nanos::zero(), limit_ - Nanos(static_cast<int64_t>(mean_ns_)));
}

const Sink* InlineLimit::FindFull() const {
  for (const auto& [serial, absence] : deferred_) {
    if (absence.tap->sink_->is_full()) return absence.tap->sink_.get();
  }
  return nullptr;
}

void InlineLimit::SomeSinks(uint64_t& after, std::vector<std::shared_ptr<Sink>>& sinks) const {
  auto next = deferred_.upper_bound(after);
  for (size_t n = 0; next != deferred_.end() && n < kDeferredSinksAtATime; ++next, ++n) {
    sinks.push_back(next->second.tap->sink_);
    after = next->first;
  }
}

}  // namespace dquob
