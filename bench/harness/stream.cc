#include "bench/harness/stream.h"

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

namespace dquob::bench {
namespace {

struct PhaseReport {
  double end_seconds = 0;
  Tally tally;
};

}  // namespace

void Consumer::EndPhase() {
  const PhaseReport report{NowSeconds(), tally_};
  producer_.Send({reinterpret_cast<const char*>(&report), sizeof(report)});
  tally_ = {};
  --phases_left_;
}

double AwaitPhase(const Link& consumer, const Pool& pool, size_t pass_percent, uint64_t cycles) {
  const std::string message = consumer.Receive();
  PhaseReport report;
  if (message.size() != sizeof(report)) Fail("the consumer sent something other than its tally");
  std::memcpy(&report, message.data(), sizeof(report));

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
