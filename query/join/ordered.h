#ifndef DQUOB_QUERY_JOIN_ORDERED_H_
#define DQUOB_QUERY_JOIN_ORDERED_H_

#include <cstdint>
#include <map>
#include <memory>

#include "query/join/plan.h"

namespace dquob::join {

struct Entry;
struct Link;

// Some of the links of an Ordered, by value, from which a search can start.
using Stops = std::multimap<int64_t, Link*>;

// A place in an Ordered.
struct Link {
  int64_t value = 0;
  Entry* entry = nullptr;  // Null while it is in none.
  Link* previous = nullptr;
  Link* next = nullptr;
  Stops::iterator stop;  // As it is made, unless the link is a stop.
};

// Entries in order of a value, and in order of insertion among equals.
//
// It is a list whose links lie within the entries. Streams are mostly in order and matches mostly
// recent, so nearly all work is at its ends and takes constant time. A search that has to go far
// leaves stops along its way, which makes searching and inserting logarithmic when amortised.
class Ordered {
 public:
  bool empty() const { return first_ == nullptr; }
  // These four give null if there is none.
  Link* first() const { return first_; }
  Link* last() const { return last_; }
  Link* FirstAtLeast(Wide value) const {
    if (empty() || first_->value >= value) return first_;
    if (last_->value < value) return nullptr;
    const auto wanted = static_cast<int64_t>(value);
    Link* at = last_;
    for (int steps = 0; at->previous->value >= wanted; at = at->previous) {
      if (++steps == kLinksPerStop) return Search(wanted);
    }
    return at;
  }
  Link* LastAtMost(Wide value) const {
    Link* beyond = FirstAtLeast(value + 1);
    return beyond == nullptr ? last_ : beyond->previous;
  }

  // `link` is in none.
  [[gnu::always_inline]] void Insert(Link& link, Entry& entry, int64_t value) {
    link.value = value;
    link.entry = &entry;
    Link* const last = last_;
    if (last != nullptr && last->value > value) [[unlikely]]
      return InsertEarlier(link);
    link.previous = last;
    link.next = nullptr;
    (last != nullptr ? last->next : first_) = &link;
    last_ = &link;
  }

  [[gnu::always_inline]] void Erase(Link& link) {
    Link* const previous = link.previous;
    Link* const next = link.next;
    (previous != nullptr ? previous->next : first_) = next;
    (next != nullptr ? next->previous : last_) = previous;
    link.entry = nullptr;
    if (link.stop != Stops::iterator()) EraseStop(link);
  }

 private:
  static constexpr int kLinksPerStop = 16;

  // The first link is less than `wanted`, and the last is not.
  Link* Search(int64_t wanted) const;
  // The last link is greater than `link`.
  void InsertEarlier(Link& link);
  void EraseStop(Link& link);

  Link* first_ = nullptr;
  Link* last_ = nullptr;
  mutable std::unique_ptr<Stops> stops_;
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_ORDERED_H_
