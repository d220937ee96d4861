#include "bench/harness/peer.h"

#include <malloc.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <utility>

#include "bench/harness/side.h"

namespace dquob::bench {
void KeepFreedMemory() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

void Link::Send(std::string_view message) const {
  MustCall(send(socket_, message.data(), message.size(), MSG_NOSIGNAL), "writing to the peer");
}

std::string Link::Receive() const {
  std::array<char, 256> message{};
  const size_t size =
      MustCall(recv(socket_, message.data(), message.size(), 0), "reading from the peer");
  if (size == 0) Fail("the peer went away");
  return {message.data(), size};
}

Peer::Peer(In where, const std::function<void(const Link& link)>& body) {
  KeepFreedMemory();
  std::array<int, 2> sockets{};
  MustCall(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets.data()), "socketpair");
  link_ = Link(sockets[0]);
  const auto run = [body, socket = sockets[1]] {
    try {
      body(Link(socket));
    } catch (const std::exception& error) {
      Fail(error.what());
    }
    close(socket);
  };
  if (where == In::kThread) {
    thread_ = std::thread(run);
    return;
  }
  process_ = static_cast<pid_t>(MustCall(fork(), "fork"));
  if (process_ == 0) {
    MustCall(prctl(PR_SET_PDEATHSIG, SIGKILL), "prctl");
    close(sockets[0]);
    run();
    std::_Exit(0);
  }
  close(sockets[1]);
}

void Peer::Join() {
  if (thread_.joinable()) thread_.join();
  if (process_ != 0) {
    int status = 0;
    MustCall(waitpid(std::exchange(process_, 0), &status, 0), "waitpid");
    if (status != 0) Fail("the peer failed");
  }
  if (link_.socket_ >= 0) close(std::exchange(link_.socket_, -1));
}

void Peer::Freeze() const {
  if (process_ == 0) return;
  MustCall(kill(process_, SIGSTOP), "kill");
  MustCall(waitpid(process_, nullptr, WUNTRACED), "waitpid");
}

}  // namespace dquob::bench
