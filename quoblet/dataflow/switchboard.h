#ifndef DQUOB_QUOBLET_DATAFLOW_SWITCHBOARD_H_
#define DQUOB_QUOBLET_DATAFLOW_SWITCHBOARD_H_

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "base/sync.h"
#include "scheduler/task.h"

namespace dquob {

// The rules that one rule's ENABLE and DISABLE actions reach. Thread-safe.
class Switchboard {
 public:
  void Connect(const std::string& name, std::weak_ptr<Task> target) {
    MutexLock lock(mutex_);
    targets_[name] = std::move(target);
  }

  // Does nothing if the rule has been dropped.
  void Flip(std::string_view name, bool enabled, Instant cause) {
    MutexLock lock(mutex_);
    const auto target = targets_.find(name);
    if (target == targets_.end()) return;
    if (const std::shared_ptr<Task> task = target->second.lock()) {
      task->switches().Record(cause, enabled);
    }
  }

 private:
  Mutex mutex_;
  std::map<std::string, std::weak_ptr<Task>, std::less<>> targets_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_DATAFLOW_SWITCHBOARD_H_
