#ifndef DQUOB_SCHEDULER_SWITCH_LOG_H_
#define DQUOB_SCHEDULER_SWITCH_LOG_H_

#include <algorithm>
#include <atomic>
#include <deque>

#include "base/sync.h"

namespace dquob {

// Whether a rule is enabled, as of each event's arrival. Events wait in queues, so a switch has to
// say which of them it applies to. Thread-safe.
class SwitchLog {
 public:
  explicit SwitchLog(bool enabled) : settled_(enabled), latest_(enabled) {}

  // Applies to events that arrive after `cause`, until the switch with the next later cause. Those
  // that rules make are recorded when their events are served, and so not in that order.
  void Record(Instant cause, bool enabled) {
    MutexLock lock(mutex_);
    if (cause < settled_at_) return;
    const auto later = std::ranges::upper_bound(switches_, cause, {}, &Switch::cause);
    switches_.insert(later, {cause, enabled});
    latest_ = switches_.back().enabled;
    has_switches_ = true;
  }

  // For one thread at a time, which asks in order of arrival.
  bool EnabledAt(Instant arrival) {
    if (!has_switches_) return settled_;
    MutexLock lock(mutex_);
    for (; !switches_.empty() && switches_.front().cause < arrival; switches_.pop_front()) {
      settled_at_ = switches_.front().cause;
      settled_ = switches_.front().enabled;
    }
    has_switches_ = !switches_.empty();
    return settled_;
  }

  // For events yet to arrive.
  bool enabled() const { return latest_; }

 private:
  struct Switch {
    Instant cause;
    bool enabled = false;
  };

  Mutex mutex_;
  std::deque<Switch> switches_ ABSL_GUARDED_BY(mutex_);
  Instant settled_at_ ABSL_GUARDED_BY(mutex_) = Instant::min();
  std::atomic<bool> has_switches_ = false;
  bool settled_;
  std::atomic<bool> latest_;
};

}  // namespace dquob

#endif  // DQUOB_SCHEDULER_SWITCH_LOG_H_
