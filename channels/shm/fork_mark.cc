#include "channels/shm/fork_mark.h"

#include <pthread.h>

#include <atomic>

namespace dquob {
namespace {

std::atomic<uint32_t> fork_count = 0;
std::atomic<uint32_t> fork_generation = 0;

}  // namespace

ForkMark::ForkMark() : forks_(fork_count), generation_(fork_generation) {
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { ++fork_count; }, nullptr, [] { ++fork_generation; });
}

bool ForkMark::has_forked() const { return forks_ != fork_count; }

bool ForkMark::is_in_child() const { return generation_ != fork_generation; }

}  // namespace dquob
