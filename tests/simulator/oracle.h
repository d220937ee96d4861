#ifndef DQUOB_TESTS_SIMULATOR_ORACLE_H_
#define DQUOB_TESTS_SIMULATOR_ORACLE_H_

#include <vector>

#include "tests/simulator/history.h"
#include "tests/simulator/scenario.h"

namespace dquob::sim {

// A reader's rows for each round.
using Answer = std::vector<std::vector<Row>>;

// For each reader, what its query gives on one node with no network and no workers, as in
// `dquob run`, over the events that were published.
std::vector<Answer> AskOracle(const Scenario& scenario, const History& history);

}  // namespace dquob::sim

#endif  // DQUOB_TESTS_SIMULATOR_ORACLE_H_
