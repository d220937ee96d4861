#ifndef DQUOB_QUERY_JOIN_ORDERED_H_
#define DQUOB_QUERY_JOIN_ORDERED_H_

#include <cstdint>

#include "query/join/plan.h"

namespace dquob::join {

struct Entry;

// A place in an Ordered or a Timeline.
struct Link {
  // Within an Ordered. Null at either end.
  Link* Next();
  Link* Previous();

  int64_t value = 0;
  Entry* entry = nullptr;  // Null while it is in neither.
  Link* parent = nullptr;
  Link* lower = nullptr;
  Link* higher = nullptr;
  uint64_t priority = 0;
};

// Entries in order of a value, and in order of insertion among equals.
//
// It is a treap whose links lie within the entries, so it allocates nothing. Appending and erasing
// take constant time on average; searching, and inserting elsewhere, take logarithmic time.
class Ordered {
 public:
  bool empty() const { return root_ == nullptr; }
  Link* first() const { return first_; }
  Link* last() const { return last_; }

  // Null if there is none.
  Link* FirstAtLeast(Wide value) const;
  Link* LastAtMost(Wide value) const;

  // The tree is balanced if priorities look random.
  void Insert(Link& link, Entry& entry, int64_t value, uint64_t priority);
  void Erase(Link& link);

 private:
  // The pointer that leads down to `link`.
  Link*& SlotOf(const Link& link);
  void RotateUp(Link& link);

  Link* root_ = nullptr;
  Link* first_ = nullptr;
  Link* last_ = nullptr;
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_ORDERED_H_
