#include "query/join/store.h"

#include <algorithm>
#include <new>
#include <span>
#include <utility>

#include "query/join/window.h"

namespace dquob::join {

Store::Store(Stage& stage, Buckets& buckets, Layout layout)
    : stage_(stage),
      buckets_(buckets),
      layout_(std::move(layout)),
      by_clock_(layout_.clocks.size() + layout_.agendas),
      pool_(sizeof(Entry) + by_clock_.size() * sizeof(Link) + layout_.inputs.size() * sizeof(Use) +
            layout_.note_bytes) {}

Store::~Store() { Clear(); }

void Store::Clear() {
  while (!all().empty()) Remove(*all().first()->entry);
}

Entry& Store::Add(const Tuple& tuple, Bucket* bucket) {
  Entry& entry = *new (pool_.Take()) Entry;
  entry.store = this;
  entry.bucket = bucket;
  if (bucket != nullptr) {
    (bucket->*layout_.side).Insert(entry.in_bucket, entry, tuple[layout_.index]);
  }
  for (size_t i = 0; i < by_clock_.size(); ++i) {
    Link& link = *new (LinksOf(entry) + i) Link;
    if (i >= layout_.clocks.size()) continue;
    if (const Clock clock = layout_.clocks[i]; tuple[clock.input] != nullptr) {
      by_clock_[i].Insert(link, entry, tuple[clock]);
    } else if (i == 0) {
      // It goes at once if it can match nothing, and otherwise holds back no progress.
      by_clock_[i].Insert(link, entry, bucket == nullptr ? Progress::kNone : tuple[clock]);
    }
  }
  for (size_t i = 0; i < layout_.inputs.size(); ++i) {
    Row* row = tuple[layout_.inputs[i]];
    Use& use = *new (UsesOf(entry) + i) Use{.row = row, .entry = &entry};
    if (row == nullptr) continue;
    use.next = std::exchange(row->uses, &use);
    if (use.next != nullptr) use.next->previous = &use;
    ++row->references;
  }
  PayerOf(entry).Charge(pool_.cost());
  return entry;
}

void Store::Remove(Entry& entry) {
  if (entry.bucket != nullptr) {
    (entry.bucket->*layout_.side).Erase(entry.in_bucket);
    buckets_.DropIfEmpty(*entry.bucket);
  }
  for (size_t i = 0; i < by_clock_.size(); ++i) {
    if (Link& link = LinksOf(entry)[i]; link.entry != nullptr) by_clock_[i].Erase(link);
  }
  PayerOf(entry).Refund(pool_.cost());
  for (const Use& use : std::span(UsesOf(entry), layout_.inputs.size())) {
    if (use.row == nullptr) continue;
    (use.previous != nullptr ? use.previous->next : use.row->uses) = use.next;
    if (use.next != nullptr) use.next->previous = use.previous;
    use.row->window->Release(*use.row);
  }
  pool_.Give(&entry);
}

Window& Store::PayerOf(Entry& entry) const {
  const Use* use = UsesOf(entry);
  while (use->row == nullptr) ++use;
  return *use->row->window;
}

void Store::Load(Entry& entry, Tuple& tuple) const {
  const Use* use = UsesOf(entry);
  for (const size_t input : layout_.inputs) tuple.Set(input, use++->row);
}

Wide Store::Least(Clock clock) const {
  const auto position = std::ranges::find(layout_.clocks, clock) - layout_.clocks.begin();
  const Link* first = by_clock_[static_cast<size_t>(position)].first();
  return first == nullptr ? kEnded : first->value;
}

void Store::Schedule(Entry& entry, int64_t when, size_t which) {
  Unschedule(entry, which);
  by_clock_[layout_.clocks.size() + which].Insert(InAgenda(entry, which), entry, when);
}

void Store::Unschedule(Entry& entry, size_t which) {
  Link& link = InAgenda(entry, which);
  if (link.entry != nullptr) by_clock_[layout_.clocks.size() + which].Erase(link);
}

}  // namespace dquob::join
