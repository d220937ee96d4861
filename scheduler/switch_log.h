#ifndef DQUOB_SCHEDULER_SWITCH_LOG_H_
#define DQUOB_SCHEDULER_SWITCH_LOG_H_

#include <atomic>
#include <deque>

#include "channels/sync.h"

namespace dquob {

// Whether a rule is enabled, as of each event's arrival. Events wait in queues, so a switch has to
// say which of them it applies to. Thread-safe.
class SwitchLog {
 public:
  explicit SwitchLog(bool enabled) : settled_(enabled), latest_(enabled) {}

  // Applies to events that arrive after `cause`. False if it changes nothing.
  bool Record(Instant cause, bool enabled) {
    MutexLock lock(mutex_);
    if (latest_.exchange(enabled) == enabled) return false;
    flips_.push_back(cause);
    has_flips_ = true;
    return true;
  }

  // For one thread at a time, which asks in order of arrival.
  bool EnabledAt(Instant arrival) {
    if (!has_flips_) return settled_;
    MutexLock lock(mutex_);
    for (; !flips_.empty() && flips_.front() < arrival; flips_.pop_front()) settled_ = !settled_;
    has_flips_ = !flips_.empty();
    return settled_;
  }

  // For events yet to arrive.
  bool enabled() const { return latest_; }

 private:
  Mutex mutex_;
  std::deque<Instant> flips_ ABSL_GUARDED_BY(mutex_);
  std::atomic<bool> has_flips_ = false;
  bool settled_;
  std::atomic<bool> latest_;
};

}  // namespace dquob

#endif  // DQUOB_SCHEDULER_SWITCH_LOG_H_
