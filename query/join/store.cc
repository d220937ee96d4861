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
      links_(by_clock_.size()),
      uses_(layout_.inputs.size()),
      index_(layout_.index.position()),
      pool_(sizeof(Entry) + by_clock_.size() * sizeof(Link) + layout_.inputs.size() * sizeof(Use) +
            layout_.note_bytes) {
  for (const Clock clock : layout_.clocks) positions_.push_back(clock.position());
}

Store::~Store() { Clear(); }

void Store::Clear() {
  while (!all().empty()) Remove(*all().first()->entry);
}

Entry& Store::Add(const Tuple& tuple, Bucket* bucket) {
  Entry& entry = *new (pool_.Take()) Entry{.store = this, .bucket = bucket};
  if (bucket != nullptr)
    (bucket->*layout_.side).Insert(entry.in_bucket, entry, tuple.AtPosition(index_));

  Link* link = LinksOf(entry);
  Link* const links_end = link + links_;
  Ordered* list = by_clock_.data();
  for (const size_t position : positions_) {
    new (link) Link;
    if (tuple[position / 2] != nullptr) [[likely]] {
      list->Insert(*link, entry, tuple.AtPosition(position));
    } else if (link == LinksOf(entry)) {
      // It goes at once if it can match nothing, and otherwise holds back no progress.
      list->Insert(*link, entry, bucket == nullptr ? Progress::kNone : tuple.AtPosition(position));
    }
    ++link;
    ++list;
  }
  for (; link != links_end; ++link) new (link) Link;

  Use* use = reinterpret_cast<Use*>(links_end);
  Window* payer = nullptr;
  for (const size_t input : layout_.inputs) {
    Row* const row = tuple[input];
    Use* const next = row != nullptr ? row->uses : nullptr;
    new (use) Use{.row = row, .entry = &entry, .next = next};
    if (row != nullptr) {
      if (next != nullptr) next->previous = use;
      row->uses = use;
      ++row->references;
      if (payer == nullptr) payer = row->window;
    }
    ++use;
  }
  payer->Charge(pool_.cost());
  return entry;
}

void Store::Remove(Entry& entry) {
  if (entry.bucket != nullptr) {
    (entry.bucket->*layout_.side).Erase(entry.in_bucket);
    buckets_.DropIfEmpty(*entry.bucket);
  }
  Link* link = LinksOf(entry);
  for (Ordered& list : by_clock_) {
    if (link->entry != nullptr) list.Erase(*link);
    ++link;
  }
  Window* payer = nullptr;
  for (const Use& use : std::span(reinterpret_cast<Use*>(link), uses_)) {
    if (use.row == nullptr) continue;
    (use.previous != nullptr ? use.previous->next : use.row->uses) = use.next;
    if (use.next != nullptr) use.next->previous = use.previous;
    if (payer == nullptr) payer = use.row->window;
    use.row->window->Release(*use.row);
  }
  payer->Refund(pool_.cost());
  pool_.Give(&entry);
}

void Store::Load(Entry& entry, Tuple& tuple) const {
  const Use* use = UsesOf(entry);
  for (const size_t input : layout_.inputs) tuple.Set(input, use++->row);
}

const Ordered& Store::By(Clock clock) const {
  const auto position = std::ranges::find(layout_.clocks, clock) - layout_.clocks.begin();
  return by_clock_[static_cast<size_t>(position)];
}

Wide Store::Least(Clock clock) const {
  const Link* first = By(clock).first();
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
