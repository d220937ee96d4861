#ifndef DQUOB_CHANNELS_SESSION_SOCKET_H_
#define DQUOB_CHANNELS_SESSION_SOCKET_H_

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "base/clock.h"
#include "base/random.h"
#include "channels/session/access.h"
#include "channels/wire/frame.h"

namespace dquob {

// Carries frames, in order, between a listener and its clients. A listening socket names each
// client by a route that stays the same when the client reconnects. Any thread may use it, so that
// a publisher sends, and a subscriber receives, with no hand-off. No call waits.
class Socket {
 public:
  struct Arrival {
    std::string peer;  // Empty on a client's socket.
    Frame frame;
    Identity identity = kAnonymous;
    // With an empty or control frame, the system's descriptor of the connection, if there is one.
    int connection = -1;
  };

  struct ListenOptions {
    bool insecure = false;
    Security security;
    // If set, only the keys that it knows may connect. It is called on any thread.
    Identify identify;
    // Told of refused keys and of a lack of descriptors, on any thread.
    std::function<void(const std::string&)> warn;
  };

  virtual ~Socket() = default;

  // Becomes readable when input may have arrived, provided that the last Receive gave nothing.
  virtual int fd() const = 0;
  // Sending can swallow that signal. `notify` is then called instead, with locks held.
  virtual void OnUnsignalledInput(std::function<void()> notify) = 0;

  // False if the peer is not connected just now; the frames are then lost. Those that a client's
  // socket is given just as its link is cut may come on the next connection, before its empty
  // frame.
  virtual bool Send(const std::string& peer, std::span<const Frame> frames) = 0;
  virtual std::optional<Arrival> Receive() = 0;

  // Between these, what any thread sends is gathered, and Send says true. It then goes in one
  // message for each peer, which costs one wake and one system call where each frame would. They
  // may nest.
  virtual void Cork() = 0;
  virtual void Uncork() = 0;

  // On a client's socket: notes whether the link is up, and sends an empty frame on each new
  // connection. Call it at the start, whenever `link_fd`, if there is one, is readable, and at the
  // time that LinkDue gives after each call.
  virtual void FollowLink() {}
  virtual std::optional<int> link_fd() { return std::nullopt; }
  virtual Instant LinkDue() { return kNever; }

  // On a client's socket: what keeps it from connecting just now, if more is known than that nobody
  // answers. It goes on trying.
  virtual absl::Status Obstacle() { return absl::OkStatus(); }

  // On a client's socket that has received nothing: why keys keep it from connecting, once that is
  // clear. Each call takes the enquiry a step further.
  virtual absl::Status Refusal() { return absl::OkStatus(); }

  // On a client's socket: a count that grows when a try finds nobody listening.
  virtual uint64_t failed_dials() { return 0; }

  // On a client's socket: whether it may be attached to a listener that has gone. ZeroMQ does not
  // reconnect within a process.
  virtual bool MayBeStranded() const { return false; }

  // Later calls send and receive nothing.
  virtual void Close() = 0;
};

// Opens sockets. ZeroMQ is one implementation, and the simulator's network another.
class Transport {
 public:
  virtual ~Transport() = default;

  // `endpoints` is updated with the ports that were chosen.
  virtual absl::StatusOr<std::shared_ptr<Socket>> Listen(std::span<std::string> endpoints,
                                                         const Socket::ListenOptions& options) = 0;
  // Connects in the background, and again whenever the link is cut. The caller must FollowLink.
  virtual absl::StatusOr<std::shared_ptr<Socket>> Dial(const std::string& endpoint,
                                                       const Security& security) = 0;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SESSION_SOCKET_H_
