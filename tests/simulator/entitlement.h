#ifndef DQUOB_TESTS_SIMULATOR_ENTITLEMENT_H_
#define DQUOB_TESTS_SIMULATOR_ENTITLEMENT_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tests/simulator/history.h"
#include "tests/simulator/scenario.h"

namespace dquob::sim {

// What dquob has promised one reader about one round, given when everything happened.
struct Entitlement {
  enum class Rows : uint8_t {
    kAny,        // It came late, or could not have known of a run.
    kAllOrAGap,  // It was waiting before the first event. An error counts as a Gap.
    kAll,        // Word of its wait had time to reach the origin, or the producer waited for it.
  };

  Rows rows = Rows::kAny;
  // Whether, before any Gap, each row must be one of the oracle's. A total of the events that a
  // late reader saw is not, for one.
  bool rows_are_exact = false;
  // Whether events may be passed over with no Gap, as by a disabled rule.
  bool may_have_holes = false;
};

// One for each round.
std::vector<Entitlement> EntitlementsOf(size_t reader, const Scenario& scenario,
                                        const History& history);

}  // namespace dquob::sim

#endif  // DQUOB_TESTS_SIMULATOR_ENTITLEMENT_H_
