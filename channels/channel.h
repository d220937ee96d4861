#ifndef DQUOB_CHANNELS_CHANNEL_H_
#define DQUOB_CHANNELS_CHANNEL_H_

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "channels/offer.h"
#include "channels/retained.h"
#include "channels/stamping.h"
#include "channels/sync.h"
#include "channels/tap.h"

namespace dquob {

struct ChannelTotals {
  Traffic in;
  Traffic out;
  uint64_t wanted = 0;  // Events that at least one tap took.
  uint64_t refused = 0;
  uint64_t predicate_ns = 0;
  size_t taps = 0;
  QueueLevel queues;
};

// Hands one stream to any number of taps. Thread-safe, and always owned by a shared_ptr.
//
// It is fed in one of two ways: by Publish, where events originate, or by Forward, where a rule or
// another node has stamped them.
class Channel : public std::enable_shared_from_this<Channel> {
 public:
  using Taps = std::span<const std::shared_ptr<Tap>>;

  explicit Channel(std::optional<Stamping> stamping = {}, std::optional<Retained> retained = {})
      : stamping_(stamping), retained_(std::move(retained)) {}

  // Stamps the event and queues it for every tap that accepts it, or for none. Waits at most
  // `timeout` for blocking taps.
  absl::Status Publish(Offer& event, const Stamps& stamps, absl::Duration timeout);

  // These never wait. False means that a blocking tap is now full, so the caller should pause until
  // HasRoom. After End they do nothing.
  bool Forward(Offer& event);
  bool Forward(const Item& mark);

  // Whether every blocking tap has room. If not, `notify` is called once when that may have
  // changed, on any thread.
  bool HasRoom(std::function<void()> notify);

  // Tells taps of the progress that events, or the clock, have made since they last heard. False
  // if there is nobody to tell.
  bool FlushProgress();

  // Between two events, detaches `remove` and attaches `add`. A sink that is left without a tap is
  // sealed. Retained events go to the new taps only if none is removed, since a reader that merely
  // changes its query has seen them.
  void Rewire(Taps remove, Taps add);
  void Attach(const std::shared_ptr<Tap>& tap) { Rewire({}, {&tap, 1}); }
  void Detach(const std::shared_ptr<Tap>& tap) { Rewire({&tap, 1}, {}); }
  void SetMode(Tap& tap, TapMode mode);

  void ForgetRetained();
  // Counts an event that failed verification.
  void CountRefused();

  bool ended() const;
  size_t tap_count() const;
  ChannelTotals totals() const;
  TapStats StatsOf(const Tap& tap) const;

 private:
  friend class Sink;

  void RoomFreed();
  void Stamp(Offer& event, const Stamps& stamps) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void StampFromClock(Offer& event) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Match(const Offer& event) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool MatchedHaveRoom(size_t bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Deliver(Offer& event) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void TimeOnePredicate(const Offer& event) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void SendProgress() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void CatchUp(Tap& tap, bool with_retained) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Listen(Tap& tap, bool listening) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void IndexTaps() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  TapStats Measure(const Tap& tap) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::optional<Stamping> stamping_;

  mutable Mutex mutex_;
  CondVar room_;
  std::vector<std::function<void()>> room_waiters_ ABSL_GUARDED_BY(mutex_);

  std::vector<std::shared_ptr<Tap>> taps_ ABSL_GUARDED_BY(mutex_);
  std::vector<Tap*> listening_ ABSL_GUARDED_BY(mutex_);
  std::vector<Tap*> following_progress_ ABSL_GUARDED_BY(mutex_);
  std::vector<Tap*> matched_ ABSL_GUARDED_BY(mutex_);
  size_t last_event_bytes_ ABSL_GUARDED_BY(mutex_) = 1;  // Forwarded; a guess at the next one's.
  bool predicates_read_time_ ABSL_GUARDED_BY(mutex_) = false;

  std::optional<Retained> retained_ ABSL_GUARDED_BY(mutex_);
  Progress progress_ ABSL_GUARDED_BY(mutex_);
  Progress sent_progress_ ABSL_GUARDED_BY(mutex_);
  std::optional<End> end_ ABSL_GUARDED_BY(mutex_);
  ChannelTotals totals_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_CHANNEL_H_
