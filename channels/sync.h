// Annotated locks. They wrap the standard ones because ThreadSanitizer cannot see into the
// absl::Mutex of an installed Abseil.
#ifndef DQUOB_CHANNELS_SYNC_H_
#define DQUOB_CHANNELS_SYNC_H_

#include <condition_variable>
#include <mutex>

#include "absl/base/thread_annotations.h"
#include "channels/clock.h"

namespace dquob {

class ABSL_LOCKABLE Mutex {
 public:
  void Lock() ABSL_EXCLUSIVE_LOCK_FUNCTION() { mutex_.lock(); }
  void Unlock() ABSL_UNLOCK_FUNCTION() { mutex_.unlock(); }

 private:
  friend class CondVar;
  std::mutex mutex_;
};

class ABSL_SCOPED_LOCKABLE MutexLock {
 public:
  explicit MutexLock(Mutex& mutex) ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex) : mutex_(mutex) {
    mutex_.Lock();
  }
  MutexLock(const MutexLock&) = delete;
  MutexLock& operator=(const MutexLock&) = delete;
  ~MutexLock() ABSL_UNLOCK_FUNCTION() { mutex_.Unlock(); }

 private:
  Mutex& mutex_;
};

class CondVar {
 public:
  // False once the deadline has passed. May return early, so call it in a loop.
  bool Wait(Mutex& mutex, Instant deadline = kNever) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex) {
    if (deadline != kNever && Now() >= deadline) return false;
    std::unique_lock lock(mutex.mutex_, std::adopt_lock);
    // NOLINTBEGIN(bugprone-spuriously-wake-up-functions): the caller loops.
    if (deadline == kNever) {
      condition_.wait(lock);
    } else {
      condition_.wait_until(lock, deadline);
    }
    // NOLINTEND(bugprone-spuriously-wake-up-functions)
    lock.release();
    return true;
  }

  void NotifyOne() { condition_.notify_one(); }
  void NotifyAll() { condition_.notify_all(); }

 private:
  std::condition_variable condition_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SYNC_H_
