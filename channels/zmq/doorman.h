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
#include "channels/zmq/monitor.h"

namespace dquob {

// Turns a listening socket's new connections away while the process is short of descriptors. Their
// clients dial again. When ZeroMQ has no descriptor to accept a connection with, it tries again
// without pause on tcp://, and aborts on ipc://.
//
// So connections may not keep the last eighth of the process's descriptors, up to 128 of them. If
// none is left even so, those that wait to be accepted are closed.
class Doorman {
 public:
  using Warn = std::function<void(const std::string&)>;

  // `socket` has yet to bind, and must outlive this. `warn` is called on the doorman's own thread,
  // at most once a minute. May throw zmq::error_t.
  Doorman(zmq::context_t& context, zmq::socket_t& socket, Warn warn);
  ~Doorman();

  absl::Status Start();

 private:
  void Run();
  void OnReport(const Monitor::Report& report);
  void HangUp(int connection);
  void CloseWaiting();
  void WarnOfShortage();

  const Warn warn_;
  Monitor monitor_;
  const EventDoorbell stop_;
  const EventDoorbell spare_;  // Only its number is of use.
  std::atomic<bool> is_stopping_ = false;
  std::vector<int> listeners_;  // They are ZeroMQ's.
  Instant next_warning_ = Instant::min();
  std::thread thread_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_ZMQ_DOORMAN_H_
