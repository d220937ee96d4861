#ifndef DQUOB_CHANNELS_SHM_SIDE_SOCKET_H_
#define DQUOB_CHANNELS_SHM_SIDE_SOCKET_H_

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include "channels/shm/mapping.h"
#include "dquob/buffer.h"

namespace dquob {

// A Unix socket between two of one user's processes, for short messages and for descriptors. Its
// address is abstract, and so leaves no file. No call waits. Thread-safe.
class SideSocket {
 public:
  struct Message {
    enum class Kind : uint8_t { kNone, kWhole, kDamaged, kHangUp };

    Kind kind = Kind::kNone;
    size_t size = 0;
    Descriptor file;
  };

  // Each gives nothing if the system refuses, or if the other end is another user's.
  static std::optional<SideSocket> Listen(uint64_t door);
  static std::optional<SideSocket> Connect(uint64_t door);
  // Nothing once no more are waiting.
  std::optional<SideSocket> Accept() const;

  explicit SideSocket(Descriptor socket) : socket_(std::move(socket)) {}

  int fd() const { return socket_.get(); }
  bool Send(Bytes message, int file = -1) const;
  Message Receive(std::span<uint8_t> room) const;
  // Both ends then read a hang-up, after what has been sent.
  void HangUp() const;

 private:
  Descriptor socket_;
};

// The process at the other end of a Unix socket.
std::optional<pid_t> PeerProcess(int socket);

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SHM_SIDE_SOCKET_H_
