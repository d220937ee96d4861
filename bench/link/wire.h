// One direction of a shaped link. Times are seconds on any steady clock.
#ifndef DQUOB_BENCH_LINK_WIRE_H_
#define DQUOB_BENCH_LINK_WIRE_H_

#include <poll.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "bench/link/shaper.h"

namespace dquob::bench {

// Ethernet's.
inline constexpr int kSegmentBytes = 1460;

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int get() const { return number_; }

 private:
  int number_;
};

// Reads from a socket only when it is free to send, so the socket's receive buffer is the queue.
class Wire {
 public:
  // Carries what `from` gives to `to`, and lets go of both when that has ended.
  void Add(std::shared_ptr<Descriptor> from, std::shared_ptr<Descriptor> to);

  // Moves what is due, without waiting. Adds the sockets to wait for to `waits`, and gives the
  // time at which to call again if none of them is ready.
  double Advance(const LinkShape& shape, double now, std::vector<pollfd>& waits);

  uint64_t bytes() const { return bytes_; }

 private:
  struct Burst {
    double arrival = 0;
    std::string data;  // Empty for the end of the stream.
  };
  struct Flow {
    bool MayRead() const;

    std::shared_ptr<Descriptor> from;
    std::shared_ptr<Descriptor> to;
    std::deque<Burst> in_flight;
    size_t bytes_in_flight = 0;
    bool ended = false;    // Nothing more will be read.
    bool blocked = false;  // The receiver has no room for what has arrived.
  };

  bool SendNext(const LinkShape& shape, double now);
  bool Send(Flow& flow, const LinkShape& shape, double now);
  static void Deliver(Flow& flow, double now);

  std::list<Flow> flows_;  // In the order of their turns.
  std::vector<char> scratch_;
  double free_at_ = 0;
  bool backlog_ = false;  // Whether more was waiting when the last burst was sent.
  uint64_t bytes_ = 0;
};

}  // namespace dquob::bench

#endif  // DQUOB_BENCH_LINK_WIRE_H_
