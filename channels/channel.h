#ifndef DQUOB_CHANNELS_CHANNEL_H_
#define DQUOB_CHANNELS_CHANNEL_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/clock.h"
#include "base/sync.h"
#include "channels/offer.h"
#include "channels/recent_mean.h"
#include "channels/retained.h"
#include "channels/run.h"
#include "channels/stamping.h"
#include "channels/start_log.h"
#include "channels/tap.h"

namespace dquob {

class DeferredTaps;
class InlineLimit;
class TapSet;

struct ChannelTotals {
  Traffic in;
  Traffic out;
  uint64_t wanted = 0;  // Events that at least one tap took.
  uint64_t refused = 0;
  uint64_t predicate_ns = 0;
  size_t taps = 0;
  QueueLevel queues;
  double inline_ns = 0;  // What testing an event and handing it over has lately taken.
  std::optional<Nanos> inline_limit;
  uint64_t deferred = 0;  // Events that went to a worker, for the taps that did not fit the limit.
};

// Hands one stream to any number of taps. Thread-safe, and always owned by a shared_ptr.
//
// It is fed in one of two ways: by Publish, where events originate, or by Forward, where a rule or
// another node has stamped them.
class Channel : public std::enable_shared_from_this<Channel> {
 public:
  using Taps = std::span<const std::shared_ptr<Tap>>;

  explicit Channel(std::optional<Stamping> stamping = {}, std::optional<Retained> retained = {},
                   const TimeSource& clock = TimeSource::System());
  explicit Channel(const TimeSource& clock) : Channel({}, {}, clock) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  // Keeps the mean time that Publish spends on taps within `limit`, by leaving the dearest of the
  // deferrable ones to `deferred_taps`. Call it before the channel is used.
  void LimitInlineTime(Nanos limit, std::shared_ptr<DeferredTaps> deferred_taps);
  // What is left of that limit, for each event; nothing if there is no limit.
  std::optional<Nanos> InlineRoom() const;

  // Stamps the event and queues it for every tap that accepts it, or for none. Waits at most
  // `timeout` for blocking taps.
  absl::Status Publish(Offer& event, const Stamps& stamps, absl::Duration timeout);

  // Whether anybody could want the event, which lacks its vectors. If not, it counts as published.
  absl::StatusOr<bool> Wants(Offer& scalars, const Stamps& stamps);

  // These never wait. False means that a blocking tap is now full, so the caller should pause until
  // HasRoom. After End they do nothing.
  bool Forward(Offer& event);
  bool Forward(const Item& mark);
  // As the first of those for each event, with the lock taken once.
  Room Forward(EventRun run);

  // Whether the taps that were full have room. If not, `notify` is called once when that may
  // have changed, on any thread.
  bool HasRoom(std::function<void()> notify);

  // Tells taps of the progress that events, or the clock, have made since they last heard. False
  // if there is nobody to tell.
  bool FlushProgress();

  // Between two events, detaches `remove` and attaches `add`. A sink that is left without a tap is
  // sealed. The time that it takes does not depend on how many other taps there are.
  void Rewire(Taps remove, Taps add);
  void Attach(const std::shared_ptr<Tap>& tap) { Rewire({}, {&tap, 1}); }
  void Detach(const std::shared_ptr<Tap>& tap) { Rewire({&tap, 1}, {}); }
  // Attaches it only if it has missed nothing: no event, Gap or End has yet passed.
  bool AttachIfUnused(const std::shared_ptr<Tap>& tap);
  void SetMode(Tap& tap, TapMode mode);

  // Keeps events for the readers that are awaited. `on_full` is called, on any thread and with the
  // lock held, when that begins to hold up the producers.
  void Keep(const Keeping& keeping, std::function<void()> on_full = nullptr);
  // As StartLog's.
  Instant latest_start() const;
  StartLog::Summary Summary();
  void NoteUnseen(Progress unseen);
  // Forgets which events and Gaps have passed.
  void ForgetPast();
  // For Env::Safeguard::kMissedStartGap.
  void HideMissedStarts();

  // Whether it is repeating a Gap to each new reader, as Gap::until says.
  bool has_lasting_gaps();
  // Only progress ends such a Gap, so `notify` is called, with the lock held, when one first comes.
  void OnLastingGap(std::function<void()> notify);
  // Whether an event has yet to reach its taps: it waits for room, or for a worker.
  bool has_undelivered() const;
  // Whether whatever feeds it is waiting for room, or has given up waiting and sent nothing since.
  bool is_held_up() const;

  // Gives up the kept and retained events, with a Gap for later readers, unless all are valid as
  // `schema`.
  void KeepOnlyValid(const Schema& schema);

  bool retains() const;
  void ForgetRetained();
  // Retains just what `other` does, which is left with nothing.
  void TakeRetained(Channel& other, bool incomplete);
  // Counts an event that failed verification.
  void CountRefused();

