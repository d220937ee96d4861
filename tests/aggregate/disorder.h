#ifndef DQUOB_TESTS_AGGREGATE_DISORDER_H_
#define DQUOB_TESTS_AGGREGATE_DISORDER_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "base/status.h"
#include "tests/join/rig.h"

namespace dquob {

// A stream on channel A that is out of order by time, and the progress that follows each event.
struct Disorder {
  // Some events are late only if `may_be_late` is set.
  explicit Disorder(uint64_t seed, bool may_be_late = true) : random(seed) {
    const int64_t lateness = may_be_late ? Draw(2, 6) : 6;
    int64_t now = -40;
    int64_t reached = -100;
    for (int64_t id = 0; id < 60; ++id) {
      now += Draw(0, 3);
      Sample sample{.id = id, .t = now - Draw(0, 6), .s = id / 10, .v = Draw(-9, 9)};
      sample.k = Draw(0, 5) == 0 ? std::nullopt : std::optional(Draw(0, 2));
      sample.late_time = sample.t < reached;
      reached = std::max(reached, sample.t - lateness);
      samples.push_back(sample);
      progress.push_back({reached, sample.s});
    }
  }

  int64_t Draw(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random() % static_cast<uint64_t>(high - low + 1));
  }

  // Delivers the events from `first` on, with progress and changes of parameters at random, and
  // then the last progress.
  void Feed(JoinRig& rig, size_t first = 0) {
    for (size_t i = first; i < samples.size(); ++i) {
      Event event = EventOf(samples[i]);
      event.envelope.sequence = i;
      rig.Deliver('A', event);
      if (Draw(0, 2) == 0) rig.Deliver('A', progress[i]);
      if (Draw(0, 39) == 0) rig.SetParameters({});
    }
    rig.Deliver('A', progress.back());
  }

  // Those that are not late, by time.
  std::vector<Sample> InOrder() const {
    std::vector<Sample> sorted = samples;
    std::erase_if(sorted, [](const Sample& sample) { return sample.late_time; });
    std::ranges::stable_sort(sorted, {}, &Sample::t);
    return sorted;
  }

  int64_t reached() const { return progress.back().time_ns; }

  std::mt19937_64 random;
  std::vector<Sample> samples;
  std::vector<Progress> progress;
};

inline std::string KeyText(const Sample& sample) { return sample.k ? Cat(*sample.k) : "null"; }

}  // namespace dquob

#endif  // DQUOB_TESTS_AGGREGATE_DISORDER_H_
