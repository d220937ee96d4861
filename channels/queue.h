#ifndef DQUOB_CHANNELS_QUEUE_H_
#define DQUOB_CHANNELS_QUEUE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "base/sync.h"
#include "channels/sink.h"

namespace dquob {

// A sink for a reader in this process: a rule or a subscription. Events are shared, not copied.
class Queue final : public Sink {
 public:
  struct Entry {
    Entry(Item item, Instant arrival) : item(std::move(item)), arrival(arrival) {}
    Entry(Event&& event, Instant arrival) : item(std::move(event)), arrival(arrival) {}

    Item item;
    Instant arrival;
  };

  // Told of an item that found the queue empty, and of a seal. Only an event has a `time_ns`. It is
  // called with locks held, and must not call back.
  using Listener = std::function<void(int64_t time_ns, Instant arrival)>;

  // Takes events on their producer's thread, with locks held, in place of a reader that is idle.
  class Shortcut {
   public:
    // False leaves the event to the queue.
    virtual bool Pass(Offer& event) = 0;

   protected:
    ~Shortcut() = default;
  };

  explicit Queue(QueueLimits limits, Listener listener = nullptr,
                 const TimeSource& clock = TimeSource::System())
      : Sink(limits), clock_(clock), listener_(std::move(listener)) {}

  void PutEvent(Offer& event) override;
  void PutRun(EventRun run) override;
  void PutMark(const Item& mark) override;
  void Seal() override;
  void EndAtSeal(const absl::Status& status) override;
  QueueLevel level() const override;

  // Whether the reader has dealt with all that was put, and has come back for more.
  bool drained() const { return !occupied_.load() && reader_rests_.load(); }

  // Counts what `earlier` still holds against its own limit, until its reader first comes to
  // it. Call it before the queue is attached.
  void Succeed(const Queue& earlier);
  // Grows with each entry that is read. For any thread.
  uint64_t popped() const { return popped_.load(std::memory_order_relaxed); }

  // The reader's side, for one thread at a time.
  //
  // The oldest entry, or null. It stays in place until Pop.
  Entry* Front() {
    if (taken_.empty() && !Refill()) return nullptr;
    return &taken_.entries[taken_.next];
  }
  // As Front, for a reader that has yet to finish with what it has popped.
  Entry* FrontWithinRun() {
    return taken_.empty() && !occupied_.load(std::memory_order_relaxed) ? nullptr : Front();
  }
  Item Pop() {
    PrefetchAfter(taken_.next);
    popped_.store(popped() + 1, std::memory_order_relaxed);
    return std::move(taken_.entries[taken_.next++].item);
  }
  // After Front gave null: has `shortcut` take events, until one is queued. Null ends that, and
  // waits for any that is passing.
  void SetShortcut(Shortcut* shortcut);
  // Whether it is sealed, and everything has been read.
  bool Exhausted();
  // After Front gave null: waits for an entry or a seal. False at the deadline.
  bool Wait(Instant deadline);

 private:
  // Entries pass to the reader a block at a time, so that it seldom meets the producer at the lock.
  struct Block {
    std::vector<Entry> entries;
    size_t next = 0;
    uint64_t events = 0;
    uint64_t bytes = 0;
    std::vector<QueueMemory::Share> shares;  // Of its large events, in order.
    size_t next_share = 0;
    uint64_t shared_bytes = 0;

    bool empty() const { return next == entries.size(); }
  };

  bool GiveWay(size_t keep_bytes) override;

  // Entries and their events were last written on another core.
  void PrefetchAfter(size_t position) const;
  // Calls `append` under the lock, and tells the reader if the queue was empty.
  template <typename Appender>
  void Put(int64_t time_ns, Instant arrival, Appender append);
  void AppendEvent(Event&& event, Instant arrival) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void AppendMark(const Item& mark, Instant arrival) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void OpenBlockIfFull() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void ReportLevel() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  Entry RemoveOldest() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void MakeRoom(size_t bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void DropOldest(const char* why) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool Refill();
  void TakeLosses() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const TimeSource& clock_;
  const Listener listener_;

  // Each event touches these, so they lie together.
  mutable Mutex mutex_;
  std::atomic<Shortcut*> shortcut_ = nullptr;  // Changed under the lock.
  // Lets a reader with many inputs look at an empty one without the lock.
  std::atomic<bool> occupied_ = false;
  bool sealed_ ABSL_GUARDED_BY(mutex_) = false;
  bool reader_waits_ ABSL_GUARDED_BY(mutex_) = false;
  QueueLevel level_ ABSL_GUARDED_BY(mutex_);
  uint64_t shared_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  uint64_t inherited_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  Block newest_ ABSL_GUARDED_BY(mutex_);  // Empty only if the queue is.

  std::deque<Block> full_ ABSL_GUARDED_BY(mutex_);
  std::vector<Entry> spare_ ABSL_GUARDED_BY(mutex_);
  // What was dropped comes first: the gaps, then the last progress among them.
  PendingGaps losses_ ABSL_GUARDED_BY(mutex_);
  std::optional<Progress> overtaken_progress_ ABSL_GUARDED_BY(mutex_);
  std::optional<End> end_at_seal_ ABSL_GUARDED_BY(mutex_);
  CondVar changed_;

  // The reader's own, so it keeps clear of the cache line that the producer writes.
  alignas(64) Block taken_;
  std::atomic<bool> reader_rests_ = true;
  std::atomic<uint64_t> popped_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_QUEUE_H_
