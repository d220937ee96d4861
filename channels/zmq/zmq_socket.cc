#include "channels/zmq/zmq_socket.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <utility>
#include <zmq.hpp>

#include "base/limits.h"
#include "base/status.h"
#include "channels/zmq/context.h"
#include "channels/zmq/endpoint.h"
#include "channels/zmq/frame_socket.h"

namespace dquob {
namespace {

constexpr int kLingerMs = 250;
constexpr int kReconnectMs = 25;
constexpr int kMaxReconnectMs = 250;
// How long a stranger can keep a connection open.
constexpr int kHandshakeMs = 10'000;
// Room for a frame's header, and for what encryption adds.
constexpr size_t kWrappingBytes = 1024;
// Binding takes three at most. The rest allow for what other threads open meanwhile.
constexpr size_t kDescriptorsToBind = 5;

bool IsInproc(const std::string& endpoint) { return endpoint.starts_with("inproc://"); }

// How often this process has bound `endpoint`, or one that shares its counter.
std::atomic<uint64_t>& BindsOf(const std::string& endpoint) {
  static std::array<std::atomic<uint64_t>, 256> counters;
  return counters[std::hash<std::string>()(endpoint) % counters.size()];
}

// ZeroMQ drops a connection that announces more than `max_frame_bytes`, even in its handshake.
zmq::socket_t NewSocket(zmq::context_t& context, zmq::socket_type type, size_t max_frame_bytes) {
  zmq::socket_t socket(context, type);
  // Credit bounds what is sent. A high-water mark would count messages, and drop them.
  socket.set(zmq::sockopt::sndhwm, 0);
  socket.set(zmq::sockopt::maxmsgsize, static_cast<int64_t>(max_frame_bytes + kWrappingBytes));
  socket.set(zmq::sockopt::linger, kLingerMs);
  socket.set(zmq::sockopt::handshake_ivl, kHandshakeMs);
  return socket;
}

absl::StatusOr<OpenedSocket> OpenRouter(const Socket::ListenOptions& options) {
  OpenedSocket opened;
  if (options.identify) {
    DQUOB_ASSIGN_OR_RETURN(opened.gatekeeper, Gatekeeper::Start(options.identify, options.warn));
  }
  opened.context = opened.gatekeeper ? opened.gatekeeper->context() : SharedContext();
  zmq::socket_t& socket = opened.socket =
      NewSocket(*opened.context, zmq::socket_type::router, kMaxWholeFrameBytes);
  if (opened.gatekeeper) {
    socket.set(zmq::sockopt::curve_server, true);
    socket.set(zmq::sockopt::curve_secretkey, zmq::buffer(options.security.key.value().secret()));
    socket.set(zmq::sockopt::zap_domain, "dquob");
  }
  socket.set(zmq::sockopt::router_mandatory, true);
  socket.set(zmq::sockopt::router_handover, true);
  socket.set(zmq::sockopt::backlog, 1024);
  return opened;
}

// Gives the endpoint with the port that was chosen.
absl::StatusOr<std::string> Bind(zmq::socket_t& socket, const std::string& asked,
                                 const Socket::ListenOptions& options) {
  const bool has_keys = options.identify != nullptr;
  if (has_keys) DQUOB_RETURN_IF_ERROR(CheckTakesKeys(asked));
  if (!IsInproc(asked) && !HasSpareDescriptors(kDescriptorsToBind)) throw zmq::error_t(EMFILE);
  DQUOB_ASSIGN_OR_RETURN(const std::string endpoint,
                         EndpointToBind(asked, options.insecure || has_keys));
  socket.set(zmq::sockopt::ipv6, endpoint.starts_with("tcp://["));
  socket.bind(endpoint);
  ++BindsOf(endpoint);
  return socket.get(zmq::sockopt::last_endpoint);
}

OpenedSocket OpenDealer(const Security& security, const std::optional<PublicKey>& server) {
  OpenedSocket opened{.context = SharedContext()};
  zmq::socket_t& socket = opened.socket =
      NewSocket(*opened.context, zmq::socket_type::dealer, kMaxRecordBytes);
  if (server) {
    const KeyPair& own = security.key.value();
    socket.set(zmq::sockopt::curve_serverkey, zmq::buffer(server->bytes));
    socket.set(zmq::sockopt::curve_publickey, zmq::buffer(own.public_key().bytes));
    socket.set(zmq::sockopt::curve_secretkey, zmq::buffer(own.secret()));
  }
  // The same on every reconnection, which is how the listener finds the session. Nobody else
  // learns it, and ZeroMQ would hand the route to anyone who did.
  socket.set(zmq::sockopt::routing_id, Cat(absl::Hex(RandomId()), absl::Hex(RandomId())));
  socket.set(zmq::sockopt::rcvhwm, 0);
  socket.set(zmq::sockopt::reconnect_ivl, kReconnectMs);
  socket.set(zmq::sockopt::reconnect_ivl_max, kMaxReconnectMs);
  // ZMQ_IMMEDIATE would have ZeroMQ probe each connection, and refuse what is sent between them.
  // But such a socket aborts the process if it learns of a cut between two pieces of a message.
  return opened;
}

void ConnectWithinProcess(OpenedSocket& opened, const std::string& endpoint) {
  opened.may_be_stranded = [&binds = BindsOf(endpoint), before = BindsOf(endpoint).load()] {
    return binds != before;
  };
  opened.socket.set(zmq::sockopt::probe_router, true);
  opened.socket.connect(endpoint);
}

absl::Status Failure(std::string_view what, const zmq::error_t& error) {
  const bool mistyped = error.num() == EINVAL || error.num() == ENODEV;
  return {mistyped ? absl::StatusCode::kInvalidArgument : absl::StatusCode::kUnavailable,
          Cat(what, ": ", error.what())};
}

}  // namespace

absl::StatusOr<std::shared_ptr<Socket>> ZmqTransport::Listen(std::span<std::string> endpoints,
                                                             const Socket::ListenOptions& options) {
  std::string attempt = "cannot open a socket";
  try {
    DQUOB_ASSIGN_OR_RETURN(OpenedSocket opened, OpenRouter(options));
    if (!std::ranges::all_of(endpoints, IsInproc)) {
      opened.doorman = std::make_unique<Doorman>(*opened.context, opened.socket, options.warn);
    }
    for (std::string& endpoint : endpoints) {
      attempt = Cat("cannot listen on ", endpoint);
      DQUOB_ASSIGN_OR_RETURN(endpoint, Bind(opened.socket, endpoint, options));
      if (opened.doorman) opened.doorman->TakeOverEndpoint();
    }
    if (opened.doorman) DQUOB_RETURN_IF_ERROR(opened.doorman->Start());
    return NewFrameSocket(std::move(opened));
  } catch (const zmq::error_t& error) {
    return Failure(attempt, error);
  }
}

absl::StatusOr<std::shared_ptr<Socket>> ZmqTransport::Dial(const std::string& endpoint,
                                                           const Security& security) {
  DQUOB_ASSIGN_OR_RETURN(const DialTarget target, EndpointToDial(endpoint));
  DQUOB_ASSIGN_OR_RETURN(const std::optional<PublicKey> server, ServerKeyFor(security, endpoint));
  try {
    OpenedSocket opened = OpenDealer(security, server);
    if (IsInproc(endpoint)) {
      ConnectWithinProcess(opened, endpoint);
    } else {
      opened.connector = std::make_unique<Connector>(*opened.context, opened.socket, target,
                                                     server.has_value(), resolver_);
    }
    std::shared_ptr<Socket> socket = NewFrameSocket(std::move(opened));
    socket->FollowLink();
    return socket;
  } catch (const zmq::error_t& error) {
    return Failure(Cat("cannot connect to ", endpoint), error);
  }
}

}  // namespace dquob
