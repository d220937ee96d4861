#ifndef DQUOB_CHANNELS_TAP_H_
#define DQUOB_CHANNELS_TAP_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "channels/filter.h"
#include "channels/sink.h"

namespace dquob {

struct Traffic {
  uint64_t events = 0;
  uint64_t bytes = 0;

  void Count(size_t event_bytes) {
    ++events;
    bytes += event_bytes;
  }
  Traffic& operator+=(const Traffic& more) {
    events += more.events;
    bytes += more.bytes;
    return *this;
  }
  Traffic operator-(const Traffic& less) const {
    return {events - less.events, bytes - less.bytes};
  }
};

struct TapStats {
  Traffic offered;
  Traffic passed;
  uint64_t predicate_ns = 0;  // Estimated from a sample.
  uint64_t deferred = 0;      // Events offered on a worker, because of the channel's inline limit.
  QueueLevel queue;
};

struct TapMode {
  bool wants_progress = false;
  bool muted = false;  // Gets Progress, Gap and End, but no events.
  // May be served later than other taps, on a worker. That is so unless its reader relies on the
  // order in which events reach several taps.
  bool deferrable = false;

  bool operator==(const TapMode&) const = default;
};

// What a tap is given when it is attached, before the channel's next event.
struct TapStart {
  // The events that the channel retains. A reader that has seen them would get them twice.
  bool takes_retained = true;
  // When its reader began to wait, which decides what the StartLog owes it; kNever for one that
  // only joins. Nothing for a tap that goes on where another left off, and so has missed nothing.
  std::optional<Instant> since;
  // The arrival of the retained events, so that they come before whatever reaches the reader's
  // other taps, which may be attached first.
  Instant made;
  // If set, these items stand in for all of that. They came from the channel's origin.
  std::shared_ptr<const std::vector<Item>> fetched;
};

// One reader's attachment to a channel. It is attached once, and from then on is that channel's.
class Tap {
 public:
  // A null predicate accepts every event.
  Tap(std::unique_ptr<Predicate> predicate, std::shared_ptr<Sink> sink, TapMode mode = {},
      TapStart start = {})
      : predicate_(std::move(predicate)),
        outline_(predicate_ != nullptr ? predicate_->outline : nullptr),
        sink_(std::move(sink)),
        start_(std::move(start)),
        mode_(mode) {}

  // These are only for before it is attached.
  TapStart& start() { return start_; }
  TapMode mode() const { return mode_; }
  bool blocks() const { return sink_->blocks(); }
  // Leaves it accepting every event.
  std::unique_ptr<Predicate> TakePredicate() {
    outline_ = nullptr;
    return std::move(predicate_);
  }

  // For any thread. All that it counted, once it has been given its last item and its sink has been
  // sealed. A deferred tap comes to that some time after it is detached.
  std::optional<TapStats> FinalStats() const {
    if (!is_sealed_.load(std::memory_order_acquire)) return std::nullopt;
    TapStats stats = earlier_;
    stats.queue = sink_->level();
    stats.queue.lost += earlier_.queue.lost;
    return stats;
  }

 private:
  friend class DeferredTaps;
  friend class Channel;
  friend class InlineLimit;
  friend class TapSet;

  bool Accepts(const Offer& event) const {
    return predicate_ == nullptr || predicate_->Accepts(event.bytes().data(), event.envelope);
  }

  std::unique_ptr<Predicate> predicate_;
  std::shared_ptr<const Outline> outline_;
  const std::shared_ptr<Sink> sink_;
  TapStart start_;

  // Guarded by the channel's lock.
  TapMode mode_;
  uint64_t serial_ = 0;  // Taps are served in this order, which is that of attachment.
  bool attached_ = false;
  bool deferred_ = false;

  // What it counted before it came to its present TapSet. Guarded by the deferred taps' lock if it
  // is deferred, and otherwise by the channel's.
  TapStats earlier_;
  std::atomic<bool> is_sealed_ = false;  // From then on `earlier_` does not change.
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_TAP_H_
