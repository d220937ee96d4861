#ifndef DQUOB_TESTS_SIMULATOR_ENV_SIMULATED_PORT_H_
#define DQUOB_TESTS_SIMULATOR_ENV_SIMULATED_PORT_H_

#include <memory>

#include "channels/session/local_link.h"
#include "tests/simulator/env/simulated_network.h"

namespace dquob::sim {

// A machine's way to share memory with any other that has a port. Each link is a Wire of its own,
// so it can be cut or frozen with its path. Now and then one is refused at any step of the
// handshake.
std::shared_ptr<LocalPort> NewSimulatedPort(SimulatedNetwork& network, std::shared_ptr<Host> host);

}  // namespace dquob::sim

#endif  // DQUOB_TESTS_SIMULATOR_ENV_SIMULATED_PORT_H_
