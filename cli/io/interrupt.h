// Ctrl-C and SIGTERM. The first asks the command to wind up; a second ends the process at once, and
// so does a command that takes too long about it. SIGHUP has its usual effect, unless a command
// asks for it.
#ifndef DQUOB_CLI_IO_INTERRUPT_H_
#define DQUOB_CLI_IO_INTERRUPT_H_

#include <atomic>
#include <functional>
#include <thread>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace dquob::cli {

// Takes the signals on a thread of its own. Create one on the main thread before any other thread.
// After a signal, system calls that block the main thread fail with EINTR.
class SignalWatcher {
 public:
  SignalWatcher();
  SignalWatcher(const SignalWatcher&) = delete;
  SignalWatcher& operator=(const SignalWatcher&) = delete;
  ~SignalWatcher();

 private:
  void Watch();
  void WatchHangUps();

  const pthread_t main_thread_;
  std::atomic<bool> finished_ = false;
  std::thread thread_;
  std::thread hang_up_thread_;  // What a SIGHUP calls may wait, and Ctrl-C must still be heard.
};

// While it lives, the first signal calls `wake` on another thread; the newest is called first. If
// the signal has already come, the constructor calls it. The destructor waits for the call to end.
class OnInterrupt {
 public:
  explicit OnInterrupt(std::function<void()> wake);
  OnInterrupt(const OnInterrupt&) = delete;
  OnInterrupt& operator=(const OnInterrupt&) = delete;
  ~OnInterrupt();

 private:
  std::function<void()> wake_;
};

// From now on SIGHUP does not end the process. One that no OnHangUp takes is kept for the next.
void OutliveHangUps();

// While it lives, each SIGHUP calls `act` on another thread. If one was kept, the constructor calls
// it. The destructor waits for a call to end. Only one lives at a time, after OutliveHangUps.
class OnHangUp {
 public:
  explicit OnHangUp(std::function<void()> act);
  OnHangUp(const OnHangUp&) = delete;
  OnHangUp& operator=(const OnHangUp&) = delete;
  ~OnHangUp();

 private:
  std::function<void()> act_;
};

bool Interrupted();
// Whether the signal was SIGTERM, and came so lately that what is in hand may still be written out.
bool Draining();

// Cancelled once a signal has come.
absl::Status CheckInterrupt();

// Sleeps, but gives Cancelled as soon as a signal has come.
absl::Status Sleep(absl::Duration duration);

// Ends the process by the signal that came, which is how a shell learns to stop its script too.
[[noreturn]] void DieOfSignal();

}  // namespace dquob::cli

#endif  // DQUOB_CLI_IO_INTERRUPT_H_
