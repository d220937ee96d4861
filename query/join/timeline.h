#ifndef DQUOB_QUERY_JOIN_TIMELINE_H_
#define DQUOB_QUERY_JOIN_TIMELINE_H_

#include <cstdint>

#include "query/join/ordered.h"

namespace dquob::join {

// Like Ordered, for when only the ends are wanted. What comes in order goes on a plain list, which
// is several times quicker; only stragglers go in a tree.
class Timeline {
 public:
  bool empty() const { return head_ == nullptr && stragglers_.empty(); }

  // Null if it is empty.
  Link* first() const {
    Link* straggler = stragglers_.first();
    if (straggler == nullptr) return head_;
    return head_ != nullptr && head_->value <= straggler->value ? head_ : straggler;
  }
  Link* last() const {
    Link* straggler = stragglers_.last();
    if (straggler == nullptr) return tail_;
    return tail_ != nullptr && tail_->value > straggler->value ? tail_ : straggler;
  }

  // `priority` is as for Ordered, but never 0.
  void Insert(Link& link, Entry& entry, int64_t value, uint64_t priority) {
    // Of equal values, those on the list must be the earlier.
    if ((tail_ != nullptr && value < tail_->value) ||
        (!stragglers_.empty() && value <= stragglers_.last()->value)) {
      stragglers_.Insert(link, entry, value, priority);
      return;
    }
    link = {.value = value, .entry = &entry, .lower = tail_, .priority = kOnList};
    (tail_ != nullptr ? tail_->higher : head_) = &link;
    tail_ = &link;
  }

  void Erase(Link& link) {
    if (link.priority != kOnList) {
      stragglers_.Erase(link);
      return;
    }
    (link.lower != nullptr ? link.lower->higher : head_) = link.higher;
    (link.higher != nullptr ? link.higher->lower : tail_) = link.lower;
    link.entry = nullptr;
  }

 private:
  static constexpr uint64_t kOnList = 0;

  Link* head_ = nullptr;
  Link* tail_ = nullptr;
  Ordered stragglers_;
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_TIMELINE_H_
