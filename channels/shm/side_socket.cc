#include "channels/shm/side_socket.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <string>

#include "base/status.h"

namespace dquob {
namespace {

constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;
constexpr int kDoorBacklog = 1024;

std::optional<ucred> PeerCredentials(int socket) {
  ucred peer{};
  socklen_t size = sizeof(peer);
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
  return peer;
}

bool IsThisUsers(const Descriptor& socket) {
  const std::optional<ucred> peer = PeerCredentials(socket.get());
  return peer && peer->uid == geteuid();
}

// `attach` is bind or connect.
Descriptor OpenAt(uint64_t door, int (*attach)(int, const sockaddr*, socklen_t)) {
  Descriptor opened(socket(AF_UNIX, SOCK_SEQPACKET | kSocketFlags, 0));
  const std::string name = Cat("dquob-local-", absl::Hex(door));
  sockaddr_un address{.sun_family = AF_UNIX};
  name.copy(address.sun_path + 1, name.size());
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name.size());
  if (!opened.is_spare() ||
      attach(opened.get(), reinterpret_cast<sockaddr*>(&address), size) != 0) {
    return {};
  }
  return opened;
}

struct alignas(cmsghdr) RoomForOneFile {
  std::array<char, CMSG_SPACE(sizeof(int))> bytes{};
};

}  // namespace

std::optional<SideSocket> SideSocket::Listen(uint64_t door) {
  Descriptor opened = OpenAt(door, bind);
  if (!opened || listen(opened.get(), kDoorBacklog) != 0) return std::nullopt;
  return SideSocket(std::move(opened));
}

std::optional<SideSocket> SideSocket::Connect(uint64_t door) {
  Descriptor opened = OpenAt(door, connect);
  if (!opened || !IsThisUsers(opened)) return std::nullopt;
  return SideSocket(std::move(opened));
}

std::optional<SideSocket> SideSocket::Accept() const {
  for (int tries = 0; tries < kDoorBacklog; ++tries) {
    Descriptor accepted(accept4(fd(), nullptr, nullptr, kSocketFlags));
    if (!accepted) break;
    if (accepted.is_spare() && IsThisUsers(accepted)) return SideSocket(std::move(accepted));
  }
  return std::nullopt;
}

bool SideSocket::Send(Bytes message, int file) const {
  iovec piece{const_cast<uint8_t*>(message.data()), message.size()};
  RoomForOneFile room;
  msghdr header{.msg_iov = &piece, .msg_iovlen = 1};
  if (file >= 0) {
    header.msg_control = room.bytes.data();
    header.msg_controllen = room.bytes.size();
    cmsghdr& control = *CMSG_FIRSTHDR(&header);
    control.cmsg_len = CMSG_LEN(sizeof(file));
    control.cmsg_level = SOL_SOCKET;
    control.cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(&control), &file, sizeof(file));
  }
  return sendmsg(fd(), &header, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

SideSocket::Message SideSocket::Receive(std::span<uint8_t> room) const {
  iovec piece{room.data(), room.size()};
  RoomForOneFile control_room;
  msghdr header{.msg_iov = &piece,
                .msg_iovlen = 1,
                .msg_control = control_room.bytes.data(),
                .msg_controllen = CMSG_LEN(sizeof(int))};
  ssize_t size = recvmsg(fd(), &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  // A peer that left with input unread is reported once, ahead of what it had sent.
  if (size < 0 && errno == ECONNRESET)
    size = recvmsg(fd(), &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (size < 0 && errno == EAGAIN) return {};
  if (size < 0) return {Message::Kind::kHangUp};
  Message message{size > 0 ? Message::Kind::kWhole : Message::Kind::kHangUp,
                  static_cast<size_t>(size)};
  const cmsghdr* control = CMSG_FIRSTHDR(&header);
  if (control != nullptr && control->cmsg_type == SCM_RIGHTS) {
    int file = -1;
    std::memcpy(&file, CMSG_DATA(control), sizeof(file));
    message.file = Descriptor(file);
  }
  if ((header.msg_flags & (MSG_TRUNC | MSG_CTRUNC)) != 0) message.kind = Message::Kind::kDamaged;
  return message;
}

void SideSocket::HangUp() const { shutdown(fd(), SHUT_RDWR); }

std::optional<pid_t> PeerProcess(int socket) {
  const std::optional<ucred> peer = PeerCredentials(socket);
  return peer ? std::optional(peer->pid) : std::nullopt;
}

}  // namespace dquob
