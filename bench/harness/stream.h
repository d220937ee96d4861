// The timing and checking that all sides share, so that they differ only in how an event travels.
//
// A run has two phases, a warm-up and the timed one. Each is whole cycles through the pool and then
// the pool's last event. It starts with every queue empty, and ends when the consumer has that one.
#ifndef DQUOB_BENCH_HARNESS_STREAM_H_
#define DQUOB_BENCH_HARNESS_STREAM_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "bench/harness/events.h"
#include "bench/harness/peer.h"
#include "bench/harness/side.h"

namespace dquob::bench {

// How long each phase lasts.
inline std::array<double, 2> Phases(const Settings& settings) {
  return {std::min(settings.seconds() / 5, 0.2), settings.seconds()};
}

// Calls `handle` on each of `items`, again and again until `deadline`. Gives the number of cycles.
template <typename Items, typename Handle>
uint64_t CycleUntil(double deadline, const Items& items, Handle&& handle) {
  uint64_t cycles = 0;
  do {
    for (const auto& item : items) handle(item);
    Clobber(items.data());
    ++cycles;
  } while (NowSeconds() < deadline);
  return cycles;
}

// What a consumer sends when a phase ends.
struct PhaseReport {
  double end_seconds = 0;
  Tally tally;
};

// Tallies what a consumer receives, and reports each phase to the producer.
class Consumer {
 public:
  explicit Consumer(const Link& producer) : producer_(producer) {}

  // Whether the run is over.
  bool done() const { return phases_left_ == 0; }

  void Take(const Block& block) {
    tally_.Add(Digest(block));
    if (IsLast(block)) EndPhase();
  }

 private:
  void EndPhase();

  const Link& producer_;
  Tally tally_;
  int phases_left_ = 2;
};

// Waits for the Consumer to end a phase, checks its tally, and gives the time of its last event.
double AwaitPhase(const Link& consumer, const Pool& pool, size_t pass_percent, uint64_t cycles);

// Gives every event to `send`, which must deliver those that pass to a Consumer. `flush` is called
// after the last of a phase. The figures count events at the source.
template <typename Send, typename Flush>
Numbers Produce(const Settings& settings, const Pool& pool, size_t pass_percent,
                const Link& consumer, Send send, Flush flush) {
  Numbers figures;
  for (const double seconds : Phases(settings)) {
    const double start = NowSeconds();
    const uint64_t cycles = CycleUntil(start + seconds, pool.events, send);
    send(pool.last);
    flush();
    const double end = AwaitPhase(consumer, pool, pass_percent, cycles);
    figures = Rates(cycles * pool.events.size() + 1, pool.event_bytes(), end - start);
  }
  return figures;
}

// The figures of a run of round trips, from the seconds that each took.
Numbers Latencies(std::vector<double> trips);

// Times `round_trip`, which sends an event to a peer and gives the Digest of what comes back. The
// pool's last event goes once, at the very end, and comes back too.
template <typename RoundTrip>
Numbers Ping(const Settings& settings, const Pool& pool, RoundTrip round_trip) {
  std::vector<double> trips;
  Tally sent;
  Tally returned;
  for (const double seconds : Phases(settings)) {
    trips.clear();
    const double deadline = NowSeconds() + seconds;
    double end = 0;
    do {
      const Buffer& event = pool.events[sent.count % pool.events.size()];
      sent.Add(Digest(BlockOf(event)));
      const double start = NowSeconds();
      returned.Add(round_trip(event));
      end = NowSeconds();
      trips.push_back(end - start);
    } while (end < deadline);
  }
  round_trip(pool.last);
  returned.MustEqual(sent);
  return Latencies(std::move(trips));
}

}  // namespace dquob::bench

#endif  // DQUOB_BENCH_HARNESS_STREAM_H_
