// Annotated locks. They wrap the standard ones because ThreadSanitizer cannot see into the
// absl::Mutex of an installed Abseil.
#ifndef DQUOB_BASE_SYNC_H_
#define DQUOB_BASE_SYNC_H_

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "absl/base/thread_annotations.h"
#include "base/clock.h"

namespace dquob {

class ABSL_LOCKABLE Mutex {
 public:
  void Lock() ABSL_EXCLUSIVE_LOCK_FUNCTION() {
    if (!mutex_.try_lock()) Contend();
  }
  void Unlock() ABSL_UNLOCK_FUNCTION() { mutex_.unlock(); }

 private:
  friend class CondVar;

  void Contend();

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

// Sleeping and being woken costs both threads microseconds. So while notifications come sooner than
// that, a waiter stays awake for the next, and lets any other thread have its core.
class CondVar {
 public:
  // False once the deadline has passed. May return early, so call it in a loop.
  bool Wait(Mutex& mutex, Instant deadline = kNever) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);

  void NotifyOne();
  void NotifyAll();

 private:
  void Sleep(Mutex& mutex, Instant deadline);

  std::condition_variable condition_;
  std::atomic<int> waiters_ = 0;
  std::atomic<Instant> notified_at_ = Instant();
  bool last_wait_was_brief_ = false;  // Guarded by the waiters' mutex.
};

}  // namespace dquob

#endif  // DQUOB_BASE_SYNC_H_
