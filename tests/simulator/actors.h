#ifndef DQUOB_TESTS_SIMULATOR_ACTORS_H_
#define DQUOB_TESTS_SIMULATOR_ACTORS_H_

#include <cstddef>

#include "tests/simulator/cluster.h"

namespace dquob::sim {

// The programs that a scenario's machines run, through the public API. Each is for a process of its
// own, and writes its part of the cluster's history.
void Produce(Cluster& cluster, size_t producer);
void Serve(Cluster& cluster, size_t server);  // For one life.
void Read(Cluster& cluster, size_t reader);
// Deploys rules from `machine`, and then changes them.
void Administer(Cluster& cluster, const Scenario::Deployment& deployment, Machine& machine);

}  // namespace dquob::sim

#endif  // DQUOB_TESTS_SIMULATOR_ACTORS_H_
