#ifndef DQUOB_TESTS_SIMULATOR_ENV_WORLD_H_
#define DQUOB_TESTS_SIMULATOR_ENV_WORLD_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "tests/simulator/env/processes.h"
#include "tests/simulator/env/simulated_network.h"
#include "tests/simulator/env/timeline.h"
#include "tests/simulator/env/trace.h"

namespace dquob::sim {

// What the nodes of one simulation share. It outlives them. All that happens in it follows from the
// seed. Nothing in it is locked, since only one thread runs at a time.
struct World {
  explicit World(uint64_t seed) : seed(seed) {}

  Nanos now() const { return timeline.now(); }

  const uint64_t seed;
  Timeline timeline;
  Trace trace{timeline};
  Processes processes{timeline};
  SimulatedNetwork network{timeline, trace, seed};
  uint64_t envs_made = 0;
};

// Only the simulated network sees it.
inline std::string EndpointOf(std::string_view machine) {
  return "tcp://" + std::string(machine) + ".invalid:1";
}

}  // namespace dquob::sim

#endif  // DQUOB_TESTS_SIMULATOR_ENV_WORLD_H_
