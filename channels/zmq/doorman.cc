#include "channels/zmq/doorman.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <utility>

#include "base/status.h"
#include "base/thread.h"

namespace dquob {
namespace {

constexpr rlim_t kMostReserved = 128;
constexpr Nanos kBetweenWarnings = std::chrono::minutes(1);

rlim_t DescriptorLimit() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

// A new descriptor is the lowest that is free, so all below it are in use.
bool IsReserved(int descriptor) {
  const rlim_t limit = DescriptorLimit();
  return static_cast<rlim_t>(descriptor) >= limit - std::min(limit / 8, kMostReserved);
}

// The port or the path, which a connection shares with its listener. Empty if it is no socket.
std::string DoorOf(int descriptor) {
  sockaddr_storage address{};
  socklen_t size = sizeof(address);
  if (getsockname(descriptor, reinterpret_cast<sockaddr*>(&address), &size) != 0) return "";
  if (address.ss_family != AF_UNIX) size = offsetof(sockaddr_in, sin_addr);
  return {reinterpret_cast<const char*>(&address), size};
}

bool HasWaiting(int listener) {
  pollfd waiting{.fd = listener, .events = POLLIN};
  return poll(&waiting, 1, 0) > 0;
}

// Gives the calling thread its own copy of the process's descriptors.
bool UnshareDescriptors() {
#ifdef SYS_close_range
  // Containers allow this call more often than they do `unshare`. Its range is empty.
  constexpr unsigned kUnshare = 2;
  if (syscall(SYS_close_range, ~0U, ~0U, kUnshare) == 0) return true;
#endif
  return unshare(CLONE_FILES) == 0;
}

}  // namespace

Doorman::Doorman(zmq::context_t& context, zmq::socket_t& socket, Warn warn)
    : warn_(std::move(warn)),
      monitor_(context, socket,
               ZMQ_EVENT_LISTENING | ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_ACCEPT_FAILED) {
  if (!stop_.ok() || !spare_.ok()) throw zmq::error_t(EMFILE);
}

Doorman::~Doorman() {
  is_stopping_ = true;
  stop_.Ring();
  if (thread_.joinable()) thread_.join();
}

absl::Status Doorman::Start() {
  DQUOB_ASSIGN_OR_RETURN(thread_, StartThread("dquob-door", [this] { Run(); }));
  return absl::OkStatus();
}

void Doorman::Run() {
  while (!is_stopping_) {
    if (const std::optional<Monitor::Report> report = monitor_.Next()) {
      OnReport(*report);
    } else {
      std::array<pollfd, 2> fds = {{{}, {.fd = monitor_.fd(), .events = POLLIN}}};
      stop_.Wait(fds, kNever);
    }
  }
}

void Doorman::OnReport(const Monitor::Report& report) {
  if (report.event == ZMQ_EVENT_LISTENING) {
    // Neither ZeroMQ nor CloseWaiting may wait for a connection that the other has taken.
    fcntl(report.value, F_SETFL, O_NONBLOCK);
    listeners_.push_back(report.value);
  } else if (report.event == ZMQ_EVENT_ACCEPTED) {
    if (IsReserved(report.value)) HangUp(report.value);
  } else if (report.value == EMFILE || report.value == ENFILE) {
    if (std::ranges::any_of(listeners_, HasWaiting)) CloseWaiting();
  }
}

void Doorman::HangUp(int connection) {
  // ZeroMQ may have closed it, and its number be another's by now. A copy cannot change like that.
  const int copy = dup3(connection, spare_.fd(), O_CLOEXEC);
  if (copy < 0) return;
  const bool is_ours = std::ranges::count(listeners_, DoorOf(copy), DoorOf) > 0;
  if (is_ours) shutdown(copy, SHUT_RDWR);
  dup3(stop_.fd(), copy, O_CLOEXEC);
  if (is_ours) WarnOfShortage();
}

// A descriptor that was freed in the process's own table would go to whoever asked first. So the
// connections are accepted by a thread with a table of its own, which ends with it.
void Doorman::CloseWaiting() {
  WarnOfShortage();
  absl::StatusOr<std::thread> thread = StartThread("dquob-door", [this] {
    if (!UnshareDescriptors()) return;
    close(spare_.fd());
    for (const int listener : listeners_) {
      while (!is_stopping_ && close(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC)) == 0) {
      }
    }
  });
  if (thread.ok()) thread->join();
}

void Doorman::WarnOfShortage() {
  if (!warn_ || Now() < next_warning_) return;
  next_warning_ = Now() + kBetweenWarnings;
  warn_(Cat("new connections are being turned away, since this process is near its limit of ",
            DescriptorLimit(), " open files; raise that with ulimit -n"));
}

}  // namespace dquob
