#ifndef DQUOB_CHANNELS_ZMQ_MONITOR_H_
#define DQUOB_CHANNELS_ZMQ_MONITOR_H_

#include <cstdint>
#include <optional>
#include <zmq.hpp>

namespace dquob {

// What becomes of a socket's connections. For one thread at a time.
class Monitor {
 public:
  struct Report {
    uint16_t event = 0;  // A ZMQ_EVENT_ constant.
    int value = 0;       // For most events, the descriptor.
  };

  // `socket` has yet to connect or bind, and must stay open while this lives. `events` is a mask.
  // May throw zmq::error_t.
  Monitor(zmq::context_t& context, zmq::socket_t& socket, int events);
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor();

  // Becomes readable when there may be a report, provided that the last Next gave nothing.
  int fd() const { return fd_; }
  std::optional<Report> Next();

 private:
  void* const watched_;
  zmq::socket_t events_;
  const int fd_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_ZMQ_MONITOR_H_
