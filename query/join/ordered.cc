#include "query/join/ordered.h"

#include <iterator>
#include <utility>

namespace dquob::join {

[[gnu::noinline]] Link* Ordered::Search(int64_t wanted) const {
  if (stops_ == nullptr) stops_ = std::make_unique<Stops>();
  const auto beyond = stops_->lower_bound(wanted);
  Link* at = beyond == stops_->begin() ? first_ : std::prev(beyond)->second;
  for (int steps = 0; at->value < wanted; at = at->next, ++steps) {
    if (steps < kLinksPerStop) continue;
    // The hint keeps stops of equal value in the order of the list.
    at->stop = stops_->emplace_hint(beyond, at->value, at);
    steps = 0;
  }
  return at;
}

[[gnu::noinline]] void Ordered::InsertEarlier(Link& link) {
  link.next = FirstAtLeast(Wide{link.value} + 1);
  link.previous = std::exchange(link.next->previous, &link);
  (link.previous != nullptr ? link.previous->next : first_) = &link;
}

[[gnu::noinline]] void Ordered::EraseStop(Link& link) {
  stops_->erase(std::exchange(link.stop, {}));
}

}  // namespace dquob::join
