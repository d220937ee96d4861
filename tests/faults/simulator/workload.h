#ifndef DQUOB_TESTS_FAULTS_SIMULATOR_WORKLOAD_H_
#define DQUOB_TESTS_FAULTS_SIMULATOR_WORKLOAD_H_

#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "dquob/record.h"
#include "tests/faults/simulator/link.h"

namespace dquob::simulator {

// The `n` of two events; -1 for none.
using Pair = std::pair<int64_t, int64_t>;

// A random join of the channels A and B, with the columns x and y, and its answer by nested loops.
struct Workload {
  explicit Workload(Weather& weather);

  // Event `n` of either channel. A few are large enough to travel as the tail of a frame.
  static const Record& EventNumber(size_t n);

  std::array<std::vector<int64_t>, 2> times;  // Of each channel's events.
  std::string sql;
  // Whether fewer events in can only mean fewer rows out.
  bool is_monotonic = false;
  std::vector<Pair> answer;  // Sorted.
};

}  // namespace dquob::simulator

#endif  // DQUOB_TESTS_FAULTS_SIMULATOR_WORKLOAD_H_
