#include "channels/queue.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <new>
#include <utility>

namespace dquob {
namespace {

constexpr size_t kMaxBlockEntries = 64;
// A block that a stalled reader has taken cannot give way, as the rest of a dropping queue can.
constexpr size_t kMaxDroppingBlockBytes = size_t{256} << 10;

constexpr size_t kLineBytes = 64;
constexpr size_t kEntriesAhead = 8;
constexpr size_t kEventsAhead = 3;

using Entries = std::vector<Queue::Entry>;

// The memory of full blocks that have been read. A reader that is behind empties many in a row, and
// its producer then fills as many. All queues share these, so that an idle one holds none.
class SpareBlocks {
 public:
  static SpareBlocks& Shared() {
    static auto* const spares = new SpareBlocks;
    return *spares;
  }

  // It has no capacity if there is none.
  Entries Take() {
    if (is_busy_.exchange(true, std::memory_order_acquire)) return {};
    Entries entries = count_ > 0 ? std::move(blocks_[--count_]) : Entries();
    is_busy_.store(false, std::memory_order_release);
    return entries;
  }
  void Keep(Entries entries) {
    if (entries.capacity() != kMaxBlockEntries) return;
    if (is_busy_.exchange(true, std::memory_order_acquire)) return;
    if (count_ < blocks_.size()) blocks_[count_++] = std::move(entries);
    is_busy_.store(false, std::memory_order_release);
  }

