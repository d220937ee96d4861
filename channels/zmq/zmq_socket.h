#ifndef DQUOB_CHANNELS_ZMQ_ZMQ_SOCKET_H_
#define DQUOB_CHANNELS_ZMQ_ZMQ_SOCKET_H_

#include <memory>
#include <span>
#include <string>
#include <utility>

#include "channels/session/socket.h"
#include "channels/zmq/name_lookup.h"

namespace dquob {

// A ROUTER listens, and a DEALER connects.
class ZmqTransport final : public Transport {
 public:
  explicit ZmqTransport(Resolver resolver = ResolveHost) : resolver_(std::move(resolver)) {}

  absl::StatusOr<std::shared_ptr<Socket>> Listen(std::span<std::string> endpoints,
                                                 const Socket::ListenOptions& options) override;
  absl::StatusOr<std::shared_ptr<Socket>> Dial(const std::string& endpoint,
                                               const Security& security) override;

 private:
  const Resolver resolver_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_ZMQ_ZMQ_SOCKET_H_
