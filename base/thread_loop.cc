#include "base/thread_loop.h"

#include "base/status.h"
#include "base/thread.h"

namespace dquob {

absl::Status ThreadLoop::Start(Work after_each_turn) {
  if (!doorbell_.ok()) return absl::InternalError("too many open files");
  after_each_turn_ = std::move(after_each_turn);
  DQUOB_ASSIGN_OR_RETURN(thread_, StartThread("dquob-loop", [this] { Run(); }));
  return absl::OkStatus();
}

void ThreadLoop::Stop() {
  // Destroyed after the lock is released, since destructors may post.
  std::vector<Work> posted;
  std::multimap<Instant, Work> timers;
  {
    MutexLock lock(mutex_);
    stopped_ = true;
    posted.swap(posted_);
    timers.swap(timers_);
  }
  doorbell_.Ring();
  if (thread_.joinable()) thread_.join();
  MutexLock lock(callers_mutex_);
  has_joined_ = true;
  released_.NotifyAll();
}

void ThreadLoop::Call(const std::function<void(Work release)>& work) {
  bool is_released = false;
  Post([&] {
    work([&] {
      MutexLock lock(callers_mutex_);
      is_released = true;
      released_.NotifyAll();
    });
  });
  MutexLock lock(callers_mutex_);
  while (!is_released && !has_joined_) released_.Wait(callers_mutex_);
}

void ThreadLoop::Post(Work work) {
  {
    MutexLock lock(mutex_);
    if (stopped_) return;
    posted_.push_back(std::move(work));
    if (std::exchange(sleeps_until_, Instant::min()) == Instant::min()) return;
  }
  doorbell_.Ring();
}

void ThreadLoop::At(Instant time, Work work) {
  if (time == kNever) return;
  {
    MutexLock lock(mutex_);
    if (stopped_) return;
    timers_.emplace(time, std::move(work));
    if (time >= sleeps_until_) return;
    sleeps_until_ = Instant::min();
  }
  doorbell_.Ring();
}

void ThreadLoop::Watch(int fd, Work on_readable) { watched_[fd] = std::move(on_readable); }

void ThreadLoop::Unwatch(int fd) { watched_.erase(fd); }

void ThreadLoop::Run() {
  while (RunDueWork()) {
    if (after_each_turn_) after_each_turn_();
    Sleep();
  }
}

bool ThreadLoop::RunDueWork() {
  std::vector<Work> due;
  {
    MutexLock lock(mutex_);
    if (stopped_) return false;
    due.swap(posted_);
    const Instant now = Now();
    while (!timers_.empty() && timers_.begin()->first <= now) {
      due.push_back(std::move(timers_.extract(timers_.begin()).mapped()));
    }
  }
  for (Work& work : due) std::exchange(work, nullptr)();
  return true;
}

void ThreadLoop::Sleep() {
  Instant deadline = kNever;
  {
    MutexLock lock(mutex_);
    if (!timers_.empty()) deadline = timers_.begin()->first;
    if (!posted_.empty() || stopped_) deadline = Now();
    sleeps_until_ = deadline;
  }
  polled_.resize(1);
  for (const auto& [fd, work] : watched_) polled_.push_back({.fd = fd, .events = POLLIN});
  doorbell_.Wait(polled_, deadline);
  {
    MutexLock lock(mutex_);
    sleeps_until_ = Instant::min();
  }
  for (size_t i = 1; i < polled_.size(); ++i) {
    const auto watch = watched_.find(polled_[i].fd);
    if (polled_[i].revents == 0 || watch == watched_.end()) continue;
    const Work work = watch->second;  // A copy, as it may unwatch itself.
    work();
  }
}

}  // namespace dquob
