#ifndef DQUOB_STORE_JETSTREAM_QUIET_PIPE_H_
#define DQUOB_STORE_JETSTREAM_QUIET_PIPE_H_

#include <csignal>
#include <ctime>

namespace dquob::jetstream {

// While it lives, a write to a closed socket raises no SIGPIPE on this thread, or on one that it
// starts. TLS makes such writes, and the process's handler is its own program's affair.
class QuietPipe {
 public:
  QuietPipe() {
    sigemptyset(&pipe_);
    sigaddset(&pipe_, SIGPIPE);
    sigset_t before;
    pthread_sigmask(SIG_BLOCK, &pipe_, &before);
    was_blocked_ = sigismember(&before, SIGPIPE) == 1;
  }
  QuietPipe(const QuietPipe&) = delete;
  QuietPipe& operator=(const QuietPipe&) = delete;
  ~QuietPipe() {
    if (was_blocked_) return;
    const timespec at_once{};
    sigtimedwait(&pipe_, nullptr, &at_once);
    pthread_sigmask(SIG_UNBLOCK, &pipe_, nullptr);
  }

 private:
  sigset_t pipe_{};
  bool was_blocked_ = false;
};

}  // namespace dquob::jetstream

#endif  // DQUOB_STORE_JETSTREAM_QUIET_PIPE_H_
