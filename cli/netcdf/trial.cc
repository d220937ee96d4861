#include "cli/netcdf/trial.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/status.h"

namespace dquob::cli::netcdf {

absl::Status TryInChild(const std::function<void()>& opening) {
  const pid_t child = fork();
  if (child < 0) return absl::OkStatus();
  if (child == 0) {
    constexpr rlimit kNoCore = {0, 0};
    constexpr rlimit kSeconds = {20, 20};
    setrlimit(RLIMIT_CORE, &kNoCore);
    setrlimit(RLIMIT_CPU, &kSeconds);
    // Ctrl-C must end a child that is stuck, and the parent's handlers are of no use here.
    for (const int number : {SIGINT, SIGTERM}) std::signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
    opening();
    _exit(0);
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (status == 0) return absl::OkStatus();
  const int cause = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  if (cause == SIGINT || cause == SIGTERM) return absl::CancelledError("reading was stopped");
  return Invalid("it is damaged: libnetcdf ",
                 cause == SIGKILL ? "does not finish opening it" : "crashes on opening it");
}

}  // namespace dquob::cli::netcdf
