#include "quoblet/stores/store_threads.h"

#include <utility>

#include "base/thread.h"
#include "store/jetstream/link.h"

namespace dquob {

absl::Status StoreThreads::Start(std::function<void()> body) {
  MutexLock lock(mutex_);
  if (stopping_) return jetstream::Stopped();
  threads_.remove_if([](Running& running) {
    if (running.is_done) running.thread.join();
    return !running.thread.joinable();
  });
  Running& running = threads_.emplace_back();
  absl::StatusOr<std::thread> thread =
      StartThread("dquob-store", [&running, body = std::move(body)]() mutable {
        std::exchange(body, nullptr)();
        running.is_done = true;
      });
  if (!thread.ok()) return thread.status();
  running.thread = *std::move(thread);
  return absl::OkStatus();
}

void StoreThreads::Stop() {
  std::list<Running> threads;
  {
    MutexLock lock(mutex_);
    stopping_ = true;
    threads.swap(threads_);
  }
  for (Running& running : threads) {
    if (running.thread.joinable()) running.thread.join();
  }
}

}  // namespace dquob
