#include "query/join/ordered.h"

#include <iterator>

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

[[gnu::noinline]] void Ordered::EraseStop(Link& link) {
  if (link.stop) stops_->erase(*link.stop);
  link.stop.reset();
}

}  // namespace dquob::join
