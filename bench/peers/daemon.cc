#include "bench/peers/daemon.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstddef>

#include "base/status.h"
#include "bench/harness/side.h"

namespace dquob::bench {

Daemon::Daemon(std::vector<std::string> command, std::string_view config, std::string_view ready) {
  const int file = MustCall(memfd_create("config", 0), "memfd_create");
  MustCall(write(file, config.data(), config.size()), "write");
  command.push_back(Cat("/proc/self/fd/", file));
  std::vector<char*> words(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();

  std::array<int, 2> log{};
  MustCall(pipe2(log.data(), O_CLOEXEC), "pipe");
  process_ = MustCall(fork(), "fork");
  if (process_ == 0) {
    MustCall(prctl(PR_SET_PDEATHSIG, SIGKILL), "prctl");
    MustCall(dup2(log[1], STDOUT_FILENO), "dup2");
    MustCall(dup2(log[1], STDERR_FILENO), "dup2");
    MustCall(execv(words[0], words.data()), command[0]);
  }
  close(file);
  close(log[1]);
  log_ = log[0];
  while (greeting_.find(ready) == std::string::npos) {
    std::array<char, 1024> more{};
    const size_t size = MustCall(read(log_, more.data(), more.size()), "read");
    if (size == 0) Fail(Cat(command[0], " did not start:\n", greeting_));
    greeting_.append(more.data(), size);
  }
}

Daemon::~Daemon() {
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
  close(log_);
}

}  // namespace dquob::bench
