#ifndef DQUOB_TESTS_CHANNELS_SIDE_SOCKETS_H_
#define DQUOB_TESTS_CHANNELS_SIDE_SOCKETS_H_

#include <sys/socket.h>

#include <array>
#include <cstdlib>

#include "channels/shm/side_socket.h"

namespace dquob {

inline std::array<SideSocket, 2> SideSocketPair() {
  std::array<int, 2> fds{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds.data()) != 0) std::abort();
  return {SideSocket(Descriptor(fds[0])), SideSocket(Descriptor(fds[1]))};
}

}  // namespace dquob

#endif  // DQUOB_TESTS_CHANNELS_SIDE_SOCKETS_H_
