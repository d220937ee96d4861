#ifndef DQUOB_TESTS_SIMULATOR_ENV_PROCESSES_H_
#define DQUOB_TESTS_SIMULATOR_ENV_PROCESSES_H_

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "tests/simulator/env/timeline.h"

namespace dquob::sim {

// Programs that wait in simulated time. Each has a thread, and runs only while a step of the
// timeline has handed it the baton, so exactly one thread runs at any moment.
class Processes {
 public:
  explicit Processes(Timeline& timeline) : timeline_(timeline) {}
  Processes(const Processes&) = delete;
  Processes& operator=(const Processes&) = delete;
  // All must have finished.
  ~Processes();

  void Spawn(std::string name, std::function<void()> program);

  // Lets time pass until `condition` holds. It is tested after each process has run, and at
  // Recheck. Outside a process this runs the timeline. It aborts within a step, which cannot wait.
  void WaitUntil(const std::function<bool()>& condition);
  void Recheck();
  // Ends early if `unless` comes to hold.
  void Sleep(Nanos duration, const std::function<bool()>& unless = nullptr);

  bool AllHaveFinished() const { return unfinished_ == 0; }
  std::vector<std::string> Unfinished() const;

 private:
  struct Process {
    std::string name;
    std::function<void()> program;
    std::thread thread;
    std::condition_variable has_baton;
    const std::function<bool()>* awaited = nullptr;
    bool has_finished = false;
  };

  void Resume(Process& process);
  void Run(Process& process);

  Timeline& timeline_;
  std::list<Process> processes_;
  size_t unfinished_ = 0;

  std::mutex mutex_;
  std::condition_variable baton_is_back_;
  Process* running_ = nullptr;  // Changed under `mutex_`, by whoever has the baton.
};

// Says what the simulated code did wrong, and aborts.
[[noreturn]] void Misused(const char* what);

}  // namespace dquob::sim

#endif  // DQUOB_TESTS_SIMULATOR_ENV_PROCESSES_H_
