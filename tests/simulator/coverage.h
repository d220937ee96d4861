#ifndef DQUOB_TESTS_SIMULATOR_COVERAGE_H_
#define DQUOB_TESTS_SIMULATOR_COVERAGE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace dquob::sim {

enum class Covered : uint8_t {
  kReaders,
  kGaps,
  kErrors,
  kAnswerOrGap,
  kWholeDespiteFaults,
  kCountedGaps,
  kSuffixes,
  kWaits,
  kStrict,
  kStrictBehindRelay,
  kStrictOnHub,
  kStrictOnRule,
  kStrictOnTwoChannels,
  kStrictOnSeveralProducers,
  kStrictOnLaterRun,
  kStrictAfterFaults,
  kStrictAndMoved,
  kMoved,
  kMovedBehindRelay,
  kMovedOnRule,
  kMovedOnSeveralProducers,
  kMovedAndChanged,
  kMovedAmidFaults,
  kMovesCalledOff,
  kCount,
};

// How often each check had something to check, so that none becomes vacuous unnoticed.
class Coverage {
 public:
  void Count(Covered what, bool applies = true) {
    counts_[static_cast<size_t>(what)] += applies ? 1 : 0;
  }

  // A line for each count.
  std::string ToString() const;
  // The counts that are too low for so many seeds.
  std::vector<std::string> Shortfalls(uint64_t seeds) const;

 private:
  std::array<uint64_t, static_cast<size_t>(Covered::kCount)> counts_{};
};

}  // namespace dquob::sim

#endif  // DQUOB_TESTS_SIMULATOR_COVERAGE_H_
