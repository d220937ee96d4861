#include "cli/io/interrupt.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <ctime>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/time/time.h"

namespace dquob::cli {
namespace {

// Harmless by default, and used by nothing else here.
constexpr int kNudgeSignal = SIGURG;
constexpr absl::Duration kNudgePeriod = absl::Milliseconds(250);
constexpr absl::Duration kGracePeriod = absl::Seconds(15);
constexpr auto kDrainPeriod = std::chrono::seconds(5);

std::atomic<int> caught_signal = 0;
std::chrono::steady_clock::time_point caught_at;  // Set before `caught_signal`.

std::mutex sleep_mutex;
std::condition_variable sleepers;

std::mutex wakers_mutex;
std::vector<const std::function<void()>*> wakers ABSL_GUARDED_BY(wakers_mutex);

std::atomic<bool> outlives_hang_ups = false;
std::mutex hang_up_mutex;
const std::function<void()>* on_hang_up ABSL_GUARDED_BY(hang_up_mutex) = nullptr;
bool hang_up_is_kept ABSL_GUARDED_BY(hang_up_mutex) = false;

sigset_t HangUpSignal() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGHUP);
  return signals;
}

// Lets SIGHUP do what it would have done unwatched: end the process, run a handler, or nothing.
void PassHangUpOn() {
  const sigset_t signals = HangUpSignal();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::raise(SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

void TakeHangUp() {
  const std::lock_guard lock(hang_up_mutex);
  hang_up_is_kept = on_hang_up == nullptr;
  if (on_hang_up != nullptr) (*on_hang_up)();
}

sigset_t StopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  return signals;
}

void WakeEverything() {
  {
    const std::lock_guard lock(sleep_mutex);
    sleepers.notify_all();
  }
  const std::lock_guard lock(wakers_mutex);
  for (; !wakers.empty(); wakers.pop_back()) (*wakers.back())();
}

}  // namespace

SignalWatcher::SignalWatcher() : main_thread_(pthread_self()) {
  // A closed pipe then shows as EPIPE, which leaves time to say goodbye to peers.
  std::signal(SIGPIPE, SIG_IGN);
  struct sigaction nudge = {};
  nudge.sa_handler = [](int) {};
  sigaction(kNudgeSignal, &nudge, nullptr);
  sigset_t signals = StopSignals();
  sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  thread_ = std::thread(&SignalWatcher::Watch, this);
  hang_up_thread_ = std::thread(&SignalWatcher::WatchHangUps, this);
}

SignalWatcher::~SignalWatcher() {
  finished_ = true;
  // NOLINTNEXTLINE(bugprone-bad-signal-to-kill-thread): it is blocked, and the thread waits for it.
  pthread_kill(thread_.native_handle(), SIGTERM);
  pthread_kill(hang_up_thread_.native_handle(), SIGHUP);
  thread_.join();
  hang_up_thread_.join();
}

void SignalWatcher::WatchHangUps() {
  const sigset_t signals = HangUpSignal();
  for (int number = 0; sigwait(&signals, &number) == 0 && !finished_;) {
    if (outlives_hang_ups) {
      TakeHangUp();
    } else {
      PassHangUpOn();
    }
  }
}

void SignalWatcher::Watch() {
  const sigset_t signals = StopSignals();
  int number = 0;
  sigwait(&signals, &number);
  if (finished_) return;
  caught_at = std::chrono::steady_clock::now();
  caught_signal = number;

  // Waking may wait for peers, and this thread must stay free to hear a second signal.
  const std::jthread waker(WakeEverything);
  const timespec period = absl::ToTimespec(kNudgePeriod);
  for (absl::Duration waited; waited < kGracePeriod; waited += kNudgePeriod) {
    const bool signalled = sigtimedwait(&signals, nullptr, &period) > 0;
    if (finished_) return;
    // `timeout` signals both the process and its group, which is not a second request.
    if (signalled && waited > absl::ZeroDuration()) break;
    pthread_kill(main_thread_, kNudgeSignal);
  }
  DieOfSignal();
}

OnInterrupt::OnInterrupt(std::function<void()> wake) : wake_(std::move(wake)) {
  const std::lock_guard lock(wakers_mutex);
  if (Interrupted()) {
    wake_();
  } else {
    wakers.push_back(&wake_);
  }
}

OnInterrupt::~OnInterrupt() {
  const std::lock_guard lock(wakers_mutex);
  std::erase(wakers, &wake_);
}

void OutliveHangUps() { outlives_hang_ups = true; }

OnHangUp::OnHangUp(std::function<void()> act) : act_(std::move(act)) {
  const std::lock_guard lock(hang_up_mutex);
  on_hang_up = &act_;
  if (std::exchange(hang_up_is_kept, false)) act_();
}

OnHangUp::~OnHangUp() {
  const std::lock_guard lock(hang_up_mutex);
  on_hang_up = nullptr;
}

bool Interrupted() { return caught_signal != 0; }

bool Draining() {
  return caught_signal == SIGTERM && std::chrono::steady_clock::now() < caught_at + kDrainPeriod;
}

absl::Status CheckInterrupt() {
  return Interrupted() ? absl::CancelledError("interrupted") : absl::OkStatus();
}

absl::Status Sleep(absl::Duration duration) {
  // In slices, because a very long wait would overflow the clock.
  constexpr absl::Duration kSlice = absl::Hours(1);
  std::unique_lock lock(sleep_mutex);
  for (; duration > absl::ZeroDuration() && !Interrupted(); duration -= kSlice) {
    sleepers.wait_for(lock, absl::ToChronoNanoseconds(std::min(duration, kSlice)), Interrupted);
  }
  return CheckInterrupt();
}

void DieOfSignal() {
  const int number = caught_signal;
  std::signal(number, SIG_DFL);
  const sigset_t signals = StopSignals();
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::raise(number);
  // The first process of a container outlives its own signal.
  _exit(128 + number);
}

}  // namespace dquob::cli
