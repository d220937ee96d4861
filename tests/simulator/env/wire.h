#ifndef DQUOB_TESTS_SIMULATOR_ENV_WIRE_H_
#define DQUOB_TESTS_SIMULATOR_ENV_WIRE_H_

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "dquob/buffer.h"
#include "tests/simulator/env/dice.h"
#include "tests/simulator/env/timeline.h"

namespace dquob::sim {

// The parts of a ZeroMQ message, which arrives whole or not at all.
using Parts = std::vector<Buffer>;

class Wire;

// The way between two machines.
struct Path {
  Dice dice;
  Nanos delay = std::chrono::microseconds(50);  // One way. A message takes up to an eighth more.
  Nanos cut_until{0};
  Nanos frozen_until{0};
  std::vector<std::weak_ptr<Wire>> wires;
  int64_t bytes_per_second = 0;  // For each connection, each way. With 0, size takes no time.
};

// One connection over a path, as TCP gives it: in order, until it is closed or broken.
class Wire : public std::enable_shared_from_this<Wire> {
 public:
  enum Side : uint8_t { kClient, kListener };

  // Each is called from a step of the timeline.
  struct End {
    std::function<void()> on_open;  // For the client, once the listener's answer has come.
    std::function<void(Parts)> on_message;
    std::function<void()> on_closed;
  };

  Wire(Timeline& timeline, Path& path) : timeline_(timeline), path_(path) {}

  void Open(End client, End listener);
  void Send(Side from, Parts message);
  // The other side hears of it after all that was sent.
  void Close(Side from);
  // Loses what is on its way. Each side notices within `notice`, and sends in vain until then.
  void Break(Nanos notice);
  // The client's last messages before it noticed the break, if they never left its machine.
  std::vector<Parts> TakeStragglers() { return std::exchange(stragglers_, {}); }

 private:
  struct Packet {
    enum class Kind : uint8_t { kOpen, kMessage, kClose };

    Kind kind;
    Parts message;
    Nanos due{0};
  };

  void Enqueue(Side from, Packet packet);
  void PlanDelivery(Side from);
  void Deliver(Side from);

  Timeline& timeline_;
  Path& path_;
  std::array<End, 2> ends_;
  std::array<std::deque<Packet>, 2> sent_by_;
  std::array<Nanos, 2> busy_until_{};
  bool is_broken_ = false;
  bool keeps_stragglers_ = false;
  std::vector<Parts> stragglers_;
};

}  // namespace dquob::sim

#endif  // DQUOB_TESTS_SIMULATOR_ENV_WIRE_H_
