#include "channels/zmq/connector.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <utility>
#include <vector>

#include "base/status.h"
#include "channels/zmq/context.h"

namespace dquob {
namespace {

constexpr int kHandshakeFailures = ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL |
                                   ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL |
                                   ZMQ_EVENT_HANDSHAKE_FAILED_AUTH;
constexpr int kLinkEvents = ZMQ_EVENT_CONNECTED | ZMQ_EVENT_HANDSHAKE_SUCCEEDED |
                            ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_CONNECT_RETRIED | kHandshakeFailures;

// Connecting needs the right to write the socket, and to search the folders above it.
bool IsDenied(const std::string& path) {
  return !path.empty() && faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0 &&
         errno == EACCES;
}

}  // namespace

Connector::Connector(zmq::context_t& context, zmq::socket_t& socket, DialTarget target,
                     bool has_keys, Resolver resolver)
    : socket_(socket),
      target_(std::move(target)),
      resolver_(std::move(resolver)),
      monitor_(context, socket, kLinkEvents),
      watch_(std::in_place, context, target_.endpoint, has_keys),
      plan_(target_.host_name.empty() ? std::optional(target_.endpoint) : std::nullopt) {}

bool Connector::Follow(const std::function<void()>& take_input) {
  const Instant now = Now();
  bool has_come_up = false;
  while (const std::optional<Monitor::Report> report = monitor_.Next()) {
    has_come_up = has_come_up || report->event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED;
    OnReport(report->event, now);
  }
  CollectLookup(now);
  const DialPlan::Effects effects = plan_.Step(now);
  if (effects.look_up) {
    lookup_.emplace(resolver_, target_.host_name);
    lookup_began_ = now;
  }
  if (effects.dial) {
    take_input();
    Dial(*effects.dial, now);
  }
  return has_come_up && is_up();
}

uint64_t Connector::FailedDials() {
  // A socket that this user may not open can well have a node behind it.
  if (std::exchange(has_failed_, false) && !IsDenied(target_.path)) ++failed_dials_;
  return failed_dials_;
}

void Connector::OnReport(int event, Instant now) {
  switch (event) {
    case ZMQ_EVENT_CONNECTED:
      has_failed_ = false;
      was_accepted_ = true;
      refused_at_.clear();
      return plan_.On(DialPlan::News::kConnected, now);
    case ZMQ_EVENT_HANDSHAKE_SUCCEEDED:
      return plan_.On(DialPlan::News::kUp, now);
    case ZMQ_EVENT_DISCONNECTED:
      return plan_.On(DialPlan::News::kDown, now);
    case ZMQ_EVENT_CONNECT_RETRIED:
      // It retries after a handshake that failed or timed out too, where a node may well be there.
      if (!std::exchange(was_accepted_, false)) NoteRefusedDial();
      return plan_.On(DialPlan::News::kRetrying, now);
    default:
      if (watch_ && (event & kHandshakeFailures) != 0) {
        watch_->CountFailure(/*key_was_refused=*/event == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH);
      }
  }
}

void Connector::NoteRefusedDial() {
  refused_at_.insert(dialled_);
  if (refused_at_.size() < plan_.address_count()) return;
  has_failed_ = true;
  refused_at_.clear();
}

void Connector::CollectLookup(Instant now) {
  const std::optional<absl::StatusOr<HostAddresses>> result =
      lookup_ ? lookup_->Result() : std::nullopt;
  if (!result) return;
  lookup_.reset();
  lookup_failure_ = result->status();
  has_failed_ |= !result->ok() && !plan_.has_address();
  std::vector<std::string> addresses;
  for (const std::string& host : result->value_or(HostAddresses())) {
    addresses.push_back(Cat("tcp://", host, ":", target_.port));
  }
  plan_.OnLookup(std::move(addresses), now);
}

void Connector::Dial(const std::string& address, Instant now) {
  try {
    if (!dialled_.empty()) {
      // If it lingered, the old address could be dialled again and take over the session's route.
      const int linger_ms = socket_.get(zmq::sockopt::linger);
      socket_.set(zmq::sockopt::linger, 0);
      zmq_disconnect(socket_.handle(), std::exchange(dialled_, {}).c_str());
      socket_.set(zmq::sockopt::linger, linger_ms);
    }
    socket_.set(zmq::sockopt::ipv6, address.starts_with("tcp://["));
    socket_.connect(address);
    dialled_ = address;
    if (watch_) watch_->SetAddress(address);
  } catch (const zmq::error_t& /*such as no memory*/) {
    plan_.On(DialPlan::News::kDown, now);
  }
}

Instant Connector::due() const {
  if (!lookup_) return plan_.due();
  // A lookup is polled, ever less often, which saves each socket a descriptor for being woken by.
  constexpr Nanos kSoonest = std::chrono::milliseconds(1);
  constexpr Nanos kLatest = std::chrono::milliseconds(50);
  const Instant now = Now();
  return std::min(plan_.due(), now + std::clamp(Nanos(now - lookup_began_) / 2, kSoonest, kLatest));
}

absl::Status Connector::Refusal() {
  try {
    return watch_ ? watch_->Check() : absl::OkStatus();
  } catch (const zmq::error_t& /*such as too many open files*/) {
    return absl::OkStatus();
  }
}

absl::Status Connector::Obstacle() const {
  const auto because = [this](const auto&... why) {
    return absl::UnavailableError(Cat("cannot connect to ", target_.endpoint, ": ", why...));
  };
  if (is_up()) return absl::OkStatus();
  if (!HasSpareDescriptors(1)) return because("too many open files");
  if (!lookup_failure_.ok()) {
    return because("cannot find the host '", target_.host_name, "': ", lookup_failure_.message());
  }
  if (!plan_.has_address()) {
    return because("the lookup of the host '", target_.host_name, "' has not finished");
  }
  if (IsDenied(target_.path)) {
    return because("permission denied; this user needs write access to the socket");
  }
  if (plan_.met_stranger()) return because("what answers there is not a dquob node");
  return absl::OkStatus();
}

}  // namespace dquob
