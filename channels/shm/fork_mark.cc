#include "channels/shm/fork_mark.h"

#include <pthread.h>

#include <atomic>
#include <mutex>
#include <utility>

namespace dquob {
namespace {

struct Forks {
  static Forks& OfProcess() {
    static Forks* const forks = [] {
      auto* const made = new Forks;
      instance = made;
      pthread_atfork(
          Before, [] { instance->mutex.unlock(); }, InChild);
      return made;
    }();
    return *forks;
  }

  static void Before() {
    instance->mutex.lock();
    ++instance->count;
  }

  static void InChild() {
    ++instance->generation;
    for (const std::function<void()>& hook : instance->hooks) hook();
    instance->hooks.clear();
    instance->mutex.unlock();
  }

  static inline Forks* instance = nullptr;

  std::atomic<uint32_t> count = 0;
  std::atomic<uint32_t> generation = 0;
  std::mutex mutex;  // Held across a fork.
  std::list<std::function<void()>> hooks;
};

}  // namespace

ForkMark::ForkMark() : forks_(Forks::OfProcess().count), generation_(Forks::instance->generation) {}

bool ForkMark::has_forked() const { return forks_ != Forks::instance->count; }

bool ForkMark::is_in_child() const { return generation_ != Forks::instance->generation; }

ForkHook::ForkHook(std::function<void()> in_child) {
  Forks& forks = Forks::OfProcess();
  const std::lock_guard lock(forks.mutex);
  place_ = forks.hooks.insert(forks.hooks.end(), std::move(in_child));
}

ForkHook::~ForkHook() {
  if (mark_.is_in_child()) return;
  Forks& forks = Forks::OfProcess();
  const std::lock_guard lock(forks.mutex);
  forks.hooks.erase(place_);
}

}  // namespace dquob
