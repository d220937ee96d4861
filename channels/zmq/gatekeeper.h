#ifndef DQUOB_CHANNELS_ZMQ_GATEKEEPER_H_
#define DQUOB_CHANNELS_ZMQ_GATEKEEPER_H_

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <thread>
#include <vector>
#include <zmq.hpp>

#include "absl/status/statusor.h"
#include "channels/session/access.h"
#include "channels/zmq/context.h"

namespace dquob {

// Tells ZeroMQ which keys may connect, as the ZAP handler (RFC 27) of one listening socket. A
// context can have only one handler, so each makes a context of its own for that socket.
class Gatekeeper {
 public:
  using Warn = std::function<void(const std::string&)>;

  // `warn` is told once of each key that is refused, on the gatekeeper's own thread. This and the
  // constructor may throw zmq::error_t.
  static absl::StatusOr<std::unique_ptr<Gatekeeper>> Start(Identify identify, Warn warn);
  Gatekeeper(Identify identify, Warn warn);
  ~Gatekeeper();

  const std::shared_ptr<zmq::context_t>& context() const { return context_; }

  // Whom a part that the socket has received came from; kAnonymous if no gatekeeper let it in.
  static Identity SenderOf(zmq::message_t& part);

 private:
  void Run();
  Identity Judge(const std::vector<zmq::message_t>& request);

  const Identify identify_;
  const Warn warn_;
  const std::shared_ptr<zmq::context_t> context_ = NewContext();
  zmq::socket_t requests_{*context_, zmq::socket_type::rep};
  std::set<std::string> reported_;
  std::thread thread_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_ZMQ_GATEKEEPER_H_
