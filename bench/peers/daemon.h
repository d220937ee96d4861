#ifndef DQUOB_BENCH_PEERS_DAEMON_H_
#define DQUOB_BENCH_PEERS_DAEMON_H_

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

namespace dquob::bench {

// A peer's server, in a process that ends with this object or this process.
class Daemon {
 public:
  // Runs `command` with one more argument, the path of a file that holds `config`. It returns once
  // the server has printed `ready`.
  Daemon(std::vector<std::string> command, std::string_view config, std::string_view ready);
  Daemon(const Daemon&) = delete;
  Daemon& operator=(const Daemon&) = delete;
  ~Daemon();

  // What it had printed by then.
  const std::string& greeting() const { return greeting_; }

 private:
  pid_t process_ = 0;
  int log_ = -1;
  std::string greeting_;
};

}  // namespace dquob::bench

#endif  // DQUOB_BENCH_PEERS_DAEMON_H_
