#ifndef DQUOB_BASE_DOORBELL_H_
#define DQUOB_BASE_DOORBELL_H_

#include <poll.h>

#include <span>

#include "base/clock.h"

namespace dquob {

// A descriptor that any thread can make readable, to wake one that polls.
class Doorbell {
 public:
  virtual ~Doorbell() = default;

  // Allocates nothing.
  virtual void Ring() const = 0;
  // For one who polls it without Wait. It stays readable until it is silenced.
  virtual int fd() const = 0;
  virtual void Silence() const = 0;
  // Waits until it is rung, one of `fds` is readable, or the deadline; a signal may end the wait
  // early. The first of `fds` is overwritten with the doorbell's own.
  virtual void Wait(std::span<pollfd> fds, Instant deadline) const = 0;
};

// The system's kind, an eventfd.
class EventDoorbell final : public Doorbell {
 public:
  EventDoorbell();
  EventDoorbell(const EventDoorbell&) = delete;
  EventDoorbell& operator=(const EventDoorbell&) = delete;
  ~EventDoorbell() override;

  // False if the process had no descriptor left for it.
  bool ok() const { return fd_ >= 0; }

  void Ring() const override;
  int fd() const override { return fd_; }
  void Silence() const override;
  void Wait(std::span<pollfd> fds, Instant deadline) const override;

 private:
  int fd_;
};

}  // namespace dquob

#endif  // DQUOB_BASE_DOORBELL_H_