  // Calls `notify` when End has been forwarded, on that thread. It replaces any earlier one.
  void OnEnd(std::function<void()> notify);
  // For a channel fed by Forward. Forgets the progress made, and so gives `end` to the taps that
  // follow it and detaches them. If `complete`, they first hear that no more events are due.
  // False if there were none.
  bool RestartProgress(const End& end, bool complete);
  // The step of the first event that is published without one.
  void CountStepsFrom(int64_t first);

  // Shows `witness` each event, under the channel's lock, until it returns false or is replaced. It
  // is no reader, and is not counted.
  void Witness(std::function<bool(Offer&)> witness);
  // Takes no more samples of what its taps cost.
  void StopTiming();
  // How long its events have taken to come from where they were published, if that is another node.
  const std::shared_ptr<RecentMean>& age_ns() const { return age_ns_; }

  uint64_t events_in() const;
  bool ended() const;
  std::optional<absl::Status> end_status() const;
  size_t tap_count() const;
  ChannelTotals totals() const;
  TapStats StatsOf(const Tap& tap) const;

 private:
  friend class DeferredTaps;
  friend class Sink;

  void RoomFreed();
  void Stamp(Offer& event, const Stamps& stamps) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void StampFromClock(Offer& event) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool Admit(Offer& event, const Stamps& stamps) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Conclude(Offer& event, const Stamps& stamps) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool ForwardOne(Offer& event) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Forwards the first events of `run` that need no more than counting, and says how many.
  size_t ForwardRoutine(EventRun run) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void MarkIfLate(Envelope& envelope) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  absl::Status NoRoom() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Note(Offer& event) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void NoteUnkept(const Offer& event) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void SendProgress() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  size_t FollowerCount() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void Add(const std::shared_ptr<Tap>& tap) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool LogIsFull() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (!log_.is_full()) [[likely]] {
      return false;
    }
    if (on_full_) std::exchange(on_full_, nullptr)();
    return true;
  }
  // In channel_starts.cc.
  void CatchUp(Tap& tap) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void GiveWhatIsOwed(Tap& tap) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void GiveRetained(Tap& tap, const StartLog::Owed& owed) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  static void Give(Tap& tap, const Item& item, Instant arrival);
  void NoteGap(const Gap& gap) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void ExpireLastingGaps() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void DateUnstamped() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  // Each event touches these, as far as the start of the log, so they lie together.
  mutable Mutex mutex_;
  const TimeSource& clock_;
  const std::unique_ptr<TapSet> taps_ ABSL_PT_GUARDED_BY(mutex_);  // Those that are not deferred.
  std::shared_ptr<InlineLimit> limit_ ABSL_GUARDED_BY(mutex_);
  size_t last_event_bytes_ ABSL_GUARDED_BY(mutex_) = 1;  // Forwarded; a guess at the next one's.
  std::function<bool(Offer&)> witness_ ABSL_GUARDED_BY(mutex_);
  Progress progress_ ABSL_GUARDED_BY(mutex_);
  int64_t first_step_ ABSL_GUARDED_BY(mutex_) = 0;
  std::optional<End> end_ ABSL_GUARDED_BY(mutex_);
  Traffic in_ ABSL_GUARDED_BY(mutex_);
  bool has_unstamped_ ABSL_GUARDED_BY(mutex_) = false;  // Events whose time the log lacks.
  const std::optional<Stamping> stamping_;
  std::optional<Retained> retained_ ABSL_GUARDED_BY(mutex_);
  StartLog log_ ABSL_GUARDED_BY(mutex_){clock_};

  const std::shared_ptr<RecentMean> age_ns_ = std::make_shared<RecentMean>();
  CondVar room_;
  std::vector<std::function<void()>> room_waiters_ ABSL_GUARDED_BY(mutex_);
  uint64_t last_serial_ ABSL_GUARDED_BY(mutex_) = 0;
  Progress sent_progress_ ABSL_GUARDED_BY(mutex_);
  bool has_gaps_ ABSL_GUARDED_BY(mutex_) = false;
  std::function<void()> on_full_ ABSL_GUARDED_BY(mutex_);
  std::vector<Gap> lasting_gaps_ ABSL_GUARDED_BY(mutex_);
  // The latest Gap for events that a queue dropped, and how many events came before it.
  std::optional<std::pair<Gap::Reason, uint64_t>> last_drop_ ABSL_GUARDED_BY(mutex_);
  std::function<void()> on_lasting_gap_ ABSL_GUARDED_BY(mutex_);
  bool tells_missed_starts_ ABSL_GUARDED_BY(mutex_) = true;
  size_t blocked_publishers_ ABSL_GUARDED_BY(mutex_) = 0;
  std::optional<uint64_t> timed_out_at_ ABSL_GUARDED_BY(mutex_);  // A count of events.
  uint64_t refused_ ABSL_GUARDED_BY(mutex_) = 0;
  std::function<void()> on_end_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_CHANNEL_H_
