#ifndef DQUOB_CHANNELS_ZMQ_ACCEPT_GATE_H_
#define DQUOB_CHANNELS_ZMQ_ACCEPT_GATE_H_

#include <cstdint>
#include <optional>

namespace dquob {

// Decides when ZeroMQ learns that a connection waits at one of its listening descriptors.
//
// ZeroMQ accepts whenever its epoll set says that the descriptor is readable. It has no option to
// stop that, and unbinding would close every connection. So the gate finds the descriptor's entry
// in that set, through /proc, and has it report only when asked. It uses nothing of ZeroMQ's but
// the descriptor, and must not be used once that is closed.
class AcceptGate {
 public:
  // Waits for ZeroMQ's thread to take up `listener`, and shuts the gate. It needs two spare
  // descriptors meanwhile. Nothing if /proc does not show epoll sets, or ZeroMQ has none.
  static std::optional<AcceptGate> Shut(int listener);

  int listener() const { return listener_; }
  // Lets ZeroMQ accept once.
  void AdmitOne() const;

 private:
  AcceptGate(int listener, int epoll, uint64_t cookie)
      : listener_(listener), epoll_(epoll), cookie_(cookie) {}

  bool Report(uint32_t events) const;

  int listener_;
  int epoll_;
  uint64_t cookie_;  // What ZeroMQ is given with each report.
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_ZMQ_ACCEPT_GATE_H_
