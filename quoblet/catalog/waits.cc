#include "quoblet/catalog/waits.h"

#include <utility>

namespace dquob {

void Waits::Until(Condition condition, Instant deadline, Done done) {
  if (condition()) return done(true);
  const uint64_t id = ++last_id_;
  waiting_.emplace(id, Waiting{std::move(condition), std::move(done)});
  loop_.At(deadline, [this, id] { Finish(id, false); });
}

void Waits::Changed() {
  if (waiting_.empty() || std::exchange(review_is_posted_, true)) return;
  loop_.Post([this] { Review(); });
}

void Waits::Review() {
  review_is_posted_ = false;
  // By id, since `done` may add and remove entries.
  for (auto next = waiting_.begin(); next != waiting_.end();) {
    const uint64_t id = next->first;
    if (next->second.condition()) Finish(id, true);
    next = waiting_.upper_bound(id);
  }
}

void Waits::Finish(uint64_t id, bool held) {
  const auto entry = waiting_.extract(id);
  if (!entry.empty()) entry.mapped().done(held || entry.mapped().condition());
}

}  // namespace dquob