 private:
  // Guards the rest. A thread that finds it set uses the heap, so none waits, even after a fork.
  std::atomic<bool> is_busy_ = false;
  std::array<Entries, 256> blocks_;  // 2 MiB.
  size_t count_ = 0;
};

[[gnu::always_inline]] inline void PrefetchEntry(const Queue::Entry* entry) {
  for (size_t at = 0; at < sizeof(Queue::Entry); at += kLineBytes) {
    __builtin_prefetch(reinterpret_cast<const char*>(entry) + at, 1);
  }
}

[[gnu::always_inline]] inline void PrefetchFirstEntries(const Entries& entries) {
  for (size_t i = 0; i < std::min(entries.size(), kEntriesAhead); ++i) PrefetchEntry(&entries[i]);
}

// Progress is free because it is coalesced, and End because it comes once.
size_t Charge(const Item& item) {
  if (const Event* event = item.event()) return sizeof(Queue::Entry) + event->record.bytes().size();
  if (const Gap* gap = item.gap()) return sizeof(Queue::Entry) + gap->detail.size();
  return 0;
}

}  // namespace

void Queue::SetShortcut(Shortcut* shortcut) {
  MutexLock lock(mutex_);
  shortcut_.store(occupied_.load() || sealed_ ? nullptr : shortcut, std::memory_order_relaxed);
}

[[gnu::always_inline]] inline void Queue::OpenBlockIfFull() {
  const size_t block_bytes = std::min(
      limits().bytes / 8, overflow() == Overflow::kBlock ? SIZE_MAX : kMaxDroppingBlockBytes);
  if (newest_.entries.size() >= kMaxBlockEntries ||
      (!newest_.empty() && newest_.bytes >= block_bytes)) {
    if (spare_.capacity() == 0 && newest_.entries.size() >= kMaxBlockEntries) {
      spare_ = SpareBlocks::Shared().Take();
    }
    // The room is made first, so that a failure to allocate it loses no entry.
    Block& last = full_.emplace_back();
    last = std::exchange(newest_, {std::exchange(spare_, {})});
    newest_.entries.reserve(last.entries.size());
  }
}

[[gnu::always_inline]] inline void Queue::AppendEvent(Event&& event, Instant arrival) {
  const size_t charge = sizeof(Entry) + event.record.bytes().size();
  if (overflow() != Overflow::kBlock) {
    MakeRoom(limits().overflow == Overflow::kLatest ? limits().bytes : charge);
  }
  OpenBlockIfFull();
  QueueMemory::Share share = account().Hold(event.record.bytes());
  const size_t shared = share.bytes();
  if (shared > 0) newest_.shares.reserve(std::bit_ceil(newest_.shares.size() + 1));
  if (newest_.entries.size() + kEventsAhead < newest_.entries.capacity()) {
    PrefetchEntry(newest_.entries.data() + newest_.entries.size() + kEventsAhead);
  }
  newest_.entries.emplace_back(std::move(event), arrival);
  if (shared > 0) newest_.shares.push_back(std::move(share));
  ++newest_.events;
  newest_.bytes += charge;
  newest_.shared_bytes += shared;
  ++level_.events;
  level_.bytes += charge;
  shared_bytes_ += shared;
}

[[gnu::always_inline]] inline void Queue::ReportLevel() {
  Filled(level_.bytes + inherited_bytes_);
  account().Set(level_.bytes, shared_bytes_);
}

template <typename Appender>
void Queue::Put(int64_t time_ns, Instant arrival, Appender append) {
  bool reader_waits = false;
  {
    MutexLock lock(mutex_);
    if (sealed_) return;
    append();
    ReportLevel();
    if (occupied_.load(std::memory_order_relaxed)) return;
    occupied_.store(true);
    shortcut_.store(nullptr, std::memory_order_relaxed);
    reader_waits = std::exchange(reader_waits_, false);
  }
  // Woken with the lock held, the reader would only have to sleep again.
  if (reader_waits) changed_.NotifyOne();
  if (listener_) listener_(time_ns, arrival);
}

void Queue::PutEvent(Offer& event) {
  if (shortcut_.load(std::memory_order_relaxed) != nullptr) {
    MutexLock lock(mutex_);
    Shortcut* const shortcut = shortcut_.load(std::memory_order_relaxed);
    if (shortcut != nullptr && !sealed_ && shortcut->Pass(event)) return;
  }
  Event kept{event.envelope, event.KeptRecord()};
  const Instant arrival = event.arrival(clock_);
  Put(kept.envelope.time_ns, arrival,
      [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { AppendEvent(std::move(kept), arrival); });
}

void Queue::PutRun(EventRun run) {
  if (run.empty()) return;
  if (shortcut_.load(std::memory_order_relaxed) != nullptr) return Sink::PutRun(run);
  Put(run.front().event.envelope.time_ns, run.front().arrival,
      [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
        for (RunEvent& each : run) {
          try {
            AppendEvent(std::move(each.event), each.arrival);
          } catch (const std::bad_alloc&) {
            AppendMark(OutOfMemory(), each.arrival);
          }
        }
      });
}

void Queue::PutMark(const Item& mark) {
  const Instant arrival = clock_.Now();
  Put(Progress::kNone, arrival,
      [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { AppendMark(mark, arrival); });
}

void Queue::AppendMark(const Item& mark, Instant arrival) {
  if (mark.progress() && !newest_.empty() && newest_.entries.back().item.progress()) {
    newest_.entries.back().item = mark;
    return;
  }
  const size_t charge = Charge(mark);
  // Under `latest` only an event supersedes an event.
  if (overflow() != Overflow::kBlock && charge > 0) MakeRoom(charge);
  OpenBlockIfFull();
  newest_.entries.emplace_back(mark, arrival);
  newest_.bytes += charge;
  level_.bytes += charge;
}

void Queue::MakeRoom(size_t bytes) {
  const size_t room = std::min(limits().bytes, account().allowance(/*blocks=*/false));
  while (level_.bytes > 0 && level_.bytes + bytes > room) {
    DropOldest(room < limits().bytes ? kOutOfQueueMemory : "");
  }
}

bool Queue::GiveWay(size_t keep_bytes) {
  MutexLock lock(mutex_);
  const uint64_t lost = level_.lost;
  // The newest event stays, and so does an End after it.
  while (level_.bytes > keep_bytes && level_.events > 1) {
    DropOldest(kOutOfQueueMemory);
  }
  account().Set(level_.bytes, shared_bytes_);
  return level_.lost > lost;
}

void Queue::DropOldest(const char* why) {
  Entry oldest = RemoveOldest();
  if (Gap* gap = oldest.item.gap()) {
    losses_.Add(std::move(*gap));
  } else if (const Progress* progress = oldest.item.progress()) {
    overtaken_progress_ = *progress;
  } else {
    losses_.AddDropped(overflow(), 1, why);
    ++level_.lost;
  }
}

Queue::Entry Queue::RemoveOldest() {
  Block& block = full_.empty() ? newest_ : full_.front();
  Entry oldest = std::move(block.entries[block.next++]);
  const uint64_t events = oldest.item.event() != nullptr ? 1 : 0;
  const size_t charge = Charge(oldest.item);
  block.events -= events;
  block.bytes -= charge;
  level_.events -= events;
  level_.bytes -= charge;
  if (events > 0 && account().is_open() &&
      oldest.item.event()->record.bytes().size() >= QueueMemory::kLeastSharedBytes) {
    const QueueMemory::Share share = std::move(block.shares[block.next_share++]);
    block.shared_bytes -= share.bytes();
    shared_bytes_ -= share.bytes();
  }
  if (block.empty()) {
    block.entries.clear();
    block.shares.clear();
    block.next = block.next_share = 0;
    if (!full_.empty()) full_.pop_front();
  }
  return oldest;
}

void Queue::PrefetchAfter(size_t position) const {
  const Entries& entries = taken_.entries;
  if (position + kEventsAhead >= entries.size()) return;
  if (position + kEntriesAhead < entries.size()) PrefetchEntry(&entries[position + kEntriesAhead]);
  if (const Event* event = entries[position + kEventsAhead].item.event()) {
    TrustedRecord::Prefetch(event->record);
  }
}

bool Queue::Refill() {
  const bool is_empty = !occupied_.load();
  reader_rests_.store(is_empty, std::memory_order_release);
  taken_.shares.clear();
  if (is_empty) return false;
  taken_.entries.clear();
  Entries surplus;
  {
    MutexLock lock(mutex_);
    Block& oldest = full_.empty() ? newest_ : full_.front();
    taken_.entries.swap(oldest.entries);
    taken_.shares.swap(oldest.shares);
    taken_.next = std::exchange(oldest.next, 0);
    taken_.next_share = std::exchange(oldest.next_share, 0);
    taken_.events = std::exchange(oldest.events, 0);
    taken_.bytes = std::exchange(oldest.bytes, 0);
    taken_.shared_bytes = std::exchange(oldest.shared_bytes, 0);
    if (!full_.empty()) {
      surplus = std::exchange(spare_, std::move(oldest.entries));
      full_.pop_front();
      if (!full_.empty()) PrefetchFirstEntries(full_.front().entries);
    }
    level_.events -= taken_.events;
    level_.bytes -= taken_.bytes;
    shared_bytes_ -= taken_.shared_bytes;
    inherited_bytes_ = 0;
    account().Set(level_.bytes, shared_bytes_);
    if (!losses_.empty() || overtaken_progress_) TakeLosses();
    occupied_.store(!newest_.empty(), std::memory_order_release);
    Emptied(level_.bytes);
  }
  if (taken_.entries.size() > kEventsAhead) {
    PrefetchFirstEntries(taken_.entries);
    for (size_t i = 0; i < kEventsAhead; ++i) {
      if (const Event* event = taken_.entries[i].item.event())
        TrustedRecord::Prefetch(event->record);
    }
  }
  if (surplus.capacity() > 0) SpareBlocks::Shared().Keep(std::move(surplus));
  AnnounceRoom();
  return true;
}

void Queue::TakeLosses() {
  const Instant arrival = taken_.entries[taken_.next].arrival;
  auto place = taken_.entries.begin() + static_cast<ptrdiff_t>(taken_.next);
  while (!losses_.empty()) place = taken_.entries.insert(place, {losses_.Take(), arrival}) + 1;
  if (overtaken_progress_) taken_.entries.insert(place, {*overtaken_progress_, arrival});
  overtaken_progress_.reset();
}

void Queue::Succeed(const Queue& earlier) {
  uint64_t bytes = 0;
  {
    MutexLock lock(earlier.mutex_);
    bytes = earlier.level_.bytes + earlier.inherited_bytes_;
  }
  MutexLock lock(mutex_);
  inherited_bytes_ = bytes;
}

void Queue::EndAtSeal(const absl::Status& status) {
  MutexLock lock(mutex_);
  end_at_seal_ = End{status};
}

void Queue::Seal() {
  MutexLock lock(mutex_);
  if (end_at_seal_ && !sealed_) {
    AppendMark(*end_at_seal_, clock_.Now());
    occupied_.store(true);
  }
  sealed_ = true;
  changed_.NotifyAll();
  if (listener_) listener_(Progress::kNone, Instant::min());
}

bool Queue::Exhausted() {
  if (!taken_.empty()) return false;
  MutexLock lock(mutex_);
  return sealed_ && newest_.empty();
}

bool Queue::Wait(Instant deadline) {
  MutexLock lock(mutex_);
  while (newest_.empty() && !sealed_) {
    reader_waits_ = true;
    if (!changed_.Wait(mutex_, deadline)) break;
  }
  reader_waits_ = false;
  return !newest_.empty() || sealed_;
}

QueueLevel Queue::level() const {
  MutexLock lock(mutex_);
  return level_;
}

}  // namespace dquob
