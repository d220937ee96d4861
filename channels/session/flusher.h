#ifndef DQUOB_CHANNELS_SESSION_FLUSHER_H_
#define DQUOB_CHANNELS_SESSION_FLUSHER_H_

#include <atomic>
#include <cstddef>
#include <deque>
#include <memory>
#include <vector>

#include "base/env.h"
#include "base/sync.h"

namespace dquob {

class Outbound;

// Sends the batches that a burst leaves part full, so that no event is held for long. Thread-safe.
class Flusher {
 public:
  explicit Flusher(Env& env) : env_(env) {}

  // `stream` has begun to hold something back.
  void Remember(std::weak_ptr<Outbound> stream);

  // For a thread that is about to wait, perhaps for the answer to what it has just published.
  void FlushNow();

 private:
  std::vector<std::weak_ptr<Outbound>> TakeOldest(size_t most);
  void OnTimer(Nanos period);

  Env& env_;
  std::atomic<bool> any_ = false;
  Mutex mutex_;
  std::deque<std::weak_ptr<Outbound>> streams_ ABSL_GUARDED_BY(mutex_);
  bool timer_is_set_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SESSION_FLUSHER_H_
