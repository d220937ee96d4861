#ifndef DQUOB_CHANNELS_ZMQ_HANDSHAKE_WATCH_H_
#define DQUOB_CHANNELS_ZMQ_HANDSHAKE_WATCH_H_

#include <optional>
#include <string>
#include <utility>
#include <zmq.hpp>

#include "absl/status/status.h"

namespace dquob {

// Finds out whether keys are why a socket cannot connect. For one thread at a time, and any call
// may throw zmq::error_t.
//
// A listener says so when it refuses our key. When we have its key wrong, and at times when only
// one side has keys, it just hangs up, as does a tunnel whose far end is not yet there. To tell
// those apart, a second connection reads the listener's greeting, which names its mechanism.
class HandshakeWatch {
 public:
  HandshakeWatch(zmq::context_t& context, std::string endpoint, bool has_keys)
      : context_(context), endpoint_(std::move(endpoint)), has_keys_(has_keys) {}

  // The numeric address that the socket now dials.
  void SetAddress(const std::string& address);

  void CountFailure(bool key_was_refused) {
    ++failures_;
    key_was_refused_ = key_was_refused_ || key_was_refused;
  }

  // Unauthenticated once it is clear that no attempt will succeed. It never waits, so that may take
  // several calls.
  absl::Status Check();

 private:
  // Whether the listener uses keys, when its greeting has come. The next call asks again.
  std::optional<bool> Probe();

  zmq::context_t& context_;
  const std::string endpoint_;
  const bool has_keys_;
  std::string address_;
  zmq::socket_t probe_;
  std::string greeting_;
  bool key_was_refused_ = false;
  bool listener_was_there_ = false;
  int failures_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_ZMQ_HANDSHAKE_WATCH_H_
