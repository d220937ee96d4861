#include "channels/zmq/gatekeeper.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>
#include <zmq_addon.hpp>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "base/thread.h"

namespace dquob {
namespace {

// The parts of a request.
constexpr size_t kZapRequestId = 1;
constexpr size_t kZapAddress = 3;
constexpr size_t kZapMechanism = 5;
constexpr size_t kZapKey = 6;

// Keys cost a stranger nothing, and must not fill a log.
constexpr size_t kMaxReportedKeys = 100;

}  // namespace

absl::StatusOr<std::unique_ptr<Gatekeeper>> Gatekeeper::Start(Identify identify, Warn warn) {
  auto keeper = std::make_unique<Gatekeeper>(std::move(identify), std::move(warn));
  DQUOB_ASSIGN_OR_RETURN(keeper->thread_,
                         StartThread("dquob-keys", [self = keeper.get()] { self->Run(); }));
  return keeper;
}

Gatekeeper::Gatekeeper(Identify identify, Warn warn)
    : identify_(std::move(identify)), warn_(std::move(warn)) {
  requests_.set(zmq::sockopt::linger, 0);
  requests_.bind("inproc://zeromq.zap.01");
}

Gatekeeper::~Gatekeeper() {
  context_->shutdown();
  if (thread_.joinable()) thread_.join();
}

void Gatekeeper::Run() {
  while (true) {
    try {
      std::vector<zmq::message_t> request;
      if (!zmq::recv_multipart(requests_, std::back_inserter(request))) continue;
      const Identity peer = Judge(request);
      const std::string user = Cat(peer);
      request.resize(std::max(request.size(), kZapRequestId + 1));
      const std::array<zmq::const_buffer, 6> reply = {
          zmq::str_buffer("1.0"),
          zmq::const_buffer(request[kZapRequestId].data(), request[kZapRequestId].size()),
          peer != kAnonymous ? zmq::str_buffer("200") : zmq::str_buffer("400"),
          zmq::str_buffer(""),
          zmq::buffer(user),
          zmq::str_buffer("")};
      zmq::send_multipart(requests_, reply);
    } catch (const zmq::error_t& error) {
      // The socket stays bound, so that no handshake can finish unjudged.
      if (error.num() != EINTR) return;
    }
  }
}

Identity Gatekeeper::Judge(const std::vector<zmq::message_t>& request) {
  PublicKey key;
  if (request.size() != kZapKey + 1 || request[kZapMechanism].to_string() != "CURVE" ||
      request[kZapKey].size() != key.bytes.size()) {
    return kAnonymous;
  }
  std::copy_n(request[kZapKey].data<uint8_t>(), key.bytes.size(), key.bytes.begin());
  if (const Identity peer = identify_(key); peer != kAnonymous) return peer;
  if (warn_ && reported_.size() < kMaxReportedKeys && reported_.insert(key.ToText()).second) {
    warn_(Cat("refused a peer at ", request[kZapAddress].to_string(),
              ", whose key is not allowed: ", key.ToText()));
  }
  return kAnonymous;
}

Identity Gatekeeper::SenderOf(zmq::message_t& part) {
  // What the handler says overrides any property of this name that the peer sends.
  const char* user = zmq_msg_gets(part.handle(), "User-Id");
  Identity peer = kAnonymous;
  return user != nullptr && absl::SimpleAtoi(user, &peer) ? peer : kAnonymous;
}

}  // namespace dquob
