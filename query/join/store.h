#ifndef DQUOB_QUERY_JOIN_STORE_H_
#define DQUOB_QUERY_JOIN_STORE_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "query/join/buckets.h"
#include "query/join/ordered.h"
#include "query/join/plan.h"
#include "query/join/pool.h"
#include "query/join/row.h"

namespace dquob::join {

class Stage;

// The entries on one side of a stage: by key and then by one clock, to find matches; and by each
// of a few clocks, to expire them and to know the least that a result could still hold.
class Store {
 public:
  struct Layout {
    Ordered Bucket::*side = nullptr;
    std::vector<size_t> inputs;  // The first that is present pays for an entry.
    Clock index;
    std::vector<Clock> clocks;  // Distinct. Entries expire by the first.
    size_t agendas = 0;
    size_t note_bytes = 0;  // For the stage's own use, in each entry.
  };

  Store(Stage& stage, Buckets& buckets, Layout layout);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  Stage& stage() const { return stage_; }
  const Layout& layout() const { return layout_; }

  Entry& Add(const Tuple& tuple, Bucket* bucket);
  void Remove(Entry& entry);
  void Clear();
  void Trim() { pool_.Trim(); }
  // Puts the entry's rows in `tuple`.
  void Load(Entry& entry, Tuple& tuple) const;

  // Every entry, by the clock that they expire by.
  const Ordered& all() const { return by_clock_[0]; }
  static int64_t ExpiryOf(Entry& entry) { return LinksOf(entry)->value; }
  // The entries that have one of the layout's clocks, in order of it.
  const Ordered& By(Clock clock) const;
  // Its least value; kEnded if no entry has one.
  Wide Least(Clock clock) const;

  // The entries that the stage means to look at again, by when. `which` numbers the agendas.
  const Ordered& agenda(size_t which = 0) const { return by_clock_[layout_.clocks.size() + which]; }
  Link& InAgenda(Entry& entry, size_t which = 0) const {
    return LinksOf(entry)[layout_.clocks.size() + which];
  }
  void Schedule(Entry& entry, int64_t when, size_t which = 0);
  void Unschedule(Entry& entry, size_t which = 0);

  void* NoteOf(Entry& entry) const { return UsesOf(entry) + uses_; }

 private:
  static Link* LinksOf(Entry& entry) { return reinterpret_cast<Link*>(&entry + 1); }
  Use* UsesOf(Entry& entry) const { return reinterpret_cast<Use*>(LinksOf(entry) + links_); }

  Stage& stage_;
  Buckets& buckets_;
  const Layout layout_;
  std::vector<Ordered> by_clock_;  // And then the agendas.
  // The layout, in the form that is quickest to read.
  const size_t links_;
  const size_t uses_;
  const size_t index_;  // These two are positions of clocks.
  std::vector<size_t> positions_;
  Pool pool_;
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_STORE_H_
