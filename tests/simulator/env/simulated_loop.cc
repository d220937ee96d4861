#include "tests/simulator/env/simulated_loop.h"

#include <algorithm>
#include <utility>

namespace dquob::sim {

absl::Status SimulatedLoop::Start(Work after_each_turn) {
  after_each_turn_ = std::move(after_each_turn);
  state_ = State::kIdle;
  PlanTurn();
  return absl::OkStatus();
}

void SimulatedLoop::Stop() {
  if (state_ == State::kInTurn) Misused("a loop was stopped by its own work");
  state_ = State::kStopped;
  // Moved out first, since their destructors may call the loop.
  const auto posted = std::exchange(posted_, {});
  const auto timers = std::exchange(timers_, {});
  const auto watched = std::exchange(watched_, {});
  processes_.Recheck();
}

void SimulatedLoop::Post(Work work) {
  if (state_ == State::kStopped) return;
  posted_.push_back(std::move(work));
  PlanTurn();
}

void SimulatedLoop::At(Instant time, Work work) {
  if (state_ == State::kStopped || time == kNever) return;
  timers_.emplace(time, std::move(work));
  PlanTurn();
}

void SimulatedLoop::Call(const std::function<void(Work release)>& work) {
  bool is_released = false;
  Post([&] {
    work([&] {
      is_released = true;
      processes_.Recheck();
    });
  });
  processes_.WaitUntil([&] { return is_released || state_ == State::kStopped; });
}

void SimulatedLoop::Watch(int fd, Work on_readable) {
  watched_[fd] = std::move(on_readable);
  PlanTurn();
}

void SimulatedLoop::SetReadable(int fd, bool is_readable) {
  if (!is_readable) {
    readable_.erase(fd);
    return;
  }
  readable_.insert(fd);
  PlanTurn();
  if (!observer_) return;
  // The application's thread and the loop's race for the socket.
  timeline_.After(dice_.UpTo(2 * time_to_wake_),
                  IfAlive(weak_from_this(), &SimulatedLoop::TellObserver));
}

void SimulatedLoop::PlanTurn() {
  if (state_ != State::kIdle) return;
  Nanos due = timeline_.now();
  const auto is_watched = [this](int fd) { return watched_.contains(fd); };
  if (posted_.empty() && std::ranges::none_of(readable_, is_watched)) {
    if (timers_.empty()) return;
    due = std::max(timers_.begin()->first, origin_ + due) - origin_;
  }
  due += time_to_wake_;
  if (due >= next_turn_) return;
  next_turn_ = due;
  timeline_.At(due, IfAlive(weak_from_this(), [](SimulatedLoop& self) {
                 if (self.state_ == State::kIdle && self.next_turn_ == self.timeline_.now()) {
                   self.Turn();
                 }
               }));
}

void SimulatedLoop::Turn() {
  state_ = State::kInTurn;
  for (const int fd : std::vector(readable_.begin(), readable_.end())) {
    const auto watch = watched_.find(fd);
    if (watch == watched_.end()) continue;
    const Work work = watch->second;  // A copy, as it may unwatch itself.
    work();
  }
  std::vector<Work> due = std::exchange(posted_, {});
  while (!timers_.empty() && timers_.begin()->first <= origin_ + timeline_.now()) {
    due.push_back(std::move(timers_.extract(timers_.begin()).mapped()));
  }
  for (Work& work : due) std::exchange(work, nullptr)();
  if (after_each_turn_) after_each_turn_();
  state_ = State::kIdle;
  next_turn_ = Nanos::max();
  time_to_wake_ = dice_.Between(std::chrono::microseconds(1), std::chrono::microseconds(60));
  PlanTurn();
  TellObserver();
}

void SimulatedLoop::TellObserver() {
  if (const Work observer = observer_) observer();
}

}  // namespace dquob::sim
