#ifndef DQUOB_BASE_LOOP_H_
#define DQUOB_BASE_LOOP_H_

#include <functional>

#include "absl/status/status.h"
#include "base/clock.h"
#include "base/if_alive.h"

namespace dquob {

// Runs a node's sockets, its timers and every change to its channels and rules, one piece of work
// at a time. Work on it must never wait.
class Loop {
 public:
  using Work = std::function<void()>;

  virtual ~Loop() = default;

  // `after_each_turn` follows whatever work was due together. It may be null.
  virtual absl::Status Start(Work after_each_turn) = 0;
  // Discards the work that has not run, and all that is given later.
  virtual void Stop() = 0;

  // From any thread. Posted work runs in order. Work at kNever is discarded.
  virtual void Post(Work work) = 0;
  virtual void At(Instant time, Work work) = 0;
  // From any thread but the loop's. Posts `work`, and waits until `release` is called or the loop
  // stops.
  virtual void Call(const std::function<void(Work release)>& work) = 0;

  // On the loop only. The descriptor is one that a Socket or Doorbell of the same Env gave.
  virtual void Watch(int fd, Work on_readable) = 0;
  virtual void Unwatch(int fd) = 0;
};

}  // namespace dquob

#endif  // DQUOB_BASE_LOOP_H_
