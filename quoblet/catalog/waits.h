#ifndef DQUOB_QUOBLET_CATALOG_WAITS_H_
#define DQUOB_QUOBLET_CATALOG_WAITS_H_

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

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
  // One that names `channels` is tested only when one of those changes, so that thousands can wait.
  void Until(Condition condition, Instant deadline, Done done,
             std::vector<std::string> channels = {});

  // Each says that a condition may have come to hold: one that names no channel; one of those, or
  // one that names `channel`; or any.
  void Changed();
  void Changed(std::string_view channel);
  void AllChanged();

  // Forgets them all.
  void Clear();

 private:
  struct Waiting {
    Condition condition;
    Done done;
    std::vector<std::string> topics;
  };

  void Mark(const std::string& topic);
  void Review();
  void Finish(uint64_t id, bool held);

  Loop& loop_;
  std::map<uint64_t, Waiting> waiting_;
  // A topic is a channel's name in lower case, or "" for the conditions that name none.
  std::map<std::string, std::set<uint64_t>> by_topic_;
  std::set<std::string> changed_;
  uint64_t last_id_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_WAITS_H_
