#include "quoblet/api/crossing.h"

#include <utility>

namespace dquob {

void Crossing::Open(Seam seam, std::function<void()> on_settled) {
  MutexLock lock(mutex_);
  state_ = State::kOpen;
  seam_ = seam;
  on_settled_ = std::move(on_settled);
}

void Crossing::Offer(Installed next) {
  MutexLock lock(mutex_);
  offered_ = std::move(next);
  changed_.NotifyAll();
}

bool Crossing::Close() {
  std::optional<Installed> unwanted;  // It outlives the lock.
  MutexLock lock(mutex_);
  unwanted.swap(offered_);
  on_settled_ = nullptr;
  changed_.NotifyAll();
  return std::exchange(state_, State::kClosed) == State::kCrossed;
}

bool Crossing::Await(Seam seam, const TimeSource& clock, Instant deadline,
                     std::optional<Installed>& next) {
  MutexLock lock(mutex_);
  while (state_ == State::kOpen && seam_ == seam && !is_cancelled_) {
    if (offered_) {
      next.swap(offered_);
      Settle(State::kCrossed);
    } else if (clock.Now() >= deadline || !changed_.Wait(mutex_, deadline)) {
      return false;
    }
  }
  return true;
}

void Crossing::GiveUp(Seam seam) {
  MutexLock lock(mutex_);
  if (state_ == State::kOpen && seam_ == seam) Settle(State::kClosed);
}

void Crossing::Cancel() {
  MutexLock lock(mutex_);
  is_cancelled_ = true;
  changed_.NotifyAll();
}

void Crossing::Settle(State state) {
  state_ = state;
  std::exchange(on_settled_, nullptr)();
}

}  // namespace dquob
