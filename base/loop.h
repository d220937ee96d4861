#ifndef DQUOB_BASE_LOOP_H_
#define DQUOB_BASE_LOOP_H_

#include <functional>
#include <map>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "base/doorbell.h"
#include "base/if_alive.h"
#include "base/sync.h"

namespace dquob {

// A node's one thread for sockets, timers and every change to its channels and rules. Work on it
// must never wait.
class Loop {
 public:
  using Work = std::function<void()>;

  Loop() = default;
  ~Loop() { Stop(); }

  // `after_each_turn` may be null.
  absl::Status Start(Work after_each_turn);
  // Joins the thread and discards what has not run. Later work is discarded too.
  void Stop();

  // From any thread. Posted work runs in order.
  void Post(Work work);
  void At(Instant time, Work work);

  // On the loop's thread only.
  void Watch(int fd, Work on_readable);
  void Unwatch(int fd);

  // Takes one turn, for a loop that was never started. False once it is stopped.
  bool RunDueWork();

 private:
  void Run();
  void Sleep();

  Doorbell doorbell_;
  std::thread thread_;
  Work after_each_turn_;
  std::map<int, Work> watched_;
  std::vector<pollfd> polled_;

  Mutex mutex_;
  std::vector<Work> posted_ ABSL_GUARDED_BY(mutex_);
  std::multimap<Instant, Work> timers_ ABSL_GUARDED_BY(mutex_);
  Instant sleeps_until_ ABSL_GUARDED_BY(mutex_) = Instant::min();
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace dquob

#endif  // DQUOB_BASE_LOOP_H_
