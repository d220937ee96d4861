#ifndef DQUOB_CHANNELS_ZMQ_CONNECTOR_H_
#define DQUOB_CHANNELS_ZMQ_CONNECTOR_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <zmq.hpp>

#include "absl/status/status.h"
#include "channels/zmq/dial_plan.h"
#include "channels/zmq/endpoint.h"
#include "channels/zmq/handshake_watch.h"
#include "channels/zmq/monitor.h"
#include "channels/zmq/name_lookup.h"

namespace dquob {

// Keeps a client's socket connected over tcp:// or ipc://, by carrying out a DialPlan. ZeroMQ is
// given only numeric addresses, since it would look a name up on the thread that serves every link.
// For whichever thread has the socket, which must outlive it.
class Connector {
 public:
  // It first dials in Follow. May throw zmq::error_t.
  Connector(zmq::context_t& context, zmq::socket_t& socket, DialTarget target, bool has_keys,
            Resolver resolver);

  // Acts on what has happened to the link, and says whether a new connection is up. Call it at the
  // start, when `fd` is readable, and when it is `due`. It calls `take_input` before it does what
  // would discard the socket's unread input.
  bool Follow(const std::function<void()>& take_input);
  int fd() const { return monitor_.fd(); }
  Instant due() const;

  // As of the last Follow.
  bool is_up() const { return plan_.is_up(); }
  // The listener has been heard from, so keys are no obstacle.
  void OnInput() { watch_.reset(); }

  // As Socket's.
  absl::Status Refusal();
  absl::Status Obstacle() const;
  uint64_t FailedDials();

 private:
  void OnReport(int event, Instant now);
  void NoteRefusedDial();
  void CollectLookup(Instant now);
  void Dial(const std::string& address, Instant now);

  zmq::socket_ref socket_;
  const DialTarget target_;
  const Resolver resolver_;
  Monitor monitor_;
  std::optional<HandshakeWatch> watch_;
  DialPlan plan_;
  std::string dialled_;
  uint64_t failed_dials_ = 0;
  bool has_failed_ = false;    // Since the last connection, and the last call of FailedDials.
  bool was_accepted_ = false;  // Whether something listened at the present try.
  std::set<std::string> refused_at_;  // A try has failed once it has at all the host's addresses.

  std::optional<NameLookup> lookup_;
  Instant lookup_began_;
  absl::Status lookup_failure_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_ZMQ_CONNECTOR_H_
