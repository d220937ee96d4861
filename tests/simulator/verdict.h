#ifndef DQUOB_TESTS_SIMULATOR_VERDICT_H_
#define DQUOB_TESTS_SIMULATOR_VERDICT_H_

#include <string>
#include <vector>

#include "tests/simulator/coverage.h"
#include "tests/simulator/history.h"
#include "tests/simulator/scenario.h"

namespace dquob::sim {

struct Finding {
  // One of "silent-loss", "wrong-row", "barrier", "hang" and "nondeterminism"; for a crowd, also
  // "budget", "hurt" and "unwarned".
  std::string kind;
  std::string text;
};

// The promises that `history` breaks. Counts in `coverage` what was checked.
std::vector<Finding> Judge(const Scenario& scenario, const History& history, Coverage& coverage);

}  // namespace dquob::sim

#endif  // DQUOB_TESTS_SIMULATOR_VERDICT_H_
