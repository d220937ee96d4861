// Runs real nodes on loopback while subscribers, rules and producers come and go and links are cut.
// It fails if an event is unaccounted for, or if memory grows.
//
//   ./dev soak [DURATION]    such as 90s or 2h; by default 5m
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <limits>
#include <thread>
#include <vector>

#include "absl/time/clock.h"
#include "schemas/recycler.h"
#include "tests/faults/soak/soak.h"
#include "tests/support/status_matchers.h"

namespace dquob::soak {
namespace {

constexpr int kPeriods = 10;
// Timers and leases take this long to reach a steady state, so memory is judged only after it.
constexpr absl::Duration kWarmUp = absl::Seconds(45);
constexpr size_t kAllowedGrowthKib = 256;
// Channels and readers remember each producer and run, up to limits that take half an hour to
// reach.
constexpr size_t kBytesRememberedOfARestart = 256;
constexpr size_t kRestartsRemembered = 4096;
constexpr size_t kAllowedNewDescriptors = 16;

// The least in use during a period, which leaves out what queues hold for a moment.
struct Usage {
  size_t heap_kib = std::numeric_limits<size_t>::max();
  size_t descriptors = std::numeric_limits<size_t>::max();
};

Usage Watch(absl::Time until) {
  Usage least;
  do {
    absl::SleepFor(absl::Milliseconds(100));
    const struct mallinfo2 heap = mallinfo2();
    const auto open = std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
    least = {std::min(least.heap_kib, (heap.uordblks + heap.hblkhd) >> 10),
             std::min(least.descriptors, static_cast<size_t>(open))};
  } while (absl::Now() < until);
  return least;
}

size_t ResidentKib() {
  size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * getpagesize() >> 10;
}

std::vector<std::jthread> StartReaders(Site& site) {
  const auto subscribe = [&](std::string_view sql, const SubscribeOptions& options) {
    return Must(site.sink.Subscribe(sql, options));
  };
  SubscribeOptions lossy = site.At(Placement::kRelay);
  lossy.on_slow = OnSlow::kDrop;
  lossy.queue_bytes = 64 << 10;
  std::vector<std::jthread> readers;
  readers.emplace_back(ReadEveryEvent, std::ref(site),
                       subscribe("SELECT * FROM s", site.At(Placement::kSink)), false);
  readers.emplace_back(ReadEveryEvent, std::ref(site), subscribe("SELECT n FROM s", lossy), true);
  for (const Placement placement : {Placement::kSource, Placement::kRelay}) {
    readers.emplace_back(
        ReadSums, std::ref(site),
        subscribe("SELECT sum(n) AS n, count(*) AS events FROM s GROUP BY TUMBLE(100 STEPS)",
                  site.At(placement)));
  }
  return readers;
}

void Soak(absl::Duration duration) {
  Site site;
  std::vector<std::jthread> readers = StartReaders(site);
  std::vector<std::jthread> actors;
  for (const auto act : {Produce, CutLinks, Visit, ChangeRules, PushInBursts, RestartAProducer}) {
    actors.emplace_back(act, std::ref(site));
  }
  const absl::Time start = absl::Now();
  std::vector<Usage> steady;
  for (int period = 1; period <= kPeriods; ++period) {
    const Usage usage = Watch(start + duration * period / kPeriods);
    if (duration * (period - 1) / kPeriods >= kWarmUp) steady.push_back(usage);
    std::cout << absl::FormatDuration(duration * period / kPeriods) << ": " << site.published
              << " events; heap " << usage.heap_kib << " KiB, resident " << ResidentKib()
              << " KiB, " << usage.descriptors << " descriptors\n"
              << std::flush;
  }
  site.stopping = true;
  actors.front().join();
  Require(site.publisher.Close(), "closing");
  actors.clear();
  readers.clear();

  std::cout << "All " << site.published << " events are accounted for (the slow subscriber dropped "
            << site.dropped << "), and all " << site.pushed << " pushed, through " << site.cuts
            << " cuts, " << site.visits << " passing subscribers, " << site.rules << " rules and "
            << site.restarts << " restarts.\n";
  if (steady.size() < 2) {
    std::cout << "It was too short to judge memory.\n";
    return;
  }
  const size_t remembered_kib =
      std::min<size_t>(site.restarts, kRestartsRemembered) * kBytesRememberedOfARestart >> 10;
  Require(steady.back().heap_kib <= steady.front().heap_kib + kAllowedGrowthKib + remembered_kib,
          "the heap grew");
  Require(steady.back().descriptors <= steady.front().descriptors + kAllowedNewDescriptors,
          "descriptors were left open");
  std::cout << "Memory is flat.\n";
}

}  // namespace
}  // namespace dquob::soak

int main(int argc, char** argv) {
  dquob::Recycler::KeepNoSpares();
  absl::Duration duration = absl::Minutes(5);
  if (argc > 2 || (argc == 2 && !absl::ParseDuration(argv[1], &duration))) {
    std::cerr << "Usage: ./dev soak [DURATION], such as 90s or 2h\n";
    return 2;
  }
  dquob::soak::Soak(duration);
}
