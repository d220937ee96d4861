#ifndef DQUOB_CHANNELS_ZMQ_DOORMAN_H_
#define DQUOB_CHANNELS_ZMQ_DOORMAN_H_

#include <atomic>
#include <functional>
#include <string>
#include <thread>
#include <vector>
#include <zmq.hpp>

#include "absl/status/status.h"
#include "base/doorbell.h"
#include "channels/zmq/accept_gate.h"
#include "channels/zmq/monitor.h"

namespace dquob {

// Lets a listening socket accept a connection only while the process has descriptors to spare, and
// keeps the last eighth of them, up to 128, for the rest of the process. Until then the connection
// waits in the kernel. Without a descriptor, ZeroMQ tries again without pause on tcp://, and aborts
// on ipc://.
class Doorman {
 public:
  using Warn = std::function<void(const std::string&)>;

  // `socket` has yet to bind, and must outlive this. `warn` is called on the doorman's own thread,
  // at most once a minute. May throw zmq::error_t.
  Doorman(zmq::context_t& context, zmq::socket_t& socket, Warn warn);
  ~Doorman();

  // After each bind, and before Start.
  void TakeOverEndpoint();
  absl::Status Start();

 private:
  void Run();
  void Admit(const AcceptGate& gate);
  void WarnOfShortage();

  const Warn warn_;
  Monitor monitor_;
  const EventDoorbell stop_;
  std::atomic<bool> is_stopping_ = false;
  std::vector<AcceptGate> gates_;
  Instant next_warning_ = Instant::min();
  std::thread thread_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_ZMQ_DOORMAN_H_
