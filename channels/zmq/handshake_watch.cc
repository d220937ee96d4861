#include "channels/zmq/handshake_watch.h"

#include <string_view>
#include <utility>

#include "base/option_names.h"
#include "base/status.h"

namespace dquob {
namespace {

// A signature and a major version, to which a listener answers with its whole greeting (RFC 23).
constexpr std::string_view kStartOfGreeting("\xff\0\0\0\0\0\0\0\x01\x7f\x03", 11);
constexpr size_t kMechanismOffset = 12;
constexpr size_t kGreetingBytes = 64;

// Between two greetings, so that the listener was there for all of them.
constexpr int kFailuresOfAWrongKey = 3;

// A STREAM socket gives messages of two parts.
bool ReceivePair(zmq::socket_t& socket, zmq::message_t& first, zmq::message_t& second) {
  return socket.recv(first, zmq::recv_flags::dontwait) &&
         socket.recv(second, zmq::recv_flags::dontwait);
}

}  // namespace

void HandshakeWatch::SetAddress(const std::string& address) {
  if (std::exchange(address_, address) == address) return;
  probe_.close();
  listener_was_there_ = false;
}

absl::Status HandshakeWatch::Check() {
  const auto refused = [this](std::string_view why) {
    return absl::UnauthenticatedError(Cat(endpoint_, " refused ", why));
  };
  if (key_was_refused_)
    return refused(Cat("our key, which it must be given with ", OptionName(OptionId::kAllow)));
  if (failures_ == 0) return absl::OkStatus();
  const std::optional<bool> wants_keys = Probe();
  if (!wants_keys) return absl::OkStatus();
  if (*wants_keys && !has_keys_) {
    return refused(Cat("us, as it needs keys; give ", OptionName(OptionId::kKey), " and ",
                       OptionName(OptionId::kServerKey)));
  }
  if (!*wants_keys && has_keys_) return refused("our key, as it listens without keys");
  if (!has_keys_ || !std::exchange(listener_was_there_, true)) failures_ = 0;
  if (failures_ < kFailuresOfAWrongKey) return absl::OkStatus();
  return refused(Cat("the handshake: the key given with ", OptionName(OptionId::kServerKey),
                     " is not its key"));
}

std::optional<bool> HandshakeWatch::Probe() {
  if (!probe_) {
    probe_ = zmq::socket_t(context_, zmq::socket_type::stream);
    probe_.set(zmq::sockopt::linger, 0);
    probe_.set(zmq::sockopt::ipv6, address_.starts_with("tcp://["));
    probe_.connect(address_);
    greeting_.clear();
  }
  zmq::message_t route;
  zmq::message_t data;
  while (greeting_.size() < kGreetingBytes && ReceivePair(probe_, route, data)) {
    // An empty part says that a connection has opened or closed.
    if (data.empty()) greeting_.clear();
    const bool begins = greeting_.empty() && !data.empty();
    greeting_ += data.to_string();
    if (begins && probe_.send(route, zmq::send_flags::sndmore | zmq::send_flags::dontwait)) {
      (void)probe_.send(zmq::buffer(kStartOfGreeting), zmq::send_flags::dontwait);
    }
  }
  if (greeting_.size() < kGreetingBytes) return std::nullopt;
  probe_.close();
  const std::string_view mechanism = greeting_.c_str() + kMechanismOffset;
  if (mechanism != "CURVE" && mechanism != "NULL") return std::nullopt;
  return mechanism == "CURVE";
}

}  // namespace dquob
