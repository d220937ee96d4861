#ifndef DQUOB_BASE_DOORBELL_H_
#define DQUOB_BASE_DOORBELL_H_

#include <poll.h>

#include <span>

#include "base/clock.h"

namespace dquob {

// A descriptor that any thread can make readable, to wake one that polls.
class Doorbell {
 public:
  Doorbell();
  Doorbell(const Doorbell&) = delete;
  Doorbell& operator=(const Doorbell&) = delete;
  ~Doorbell();

  // False if the process had no descriptor left for it.
  bool ok() const { return fd_ >= 0; }

  void Ring() const;

  // For one who polls it without Wait. It stays readable until it is silenced.
  int fd() const { return fd_; }
  void Silence() const;

  // Waits until it is rung, one of `fds` is readable, or the deadline; a signal may end the wait
  // early. The first of `fds` is overwritten with the doorbell's own.
  void Wait(std::span<pollfd> fds, Instant deadline) const;

 private:
  int fd_;
};

}  // namespace dquob

#endif  // DQUOB_BASE_DOORBELL_H_
