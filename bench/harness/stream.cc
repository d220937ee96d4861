#include "bench/harness/stream.h"

#include <algorithm>
#include <vector>

namespace dquob::bench {

void Consumer::EndPhase() {
  producer_.SendValue(PhaseReport{NowSeconds(), tally_});
  tally_ = {};
  --phases_left_;
}

double AwaitPhase(const Link& consumer, const Pool& pool, size_t pass_percent, uint64_t cycles) {
  const auto report = consumer.ReceiveValue<PhaseReport>();

  std::vector<uint64_t> digests;
  for (const Buffer& event : pool.events) {
    if (Passes(BlockOf(event), pass_percent)) digests.push_back(Digest(BlockOf(event)));
  }
  Tally expected;
  expected.AddRepeated(digests, cycles);
  expected.Add(Digest(BlockOf(pool.last)));
  report.tally.MustEqual(expected);
  return report.end_seconds;
}

Numbers Latencies(std::vector<double> trips) {
  std::sort(trips.begin(), trips.end());
  return {{"events", trips.size()},
          {"median_ns", trips[trips.size() / 2] * 1e9},
          {"p99_ns", trips[trips.size() * 99 / 100] * 1e9}};
}

}  // namespace dquob::bench
