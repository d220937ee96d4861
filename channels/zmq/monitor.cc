#include "channels/zmq/monitor.h"

#include <cerrno>
#include <cstring>
#include <string>

#include "base/random.h"
#include "base/status.h"

namespace dquob {

Monitor::Monitor(zmq::context_t& context, zmq::socket_t& socket, int events)
    : watched_(socket.handle()),
      events_(context, zmq::socket_type::pair),
      fd_(events_.get(zmq::sockopt::fd)) {
  const std::string name = Cat("inproc://dquob.monitor.", RandomId());
  // ZeroMQ's own thread would wait for room.
  events_.set(zmq::sockopt::rcvhwm, 0);
  events_.set(zmq::sockopt::linger, 0);
  if (zmq_socket_monitor(watched_, name.c_str(), events) != 0) throw zmq::error_t();
  events_.connect(name);
}

Monitor::~Monitor() { zmq_socket_monitor(watched_, nullptr, 0); }

std::optional<Monitor::Report> Monitor::Next() {
  zmq::message_t part;
  // Each event is followed by a part that names the endpoint.
  while (!part.more()) {
    if (zmq_msg_recv(part.handle(), events_.handle(), ZMQ_DONTWAIT) < 0 && zmq_errno() != EINTR) {
      return std::nullopt;
    }
  }
  Report report;
  std::memcpy(&report.event, part.data(), sizeof(report.event));
  std::memcpy(&report.value, part.data<char>() + sizeof(report.event), sizeof(report.value));
  return report;
}

}  // namespace dquob
