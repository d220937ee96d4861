#ifndef DQUOB_QUOBLET_CATALOG_WAITS_H_
#define DQUOB_QUOBLET_CATALOG_WAITS_H_

#include <cstdint>
#include <functional>
#include <map>

#include "base/loop.h"

namespace dquob {

// Conditions on a node's state that somebody waits for, without holding up the loop. For the loop's
// thread only.
class Waits {
 public:
  using Condition = std::function<bool()>;
  using Done = std::function<void(bool held)>;

  explicit Waits(Loop& loop) : loop_(loop) {}

  // Calls `done` once: when the condition holds, which may be at once, or at the deadline.
  void Until(Condition condition, Instant deadline, Done done);

  // Says that a condition may have come to hold.
  void Changed();

  // Forgets them all.
  void Clear() { waiting_.clear(); }

 private:
  struct Waiting {
    Condition condition;
    Done done;
  };

  void Review();
  void Finish(uint64_t id, bool held);

  Loop& loop_;
  std::map<uint64_t, Waiting> waiting_;
  uint64_t last_id_ = 0;
  bool review_is_posted_ = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_WAITS_H_
