#include "channels/zmq/monitor.h"

#include <cerrno>
#include <cstring>
#include <string>

#include "base/status.h"
#include "channels/session/socket.h"

namespace dquob {

Monitor::Monitor(zmq::context_t& context, zmq::socket_t& socket)
    : watched_(socket.handle()),
      events_(context, zmq::socket_type::pair),
      fd_(events_.get(zmq::sockopt::fd)) {
  const std::string name = Cat("inproc://dquob.monitor.", RandomId());
  // ZeroMQ's own thread would wait for room.
  events_.set(zmq::sockopt::rcvhwm, 0);
  events_.set(zmq::sockopt::linger, 0);
  constexpr int kWanted = ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_DISCONNECTED |
                          ZMQ_EVENT_CONNECT_RETRIED | ZMQ_EVENT_HANDSHAKE_FAILED_NO_DETAIL |
                          ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH;
  if (zmq_socket_monitor(watched_, name.c_str(), kWanted) != 0) throw zmq::error_t();
  events_.connect(name);
}

Monitor::~Monitor() { zmq_socket_monitor(watched_, nullptr, 0); }

std::optional<Monitor::News> Monitor::Next() {
  zmq::message_t part;
  // Each event is followed by a part that names the endpoint.
  while (!part.more()) {
    if (zmq_msg_recv(part.handle(), events_.handle(), ZMQ_DONTWAIT) < 0 && zmq_errno() != EINTR) {
      return std::nullopt;
    }
  }
  uint16_t kind = 0;
  std::memcpy(&kind, part.data(), sizeof(kind));
  if (kind == ZMQ_EVENT_HANDSHAKE_SUCCEEDED) return News::kUp;
  if (kind == ZMQ_EVENT_DISCONNECTED) return News::kDown;
  if (kind == ZMQ_EVENT_CONNECT_RETRIED) return News::kDialFailed;
  return kind == ZMQ_EVENT_HANDSHAKE_FAILED_AUTH ? News::kKeyRefused : News::kHandshakeFailed;
}

}  // namespace dquob
