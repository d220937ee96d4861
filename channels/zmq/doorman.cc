#include "channels/zmq/doorman.h"

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <utility>

#include "base/status.h"
#include "base/thread.h"
#include "channels/zmq/context.h"

namespace dquob {
namespace {

constexpr rlim_t kMostReserved = 128;
// Accepting takes one. The rest allow for what other threads open meanwhile.
constexpr size_t kDescriptorsToAccept = 4;
constexpr Nanos kLookAgain = std::chrono::milliseconds(100);
constexpr Nanos kBetweenWarnings = std::chrono::minutes(1);

rlim_t DescriptorLimit() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

bool HasRoomForConnection() {
  // A new descriptor is the lowest that is free, so all below it are in use.
  const int lowest_free = EventDoorbell().fd();
  const rlim_t limit = DescriptorLimit();
  return lowest_free >= 0 &&
         static_cast<rlim_t>(lowest_free) < limit - std::min(limit / 8, kMostReserved) &&
         HasSpareDescriptors(kDescriptorsToAccept);
}

}  // namespace

Doorman::Doorman(zmq::context_t& context, zmq::socket_t& socket, Warn warn)
    : warn_(std::move(warn)), monitor_(context, socket, ZMQ_EVENT_LISTENING | ZMQ_EVENT_ACCEPTED) {
  if (!stop_.ok()) throw zmq::error_t(EMFILE);
}

Doorman::~Doorman() {
  is_stopping_ = true;
  stop_.Ring();
  if (thread_.joinable()) thread_.join();
}

void Doorman::TakeOverEndpoint() {
  while (const std::optional<Monitor::Report> report = monitor_.Next()) {
    if (report->event != ZMQ_EVENT_LISTENING) continue;
    if (const auto gate = AcceptGate::Shut(report->value)) gates_.push_back(*gate);
  }
}

absl::Status Doorman::Start() {
  DQUOB_ASSIGN_OR_RETURN(thread_, StartThread("dquob-door", [this] { Run(); }));
  return absl::OkStatus();
}

void Doorman::Run() {
  std::vector<pollfd> fds(1);
  for (const AcceptGate& gate : gates_) fds.push_back({.fd = gate.listener(), .events = POLLIN});
  // An endpoint with no gate is reported on unasked, and its reports must not pile up.
  fds.push_back({.fd = monitor_.fd(), .events = POLLIN});
  while (!is_stopping_) {
    while (!is_stopping_ && monitor_.Next()) {
    }
    stop_.Wait(fds, kNever);
    for (size_t i = 0; i < gates_.size() && !is_stopping_; ++i) {
      if (fds[i + 1].revents != 0) Admit(gates_[i]);
    }
  }
}

// Returns once ZeroMQ has accepted, or it is time to look again.
void Doorman::Admit(const AcceptGate& gate) {
  if (HasRoomForConnection()) {
    gate.AdmitOne();
  } else {
    WarnOfShortage();
  }
  std::array<pollfd, 2> fds = {{{}, {.fd = monitor_.fd(), .events = POLLIN}}};
  for (const Instant end = Now() + kLookAgain; !is_stopping_ && Now() < end;) {
    if (monitor_.Next()) return;
    stop_.Wait(fds, end);
  }
}

void Doorman::WarnOfShortage() {
  if (!warn_ || Now() < next_warning_) return;
  next_warning_ = Now() + kBetweenWarnings;
  warn_(Cat("new connections must wait, since this process is near its limit of ",
            DescriptorLimit(), " open files; raise that with ulimit -n"));
}

}  // namespace dquob
