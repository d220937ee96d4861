#ifndef DQUOB_BASE_THREAD_LOOP_H_
#define DQUOB_BASE_THREAD_LOOP_H_

#include <functional>
#include <map>
#include <thread>
#include <vector>

#include "base/doorbell.h"
#include "base/loop.h"
#include "base/sync.h"

namespace dquob {

// A loop on a thread of its own, which goes by the system's clock.
class ThreadLoop final : public Loop {
 public:
  ThreadLoop() = default;
  ~ThreadLoop() override { Stop(); }

  absl::Status Start(Work after_each_turn) override;
  void Stop() override;
  void Post(Work work) override;
  void At(Instant time, Work work) override;
  void Call(const std::function<void(Work release)>& work) override;
  void Watch(int fd, Work on_readable) override;
  void Unwatch(int fd) override;

  // Takes one turn, for a loop that was never started. False once it is stopped.
  bool RunDueWork();

 private:
  void Run();
  void Sleep();

  EventDoorbell doorbell_;
  std::thread thread_;
  Work after_each_turn_;
  std::map<int, Work> watched_;
  std::vector<pollfd> polled_;

  Mutex mutex_;
  std::vector<Work> posted_ ABSL_GUARDED_BY(mutex_);
  std::multimap<Instant, Work> timers_ ABSL_GUARDED_BY(mutex_);
  Instant sleeps_until_ ABSL_GUARDED_BY(mutex_) = Instant::min();
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;

  Mutex callers_mutex_;
  CondVar released_;
  bool has_joined_ ABSL_GUARDED_BY(callers_mutex_) = false;
};

}  // namespace dquob

#endif  // DQUOB_BASE_THREAD_LOOP_H_
