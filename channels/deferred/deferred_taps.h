#ifndef DQUOB_CHANNELS_DEFERRED_DEFERRED_TAPS_H_
#define DQUOB_CHANNELS_DEFERRED_DEFERRED_TAPS_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "base/sync.h"
#include "channels/channel.h"
#include "channels/deferred/deferred_backlog.h"
#include "channels/tap_set.h"

namespace dquob {

// Serves, on a worker, the taps for which a channel has no time inside Publish. The channel queues
// each item once for all of them, and each change to them too, so they are given just what they
// would have been, in the same order. Thread-safe.
//
// It never waits for a tap, since that would hold up the others. While a blocking one is full, it
// is the publisher that waits with any event for it.
class DeferredTaps {
 public:
  using Clock = Instant (*)();
  using Change = DeferredBacklog::Change;
  struct Cost {
    uint64_t events = 0;
    uint64_t ns = 0;
  };

  // Beyond `backlog_bytes` the oldest events give way to a Gap. If one of the taps blocks, the
  // publisher waits instead, and far sooner. `wake` is called, and must not call back, when an idle
  // set gets something to serve and when it is closed.
  DeferredTaps(size_t backlog_bytes, std::function<void()> wake, Clock clock = &Now,
               std::shared_ptr<QueueMemory> memory = nullptr)
      : wake_(std::move(wake)), clock_(clock), backlog_(backlog_bytes, std::move(memory)) {}

  // For the worker.
  //
  // When the next thing to serve arrived, if there is one.
  std::optional<Instant> Peek() const;
  void ServeOne();
  bool closed() const { return closed_; }

  // For the channel, under its lock.
  void Open(std::weak_ptr<Channel> channel) { channel_ = std::move(channel); }
  void Close();
  // After a false, the channel is told when there may be room.
  bool HasRoomFor(const Offer& event);
  // `is_wanted` says that a tap inside Publish has taken it.
  void PutEvent(Offer& event, bool is_wanted);
  void PutMark(const Item& mark);
  void PutChange(Change change);
  // These two count the blocking taps. The second is for a Change to call.
  void BlockerComes() { ++blockers_; }
  void BlockerLeft() { --blockers_; }
  bool idle() const { return idle_; }
  // Serves everything on the caller's thread.
  void Drain();
  // Gives up a tap. It must be idle.
  void Release(Tap& tap);
  uint64_t releases() const { return releases_; }
  Cost cost() const { return {events_served_, ns_served_}; }
  Instant now() const { return clock_(); }

  // For the channel, without its lock, as they may have to wait until an event has been served.
  //
  // Nothing if a tap has been released since releases() was as given.
  std::optional<TapStats> StatsOf(const Tap& tap, uint64_t releases) const;
  void AddTotals(ChannelTotals& totals) const;

 private:
  void Put(DeferredBacklog::Entry entry);
  bool ServeNext() ABSL_EXCLUSIVE_LOCKS_REQUIRED(serving_);
  void Serve(Offer& event, bool is_wanted) ABSL_EXCLUSIVE_LOCKS_REQUIRED(serving_);

  const std::function<void()> wake_;
  const Clock clock_;
  std::weak_ptr<Channel> channel_;  // Set once, before anything is put.

  mutable Mutex serving_;  // Taken after the channel's lock, and before `mutex_`.
  TapSet taps_ ABSL_GUARDED_BY(serving_){/*is_deferred=*/true};
  uint64_t wanted_only_here_ ABSL_GUARDED_BY(serving_) = 0;

  mutable Mutex mutex_;
  DeferredBacklog backlog_ ABSL_GUARDED_BY(mutex_);

  std::atomic<bool> idle_ = true;  // Changes under `mutex_`.
  std::atomic<size_t> blockers_ = 0;
  std::atomic<bool> has_full_taps_ = false;
  std::atomic<bool> room_wanted_ = false;
  std::atomic<bool> closed_ = false;
  std::atomic<uint64_t> releases_ = 0;
  std::atomic<uint64_t> events_served_ = 0;
  std::atomic<uint64_t> ns_served_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_DEFERRED_DEFERRED_TAPS_H_
