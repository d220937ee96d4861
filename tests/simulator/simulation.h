#ifndef DQUOB_TESTS_SIMULATOR_SIMULATION_H_
#define DQUOB_TESTS_SIMULATOR_SIMULATION_H_

#include <cstdint>
#include <ostream>
#include <set>

#include "base/env.h"
#include "tests/simulator/history.h"
#include "tests/simulator/scenario.h"

namespace dquob::sim {

struct SimulationOptions {
  std::set<Env::Safeguard> omitted;
  std::ostream* trace = nullptr;
  bool traces_frames = false;
};

// Runs the scenario on real nodes, lets the network heal, and stops them all. If a call never
// returns, it says which and aborts, since that call's thread cannot be ended.
History Simulate(uint64_t seed, const Scenario& scenario, const SimulationOptions& options);

}  // namespace dquob::sim

#endif  // DQUOB_TESTS_SIMULATOR_SIMULATION_H_
