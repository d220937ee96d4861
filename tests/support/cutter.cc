#include "tests/support/cutter.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace dquob {
namespace {

sockaddr_in Loopback(uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

int NewSocket() {
  const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int on = 1;
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  return fd;
}

// False once either end has closed.
bool PassOn(int from, int to) {
  std::array<char, 1 << 16> block;
  const ssize_t size = recv(from, block.data(), block.size(), 0);
  return size > 0 && send(to, block.data(), size, MSG_NOSIGNAL) == size;
}

}  // namespace

Cutter::Cutter(const std::string& target)
    : target_port_(static_cast<uint16_t>(std::stoi(target.substr(target.rfind(':') + 1)))),
      listener_(NewSocket()),
      bell_(eventfd(0, EFD_CLOEXEC)) {
  sockaddr_in address = Loopback(0);
  socklen_t size = sizeof(address);
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener_, generic, size) != 0 || listen(listener_, SOMAXCONN) != 0 ||
      getsockname(listener_, generic, &size) != 0) {
    std::perror("cannot listen");
    std::abort();
  }
  endpoint_ = "tcp://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
  thread_ = std::thread(&Cutter::Run, this);
}

Cutter::~Cutter() {
  Command(kStop);
  thread_.join();
  close(listener_);
  close(bell_);
}

void Cutter::Command(Order order) {
  for (Order idle = kNone; !order_.compare_exchange_strong(idle, order); idle = kNone) {
    order_.wait(idle);
  }
  eventfd_write(bell_, 1);
  order_.wait(order);
}

void Cutter::Run() {
  // The bell, the listener, and then the two ends of each connection.
  std::vector<pollfd> fds = {{bell_, POLLIN}, {listener_, POLLIN}};
  const auto hang_up = [&](size_t first) {
    for (const size_t end : {first, first + 1}) close(fds[end].fd);
    fds.erase(fds.begin() + static_cast<ptrdiff_t>(first),
              fds.begin() + static_cast<ptrdiff_t>(first) + 2);
  };
  for (Order last = kThaw; last != kStop;) {
    if (poll(fds.data(), last == kFreeze ? 1 : fds.size(), -1) <= 0) continue;
    if (eventfd_t rings = 0; fds[0].revents != 0 && eventfd_read(bell_, &rings) == 0) {
      last = order_;
      while ((last == kCut || last == kStop) && fds.size() > 2) hang_up(2);
      order_ = kNone;
      order_.notify_all();
      continue;
    }
    for (size_t first = fds.size() - 2; first >= 2; first -= 2) {
      const pollfd near = fds[first];
      const pollfd far = fds[first + 1];
      if ((near.revents != 0 && !PassOn(near.fd, far.fd)) ||
          (far.revents != 0 && !PassOn(far.fd, near.fd))) {
        hang_up(first);
      }
    }
    if (fds[1].revents == 0) continue;
    fds.push_back({accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC), POLLIN});
    fds.push_back({NewSocket(), POLLIN});
    const sockaddr_in target = Loopback(target_port_);
    if (connect(fds.back().fd, reinterpret_cast<const sockaddr*>(&target), sizeof(target)) != 0) {
      hang_up(fds.size() - 2);
    }
  }
}

}  // namespace dquob
