#ifndef DQUOB_QUOBLET_DATAFLOW_REWIRING_H_
#define DQUOB_QUOBLET_DATAFLOW_REWIRING_H_

#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "quoblet/catalog/feed.h"
#include "scheduler/task.h"

namespace dquob {

class RunningRule;

// A tap, and what it is on.
struct Reader {
  std::shared_ptr<Feed> feed;
  std::shared_ptr<Tap> tap;
  TapMode mode;
  Need need;
  std::shared_ptr<void> demand;
  std::optional<Wait> wait;      // Until its first demand is made.
  std::shared_ptr<Queue> queue;  // The tap's sink, for a rule's input.
};

void SetMode(Reader& reader, TapMode mode);
void FollowProgress(Reader& reader);

// A change to several rules, gathered so that it can be made between two events of each channel.
// Rules must be given to it in the order in which events flow through them.
class Rewiring {
 public:
  // `moves_on` says that the new generation's results go to a new feed.
  void Succeed(const std::shared_ptr<Task>& task, Generation generation, bool moves_on);
  // One reader of channels gives up `before` for `after`.
  void Replace(const std::vector<Reader>& before, const std::vector<Reader>& after);

  // The taps added so far carry on where `before` leave off, so they are given nothing first.
  void TakeOverFrom(const std::vector<Reader>& before);

  void Commit() &&;

 private:
  struct Succession {
    std::shared_ptr<Task> task;
    Generation generation;
    bool moves_on = false;
  };
  struct Change {
    std::shared_ptr<Feed> feed;
    std::vector<std::shared_ptr<Tap>> remove;
    std::vector<std::shared_ptr<Tap>> add;
  };

  Change& ChangeOf(const Reader& reader);
  Succession* MovingOn(const RunningRule* running_rule);

  std::vector<Succession> successions_;
  std::vector<Change> changes_;
  absl::flat_hash_map<const Channel*, size_t> change_of_;
  std::vector<std::function<void()>> interjections_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_DATAFLOW_REWIRING_H_
