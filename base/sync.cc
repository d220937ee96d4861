#include "base/sync.h"

#include <algorithm>
#include <thread>

namespace dquob {
namespace {

constexpr Nanos kBriefWait = std::chrono::microseconds(20);
// About a microsecond's worth, which is longer than most locks are held.
constexpr int kTriesBeforeSleeping = 32;

void Relax() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace

void Mutex::Contend() {
  for (int tries = 0; tries < kTriesBeforeSleeping; ++tries) {
    Relax();
    if (mutex_.try_lock()) return;
  }
  mutex_.lock();
}

bool CondVar::Wait(Mutex& mutex, Instant deadline) {
  const Instant began = Now();
  if (began >= deadline) return false;
  const Instant before = notified_at_;
  ++waiters_;
  if (last_wait_was_brief_) {
    const Instant until = std::min(deadline, began + kBriefWait);
    mutex.Unlock();
    while (notified_at_.load() == before && Now() < until) std::this_thread::yield();
    mutex.Lock();
  } else {
    Sleep(mutex, deadline);
  }
  --waiters_;
  const Instant notified = notified_at_;
  last_wait_was_brief_ = notified != before && notified - began < kBriefWait;
  return true;
}

void CondVar::Sleep(Mutex& mutex, Instant deadline) {
  std::unique_lock lock(mutex.mutex_, std::adopt_lock);
  // NOLINTBEGIN(bugprone-spuriously-wake-up-functions): the caller loops.
  if (deadline == kNever) {
    condition_.wait(lock);
  } else {
    condition_.wait_until(lock, deadline);
  }
  // NOLINTEND(bugprone-spuriously-wake-up-functions)
  lock.release();
}

void CondVar::NotifyOne() {
  if (waiters_.load() == 0) return;
  notified_at_ = Now();
  condition_.notify_one();
}

void CondVar::NotifyAll() {
  if (waiters_.load() == 0) return;
  notified_at_ = Now();
  condition_.notify_all();
}

}  // namespace dquob
