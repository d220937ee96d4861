#ifndef DQUOB_CHANNELS_DEFERRED_DEFERRED_BACKLOG_H_
#define DQUOB_CHANNELS_DEFERRED_DEFERRED_BACKLOG_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "base/clock.h"
#include "channels/overflow.h"
#include "channels/queue_memory.h"
#include "dquob/item.h"

namespace dquob {

class TapSet;

// The items that a DeferredTaps has yet to serve, with the changes to its taps in their places
// among them. It is bounded in bytes. Not thread-safe.
class DeferredBacklog {
 public:
  using Change = std::function<void(TapSet& taps)>;

  struct Entry {
    Item item;
    Change change;  // If it is set, there is no item.
    Instant arrival;
    bool is_wanted = false;  // An event that a tap elsewhere has taken.
    uint64_t dropped = 0;    // The events that a Gap of the backlog's own stands for.
    QueueMemory::Share share;
  };

  explicit DeferredBacklog(size_t limit_bytes, std::shared_ptr<QueueMemory> memory = nullptr)
      : limit_bytes_(limit_bytes), memory_(std::move(memory)) {}

  // Whether an event of this size can be added without dropping any. If there is none, it can.
  // `blockers` counts the taps that block.
  bool Fits(size_t event_bytes, size_t blockers) const;
  void Add(Entry entry, size_t blockers);
  std::optional<Entry> Take();

  bool empty() const { return overtaken_.empty() && entries_.empty(); }
  bool IsHalfEmpty(size_t blockers) const { return level_.bytes <= Room(blockers) / 2; }
  std::optional<Instant> next_arrival() const;
  const QueueLevel& level() const { return level_; }

 private:
  size_t Room(size_t blockers) const;
  Entry PopFront();
  void DropOldestEvent();

  const size_t limit_bytes_;
  std::shared_ptr<QueueMemory> memory_;  // Until the first event, since most backlogs have none.
  QueueMemory::Account account_;
  size_t shared_bytes_ = 0;
  size_t seams_ = 0;
  // What came before the last event to be dropped, with Gaps in the place of its events.
  std::deque<Entry> overtaken_;
  std::deque<Entry> entries_;
  QueueLevel level_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_DEFERRED_DEFERRED_BACKLOG_H_
