// A plain, blocking TCP socket. It verifies nothing, and sends no envelope.
//
// The kernel sizes the socket's buffers, as setting them would turn its tuning off. MSG_ZEROCOPY is
// not used, as on loopback the kernel copies all the same.
#include <arpa/inet.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "bench/harness/batch.h"
#include "bench/harness/events.h"
#include "bench/harness/peer.h"
#include "bench/harness/side.h"
#include "bench/harness/stream.h"

namespace dquob::bench {
namespace {

sockaddr_in Loopback(uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

int NewSocket() { return static_cast<int>(MustCall(socket(AF_INET, SOCK_STREAM, 0), "socket")); }

int Accept(const Link& link) {
  const int listener = NewSocket();
  sockaddr_in address = Loopback(0);
  socklen_t size = sizeof(address);
  MustCall(bind(listener, reinterpret_cast<sockaddr*>(&address), size), "bind");
  MustCall(listen(listener, 1), "listen");
  MustCall(getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
  link.Send(std::to_string(ntohs(address.sin_port)));
  const int socket = static_cast<int>(MustCall(accept(listener, nullptr, nullptr), "accept"));
  close(listener);
  const int on = 1;
  MustCall(setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)), "setsockopt");
  return socket;
}

int Connect(const Link& link) {
  const int socket = NewSocket();
  sockaddr_in address = Loopback(std::stoi(link.Receive()));
  MustCall(connect(socket, reinterpret_cast<sockaddr*>(&address), sizeof(address)), "connect");
  return socket;
}

class Writer {
 public:
  explicit Writer(int socket) : socket_(socket) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() { close(socket_); }

  // Small events are gathered in a batch. A large one goes straight from its own buffer.
  void Add(Bytes event) {
    if (used_ + FrameBytes(event) > kBatchBytes) Flush();
    if (FrameBytes(event) <= kBatchBytes / 2) {
      used_ += WriteFrame(event, batch_.data() + used_);
      return;
    }
    Flush();
    auto length = static_cast<FrameLength>(event.size());
    Write({&length, sizeof(length)}, {const_cast<uint8_t*>(event.data()), event.size()});
  }

  void Flush() {
    if (used_ != 0) Write({batch_.data(), used_}, {});
    used_ = 0;
  }

 private:
  void Write(iovec first, iovec second) const {
    std::array<iovec, 2> parts = {first, second};
    const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
    while (parts[0].iov_len + parts[1].iov_len != 0) {
      size_t sent = MustCall(sendmsg(socket_, &message, MSG_NOSIGNAL), "sendmsg");
      for (iovec& part : parts) {
        const size_t done = std::min(sent, part.iov_len);
        part = {static_cast<uint8_t*>(part.iov_base) + done, part.iov_len - done};
        sent -= done;
      }
    }
  }

  int socket_;
  std::vector<uint8_t> batch_ = std::vector<uint8_t>(kBatchBytes);
  size_t used_ = 0;
};

// Reads into one buffer. The rest of a large event is read in one call, to its end and no further,
// so that it never has to be moved.
void Read(int socket, size_t event_bytes, Consumer& consumer) {
  constexpr size_t kReadBytes = 2 * kBatchBytes;
  std::vector<uint8_t> buffer(sizeof(FrameLength) + event_bytes + kReadBytes);
  size_t held = 0;
  while (!consumer.done()) {
    const size_t frame = held < sizeof(FrameLength) ? 0 : FrameBytesAt(buffer.data());
    const bool large = frame > kReadBytes;
    const size_t got = MustCall(recv(socket, buffer.data() + held,
                                     large ? frame - held : kReadBytes, large ? MSG_WAITALL : 0),
                                "recv");
    if (got == 0) Fail("the producer went away");
    const Bytes rest = ReadFrames({buffer.data(), held + got}, consumer);
    if (rest.data() != buffer.data()) std::memmove(buffer.data(), rest.data(), rest.size());
    held = rest.size();
  }
}

Numbers TcpStream(const Settings& settings) {
  const int pass = static_cast<int>(settings["pass"]);
  Peer peer(Peer::In::kProcess, [&](const Link& link) {
    Consumer consumer(link);
    Read(Connect(link), settings["bytes"], consumer);
  });

  const Pool pool = Pool::ForStream(settings["bytes"], pass);
  Writer writer(Accept(peer.link()));
  const auto send = [&](const Buffer& event) {
    if (Passes(BlockOf(event), pass)) writer.Add(event.bytes());
  };
  return Produce(settings, pool, pass, peer.link(), send, [&] { writer.Flush(); });
}

const Registration kTcpStream({"tcp",
                               "A plain socket, small events in batches, filtered at the source",
                               {{"bytes", kSmallBytes}, {"pass", 100}},
                               TcpStream});

}  // namespace
}  // namespace dquob::bench
