#include "base/doorbell.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <ctime>

namespace dquob {

EventDoorbell::EventDoorbell() : fd_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

EventDoorbell::~EventDoorbell() {
  if (ok()) close(fd_);
}

void EventDoorbell::Ring() const { eventfd_write(fd_, 1); }

void EventDoorbell::Silence() const {
  eventfd_t rings = 0;
  eventfd_read(fd_, &rings);
}

void EventDoorbell::Wait(std::span<pollfd> fds, Instant deadline) const {
  fds[0] = {.fd = fd_, .events = POLLIN};
  const timespec left = deadline == kNever ? timespec() : absl::ToTimespec(TimeLeft(deadline));
  ppoll(fds.data(), fds.size(), deadline == kNever ? nullptr : &left, nullptr);
  if (fds[0].revents != 0) Silence();
}

}  // namespace dquob
