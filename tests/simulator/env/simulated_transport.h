#ifndef DQUOB_TESTS_SIMULATOR_ENV_SIMULATED_TRANSPORT_H_
#define DQUOB_TESTS_SIMULATOR_ENV_SIMULATED_TRANSPORT_H_

#include <memory>
#include <span>
#include <string>
#include <utility>

#include "channels/session/socket.h"
#include "tests/simulator/env/simulated_network.h"

namespace dquob::sim {

// One machine's sockets, which behave as those of channels/zmq/ do over TCP. There are no keys.
class SimulatedTransport final : public Transport {
 public:
  SimulatedTransport(SimulatedNetwork& network, std::shared_ptr<Host> host)
      : network_(network), host_(std::move(host)) {}

  absl::StatusOr<std::shared_ptr<Socket>> Listen(std::span<std::string> endpoints,
                                                 const Socket::ListenOptions& options) override;
  absl::StatusOr<std::shared_ptr<Socket>> Dial(const std::string& endpoint,
                                               const Security& security) override;

 private:
  SimulatedNetwork& network_;
  const std::shared_ptr<Host> host_;
};

}  // namespace dquob::sim

#endif  // DQUOB_TESTS_SIMULATOR_ENV_SIMULATED_TRANSPORT_H_
