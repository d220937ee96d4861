// The other half of a side, and a link to it that is apart from whatever is being measured.
#ifndef DQUOB_BENCH_HARNESS_PEER_H_
#define DQUOB_BENCH_HARNESS_PEER_H_

#include <sys/types.h>

#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <thread>

#include "bench/harness/side.h"

namespace dquob::bench {

// For every side that takes messages from a socket or makes large arrays, the product's included.
// Otherwise glibc returns each large block to the kernel, and has to fault the next one in.
void KeepFreedMemory();

// Listens on loopback, at a port that the system chooses.
inline constexpr const char* kAnyLoopbackPort = "tcp://127.0.0.1:*";

// One end of a pair of sockets that carry short messages. If the other end dies, the run fails.
class Link {
 public:
  Link() = default;
  explicit Link(int socket) : socket_(socket) {}

  void Send(std::string_view message) const;
  std::string Receive() const;

  // The same for a number, or a struct of them.
  template <typename T>
  void SendValue(const T& value) const {
    Send({reinterpret_cast<const char*>(&value), sizeof(value)});
  }
  template <typename T>
  T ReceiveValue() const {
    const std::string message = Receive();
    if (message.size() != sizeof(T)) Fail("the peer sent something other than what was due");
    T value{};
    std::memcpy(&value, message.data(), sizeof(value));
    return value;
  }

 private:
  friend class Peer;
  int socket_ = -1;
};

class Peer {
 public:
  enum class In { kProcess, kThread };

  // Starts `body`. A process must be started before any thread is.
  Peer(In where, const std::function<void(const Link& link)>& body);
  Peer(const Peer&) = delete;
  Peer& operator=(const Peer&) = delete;
  ~Peer() { Join(); }

  const Link& link() const { return link_; }

  // Waits for `body` to return, and fails the run if it did not.
  void Join();

  // Stops a process where it is, so that it dies with this one and does not complain of that.
  void Freeze() const;

 private:
  Link link_;
  pid_t process_ = 0;
  std::thread thread_;
};

}  // namespace dquob::bench

#endif  // DQUOB_BENCH_HARNESS_PEER_H_
