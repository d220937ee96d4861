#ifndef DQUOB_QUOBLET_STORES_STORE_THREADS_H_
#define DQUOB_QUOBLET_STORES_STORE_THREADS_H_

#include <atomic>
#include <functional>
#include <list>
#include <thread>

#include "absl/status/status.h"
#include "base/sync.h"

namespace dquob {

// The threads that move a node's channels to and from JetStream, whose calls block. Thread-safe.
class StoreThreads {
 public:
  // `body` must return soon after stopping() is true.
  absl::Status Start(std::function<void()> body);
  bool stopping() const { return stopping_; }
  // Waits for them all.
  void Stop();

 private:
  struct Running {
    std::thread thread;
    std::atomic<bool> is_done = false;
  };

  Mutex mutex_;
  std::list<Running> threads_ ABSL_GUARDED_BY(mutex_);
  std::atomic<bool> stopping_ = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_STORES_STORE_THREADS_H_
