// What a join of a fast and a slow stream retains, when each stalls in turn. Time is that of the
// events, so a run is exact and takes no notice of `seconds`.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <ranges>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "base/status.h"
#include "bench/harness/events.h"
#include "bench/harness/pairs.h"
#include "bench/harness/side.h"
#include "dquob/node.h"

namespace dquob::bench {
namespace {

constexpr size_t kFast = 0;
constexpr size_t kSlow = 1;
template <typename T>
using ByInput = std::array<T, 2>;

constexpr int64_t kHorizonMs = 1000;
constexpr int64_t kBandMs = 5;
constexpr ByInput<int64_t> kIntervalMs = {1, 100};
// Each input stalls for one horizon in each round, from this far into it.
constexpr int64_t kRoundMs = 10 * kHorizonMs;
constexpr ByInput<int64_t> kStallsAtMs = {7 * kHorizonMs, 3 * kHorizonMs};
// Long enough for the slow input to fill a window that suits the fast one.
constexpr int64_t kLengthMs = 12 * kRoundMs;
constexpr size_t kEveryRow = kLengthMs;

struct Arrival {
  int64_t arrives_ms;
  int64_t time_ms;
  size_t input;
  const Buffer* event;
};

struct Outcome {
  Tally results;
  uint64_t peak_bytes = 0;
};

class StallingStreams {
 public:
  StallingStreams() {
    for (const size_t input : {kFast, kSlow}) {
      const std::vector<Buffer>& events = pools_[input].events;
      for (int64_t time = 0; time < kLengthMs; time += kIntervalMs[input]) {
        const int64_t stalled = time % kRoundMs - kStallsAtMs[input];
        const int64_t delay = stalled >= 0 && stalled < kHorizonMs ? kHorizonMs - stalled : 0;
        const Buffer& event = events[time / kIntervalMs[input] % events.size()];
        arrivals_.push_back({time + delay, time, input, &event});
      }
    }
    std::ranges::stable_sort(arrivals_, {}, &Arrival::arrives_ms);
    due_ = JoinLast({kEveryRow, kEveryRow}).results;
  }

  const std::vector<Arrival>& arrivals() const { return arrivals_; }

  // Joins each event with the last `sizes` events of the other input.
  Outcome JoinLast(ByInput<size_t> sizes) const {
    flatbuffers::FlatBufferBuilder builder;
    ByInput<std::deque<Arrival>> windows;
    Outcome outcome;
    uint64_t bytes = 0;
    for (const Arrival& arrival : arrivals_) {
      const std::deque<Arrival>& others = windows[1 - arrival.input];
      auto other =
          std::ranges::lower_bound(others, arrival.time_ms - kBandMs, {}, &Arrival::time_ms);
      for (; other != others.end() && other->time_ms <= arrival.time_ms + kBandMs; ++other) {
        const Arrival& fast = arrival.input == kFast ? arrival : *other;
        const Arrival& slow = arrival.input == kFast ? *other : arrival;
        AddPair(BuildPair(builder, BlockOf(*fast.event), BlockOf(*slow.event)), outcome.results);
      }
      std::deque<Arrival>& window = windows[arrival.input];
      window.push_back(arrival);
      bytes += arrival.event->bytes().size();
      if (window.size() > sizes[arrival.input]) {
        bytes -= window.front().event->bytes().size();
        window.pop_front();
      }
      outcome.peak_bytes = std::max(outcome.peak_bytes, bytes);
    }
    return outcome;
  }

  // For each input, the fewest rows with which no match is missed. A match needs only its earlier
  // event to be held, so neither size depends on the other.
  ByInput<size_t> SmallestSizes() const {
    ByInput<size_t> smallest{};
    for (const size_t input : {kFast, kSlow}) {
      ByInput<size_t> sizes = {kEveryRow, kEveryRow};
      smallest[input] =
          *std::ranges::partition_point(std::views::iota(size_t{0}, kEveryRow), [&](size_t size) {
            sizes[input] = size;
            return JoinLast(sizes).results.count < due_.count;
          });
    }
    return smallest;
  }

  Numbers Figures(const Outcome& outcome) const {
    outcome.results.MustEqual(due_);
    if (outcome.peak_bytes == 0) Fail("no memory was reported");
    return {{"peak_bytes", outcome.peak_bytes}, {"results", outcome.results.count}};
  }

 private:
  const ByInput<Pool> pools_ = {Pool(kSmallBytes, 1000), Pool(kMediumBytes, 10)};
  std::vector<Arrival> arrivals_;
  Tally due_;
};

Numbers RunWindows(const StallingStreams& workload, ByInput<size_t> sizes) {
  Numbers figures = workload.Figures(workload.JoinLast(sizes));
  figures["fast_rows"] = static_cast<double>(sizes[kFast]);
  figures["slow_rows"] = static_cast<double>(sizes[kSlow]);
  return figures;
}

Numbers Fixed(const Settings& /*settings*/) {
  const StallingStreams workload;
  const size_t size = std::ranges::max(workload.SmallestSizes());
  return RunWindows(workload, {size, size});
}

Numbers Sized(const Settings& /*settings*/) {
  const StallingStreams workload;
  return RunWindows(workload, workload.SmallestSizes());
}

Numbers Product(const Settings& settings) {
  const StallingStreams workload;
  ByInput<std::string> windows;
  if (settings["sized"] != 0) {
    const ByInput<size_t> sizes = workload.SmallestSizes();
    for (const size_t input : {kFast, kSlow}) windows[input] = Cat("[ROWS ", sizes[input], "]");
  }
  Node node = Must(Node::Create({.workers = 0}));
  ByInput<Publisher> inputs = {AdvertiseTimed(node, "a"), AdvertiseTimed(node, "b")};
  Subscription results = Must(node.Subscribe(
      Cat(kSelectPair, " FROM a ", windows[kFast], ", b ", windows[kSlow],
          " WHERE b._time BETWEEN a._time - ", kBandMs, "ms AND a._time + ", kBandMs, "ms")));

  Outcome outcome;
  for (const Arrival& arrival : workload.arrivals()) {
    Must(inputs[arrival.input].Publish(*arrival.event, {.time_ns = arrival.time_ms * 1'000'000}));
    // Asking is slow, and the last round repeats the others with whatever they left behind.
    if (arrival.arrives_ms < kLengthMs - kRoundMs) continue;
    outcome.peak_bytes = std::max(outcome.peak_bytes, Must(node.Stats()).join_memory_bytes);
  }
  for (Publisher& input : inputs) Must(input.Close());
  ReadPairs(results, absl::InfiniteDuration(), outcome.results);
  return workload.Figures(outcome);
}

const Registration kFixed(
    {"fixed_window", "The same fewest rows on each input of a join that stalls", {}, Fixed});
const Registration kSized(
    {"sized_window", "The fewest rows for each input of a join that stalls", {}, Sized});
const Registration kProduct({"dquob_window",
                             "That join, evicting by progress, and if `sized` by those sizes too",
                             {{"sized", 0}},
                             Product});

}  // namespace
}  // namespace dquob::bench
