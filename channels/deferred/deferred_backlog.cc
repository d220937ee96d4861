#include "channels/deferred/deferred_backlog.h"

#include <algorithm>
#include <utility>

#include "channels/seam.h"

namespace dquob {
namespace {

// Leaving out a further one only calls off a move.
constexpr size_t kMostSeams = 1024;

bool IsProgress(const DeferredBacklog::Entry& entry) {
  return !entry.change && entry.item.progress() != nullptr;
}

// Progress takes the place of any just before it, so that it cannot pile up.
void AppendTo(std::deque<DeferredBacklog::Entry>& entries, DeferredBacklog::Entry entry) {
  if (IsProgress(entry) && !entries.empty() && IsProgress(entries.back())) entries.pop_back();
  entries.push_back(std::move(entry));
}

}  // namespace

// A blocking tap is given the whole backlog even if it is full, and may copy it. So with such taps
// the backlog is short, and all their copies together are no more than one queue.
size_t DeferredBacklog::Room(size_t blockers) const {
  constexpr size_t kMostBeforeABlocker = size_t{256} << 10;
  const size_t room = std::min(limit_bytes_, account_.allowance(/*blocks=*/blockers > 0));
  return blockers == 0 ? room : std::min(room / blockers, kMostBeforeABlocker);
}

bool DeferredBacklog::Fits(size_t event_bytes, size_t blockers) const {
  return level_.events == 0 || level_.bytes + sizeof(Entry) + event_bytes <= Room(blockers);
}

void DeferredBacklog::Add(Entry entry, size_t blockers) {
  if (const Event* event = entry.item.event()) {
    const size_t bytes = event->record.bytes().size();
    if (memory_ != nullptr) account_.Open(std::exchange(memory_, nullptr), {});
    while (blockers == 0 && !Fits(bytes, blockers)) DropOldestEvent();
    entry.share = account_.Hold(event->record.bytes());
    entries_.push_back(std::move(entry));
    shared_bytes_ += entries_.back().share.bytes();
    ++level_.events;
    level_.bytes += sizeof(Entry) + bytes;
    account_.Set(level_.bytes, shared_bytes_);
  } else {
    if (AsSeam(entry.item)) {
      if (seams_ == kMostSeams) return;
      ++seams_;
    }
    AppendTo(entries_, std::move(entry));
  }
}

void DeferredBacklog::DropOldestEvent() {
  while (entries_.front().item.event() == nullptr) AppendTo(overtaken_, PopFront());
  const Instant arrival = PopFront().arrival;
  ++level_.lost;
  // The loss is told before any progress that it followed, which lets one Gap stand for many.
  auto place = overtaken_.end();
  if (place != overtaken_.begin() && IsProgress(place[-1])) --place;
  if (place != overtaken_.begin() && place[-1].dropped > 0) {
    --place;
  } else {
    const Gap gap{.reason = Gap::Reason::kSlowSubscriber,
                  .detail = "the workers fell behind with the queries that do not fit in Publish"};
    place = overtaken_.insert(place, {.item = gap, .arrival = arrival});
  }
  place->item.gap()->count = ++place->dropped;
}

DeferredBacklog::Entry DeferredBacklog::PopFront() {
  Entry entry = std::move(entries_.front());
  entries_.pop_front();
  if (const Event* event = entry.item.event()) {
    --level_.events;
    level_.bytes -= sizeof(Entry) + event->record.bytes().size();
    shared_bytes_ -= std::exchange(entry.share, {}).bytes();
    account_.Set(level_.bytes, shared_bytes_);
  }
  return entry;
}

std::optional<DeferredBacklog::Entry> DeferredBacklog::Take() {
  if (empty()) return std::nullopt;
  Entry entry = overtaken_.empty() ? PopFront() : std::move(overtaken_.front());
  if (!overtaken_.empty()) overtaken_.pop_front();
  if (AsSeam(entry.item)) --seams_;
  return entry;
}

std::optional<Instant> DeferredBacklog::next_arrival() const {
  if (empty()) return std::nullopt;
  return (overtaken_.empty() ? entries_ : overtaken_).front().arrival;
}

}  // namespace dquob
