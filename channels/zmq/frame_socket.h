#ifndef DQUOB_CHANNELS_ZMQ_FRAME_SOCKET_H_
#define DQUOB_CHANNELS_ZMQ_FRAME_SOCKET_H_

#include <functional>
#include <memory>
#include <zmq.hpp>

#include "channels/session/socket.h"
#include "channels/zmq/connector.h"
#include "channels/zmq/doorman.h"
#include "channels/zmq/gatekeeper.h"

namespace dquob {

// A ZeroMQ socket whose options are set, and what serves it. Each member needs those before it.
struct OpenedSocket {
  std::shared_ptr<zmq::context_t> context;
  std::unique_ptr<Gatekeeper> gatekeeper;  // For a listener with keys.
  zmq::socket_t socket;
  std::unique_ptr<Doorman> doorman;       // For a listener beyond the process.
  std::unique_ptr<Connector> connector;   // For a client of another process.
  std::function<bool()> may_be_stranded;  // For a client within the process.
};

// Carries frames as the messages of a ROUTER or a DEALER. May throw zmq::error_t.
std::shared_ptr<Socket> NewFrameSocket(OpenedSocket opened);

}  // namespace dquob

#endif  // DQUOB_CHANNELS_ZMQ_FRAME_SOCKET_H_
