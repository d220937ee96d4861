#ifndef DQUOB_CHANNELS_ZMQ_MONITOR_H_
#define DQUOB_CHANNELS_ZMQ_MONITOR_H_

#include <cstdint>
#include <optional>
#include <zmq.hpp>

namespace dquob {

// What becomes of a connecting socket's link. For one thread at a time.
class Monitor {
 public:
  enum class News : uint8_t { kUp, kDown, kKeyRefused, kHandshakeFailed, kDialFailed };

  // `socket` has yet to connect, and must stay open while this lives. May throw zmq::error_t.
  Monitor(zmq::context_t& context, zmq::socket_t& socket);
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  ~Monitor();

  // Becomes readable when there may be news, provided that the last Next gave nothing.
  int fd() const { return fd_; }
  std::optional<News> Next();

 private:
  void* const watched_;
  zmq::socket_t events_;
  const int fd_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_ZMQ_MONITOR_H_
