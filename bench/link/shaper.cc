#include "bench/link/shaper.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <cstring>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "bench/link/wire.h"

namespace dquob::bench {
namespace {

constexpr std::string_view kLoopback = "tcp://127.0.0.1:";

double SteadySeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

sockaddr_in LoopbackAddress(uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

// A socket that a listener accepts inherits these options.
std::shared_ptr<Descriptor> LinkSocket(int buffer_bytes) {
  auto made = std::make_shared<Descriptor>(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const auto set = [&](int level, int name, int value) {
    setsockopt(made->get(), level, name, &value, sizeof(value));
  };
  set(SOL_SOCKET, SO_REUSEADDR, 1);
  set(SOL_SOCKET, SO_RCVBUF, buffer_bytes);
  set(IPPROTO_TCP, TCP_NODELAY, 1);
  // One of loopback's own segments would fill the buffer.
  set(IPPROTO_TCP, TCP_MAXSEG, kSegmentBytes);
  return made;
}

}  // namespace

class Shaper::Proxy {
 public:
  Proxy(uint16_t target_port, const LinkOptions& options)
      : target_port_(target_port),
        buffer_bytes_(options.buffer_bytes),
        listener_(LinkSocket(buffer_bytes_)),
        shape_(options.shape) {}

  ~Proxy() {
    Change([&] { stopping_ = true; });
    if (thread_.joinable()) thread_.join();
  }

  absl::Status Listen(uint16_t port) {
    sockaddr_in address = LoopbackAddress(port);
    auto* any = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof(address);
    if (doorbell_.get() < 0 || bind(listener_->get(), any, size) < 0 ||
        listen(listener_->get(), SOMAXCONN) < 0 || getsockname(listener_->get(), any, &size) < 0) {
      return absl::UnavailableError(std::string("the link cannot listen: ") + std::strerror(errno));
    }
    port_ = ntohs(address.sin_port);
    thread_ = std::thread([this] { Run(); });
    return absl::OkStatus();
  }

  uint16_t port() const { return port_; }

  void Reshape(const LinkShape& shape) {
    Change([&] { shape_ = shape; });
  }

  LinkBytes bytes() const {
    const std::lock_guard lock(mutex_);
    return {to_target_.bytes(), from_target_.bytes()};
  }

 private:
  template <typename Edit>
  void Change(Edit edit) {
    const std::lock_guard lock(mutex_);
    edit();
    eventfd_write(doorbell_.get(), 1);
  }

  void Run() {
    // By default a timer may fire 50 us late, which is a small event's whole time on the wire.
    prctl(PR_SET_TIMERSLACK, 1000);
    std::vector<pollfd> waits;
    std::unique_lock lock(mutex_);
    while (!stopping_) {
      waits = {{.fd = doorbell_.get(), .events = POLLIN},
               {.fd = listener_->get(), .events = POLLIN}};
      const double now = SteadySeconds();
      const double next = std::min(to_target_.Advance(shape_, now, waits),
                                   from_target_.Advance(shape_, now, waits));
      lock.unlock();
      const double seconds = std::clamp(next - SteadySeconds(), 0.0, 0.999);
      const timespec timeout{.tv_sec = 0, .tv_nsec = static_cast<int64_t>(seconds * 1e9)};
      ppoll(waits.data(), waits.size(), &timeout, nullptr);
      lock.lock();
      eventfd_t rings = 0;
      if (waits[0].revents != 0) eventfd_read(doorbell_.get(), &rings);
      if (waits[1].revents != 0) Accept();
    }
  }

  // A client is hung up on if the target is not there.
  void Accept() {
    const auto client =
        std::make_shared<Descriptor>(accept4(listener_->get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (client->get() < 0) return;
    const std::shared_ptr<Descriptor> target = LinkSocket(buffer_bytes_);
    const sockaddr_in address = LoopbackAddress(target_port_);
    if (connect(target->get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) < 0) {
      return;
    }
    to_target_.Add(client, target);
    from_target_.Add(target, client);
  }

  const uint16_t target_port_;
  const int buffer_bytes_;
  const std::shared_ptr<Descriptor> listener_;
  const Descriptor doorbell_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  uint16_t port_ = 0;
  std::thread thread_;

  mutable std::mutex mutex_;  // Guards all that follows.
  LinkShape shape_;
  Wire to_target_;
  Wire from_target_;
  bool stopping_ = false;
};

absl::StatusOr<std::unique_ptr<Shaper>> Shaper::Start(std::string_view target,
                                                      const LinkOptions& options) {
  uint16_t port = 0;
  const char* end = target.data() + target.size();
  if (!target.starts_with(kLoopback) ||
      std::from_chars(target.data() + kLoopback.size(), end, port).ptr != end || port == 0) {
    return absl::InvalidArgumentError("a link leads to tcp://127.0.0.1:PORT, not to '" +
                                      std::string(target) + "'");
  }
  auto proxy = std::make_unique<Proxy>(port, options);
  if (absl::Status status = proxy->Listen(options.port); !status.ok()) return status;
  return std::unique_ptr<Shaper>(new Shaper(std::move(proxy)));
}

Shaper::Shaper(std::unique_ptr<Proxy> proxy) : proxy_(std::move(proxy)) {}
Shaper::~Shaper() = default;

std::string Shaper::endpoint() const {
  return std::string(kLoopback) + std::to_string(proxy_->port());
}

void Shaper::Reshape(const LinkShape& shape) { proxy_->Reshape(shape); }

LinkBytes Shaper::bytes() const { return proxy_->bytes(); }

}  // namespace dquob::bench
