#include "channels/queue.h"

#include <utility>

namespace dquob {
namespace {

constexpr size_t kMaxTakenEntries = 64;

// Progress is free because it is coalesced, and End because it comes once.
size_t Charge(const Item& item) {
  if (const Event* event = item.event()) return sizeof(Queue::Entry) + event->record.bytes().size();
  if (const Gap* gap = item.gap()) return sizeof(Queue::Entry) + gap->detail.size();
  return 0;
}

}  // namespace

void Queue::PutEvent(Offer& event) {
  Put({Event{event.envelope, event.record()}, event.arrival()}, event.envelope.time_ns);
}

void Queue::PutMark(const Item& mark) { Put({mark, Now()}, Progress::kNone); }

void Queue::Put(Entry&& entry, int64_t time_ns) {
  const Instant arrival = entry.arrival;
  bool reader_waits = false;
  {
    MutexLock lock(mutex_);
    if (sealed_) return;
    Append(std::move(entry));
    if (occupied_.load(std::memory_order_relaxed)) return;
    occupied_.store(true);
    reader_waits = std::exchange(reader_waits_, false);
  }
  // Woken with the lock held, the reader would only have to sleep again.
  if (reader_waits) changed_.NotifyOne();
  if (listener_) listener_(time_ns, arrival);
}

void Queue::Append(Entry&& entry) {
  if (entry.item.progress() && !entries_.empty() && entries_.back().item.progress()) {
    entries_.back().item = std::move(entry.item);
    return;
  }
  const size_t charge = Charge(entry.item);
  if (limits().overflow != Overflow::kBlock && charge > 0) {
    // Under `latest` only an event supersedes an event.
    const bool supersedes = limits().overflow == Overflow::kLatest && entry.item.event();
    MakeRoom(supersedes ? limits().bytes : charge);
  }
  level_.events += entry.item.event() != nullptr ? 1 : 0;
  level_.bytes += charge;
  Filled(level_.bytes);
  entries_.push_back(std::move(entry));
}

void Queue::MakeRoom(size_t bytes) {
  while (level_.bytes > 0 && level_.bytes + bytes > limits().bytes) {
    Entry oldest = RemoveOldest();
    if (Gap* gap = oldest.item.gap()) {
      losses_.Add(std::move(*gap));
    } else if (const Progress* progress = oldest.item.progress()) {
      overtaken_progress_ = *progress;
    } else {
      losses_.AddDropped(limits().overflow, 1);
      ++level_.lost;
    }
  }
}

Queue::Entry Queue::RemoveOldest() {
  Entry oldest = std::move(entries_.front());
  entries_.pop_front();
  level_.events -= oldest.item.event() != nullptr ? 1 : 0;
  level_.bytes -= Charge(oldest.item);
  return oldest;
}

bool Queue::Refill() {
  if (!occupied_.load()) return false;
  taken_.clear();
  next_ = 0;
  {
    MutexLock lock(mutex_);
    const Instant arrival = entries_.front().arrival;
    while (!losses_.empty()) taken_.push_back({losses_.Take(), arrival});
    if (overtaken_progress_) taken_.push_back({*overtaken_progress_, arrival});
    overtaken_progress_.reset();

    const size_t before = level_.bytes;
    const size_t share = limits().bytes / 8;
    do {
      taken_.push_back(RemoveOldest());
    } while (!entries_.empty() && taken_.size() < kMaxTakenEntries &&
             before - level_.bytes < share);
    occupied_.store(!entries_.empty(), std::memory_order_relaxed);
    Emptied(level_.bytes);
  }
  AnnounceRoom();
  return true;
}

void Queue::Seal() {
  MutexLock lock(mutex_);
  sealed_ = true;
  changed_.NotifyAll();
  if (listener_) listener_(Progress::kNone, Instant::min());
}

bool Queue::Exhausted() {
  if (next_ < taken_.size()) return false;
  MutexLock lock(mutex_);
  return sealed_ && entries_.empty();
}

bool Queue::Wait(Instant deadline) {
  MutexLock lock(mutex_);
  while (entries_.empty() && !sealed_) {
    reader_waits_ = true;
    if (!changed_.Wait(mutex_, deadline)) break;
  }
  reader_waits_ = false;
  return !entries_.empty() || sealed_;
}

QueueLevel Queue::level() const {
  MutexLock lock(mutex_);
  return level_;
}

}  // namespace dquob
