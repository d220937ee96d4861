// The timing and checking of one producer whose subscribers all want the same events.
//
// A slow side cannot afford whole cycles of the pool, nor to fill its queues and drain them. So a
// phase is a number of strides, the shortest runs of events of which the exact share passes. Phases
// grow until one lasts about as long as was asked, and that one gives the figures.
#ifndef DQUOB_BENCH_HARNESS_FAN_OUT_H_
#define DQUOB_BENCH_HARNESS_FAN_OUT_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <string_view>
#include <vector>

#include "bench/harness/events.h"
#include "bench/harness/peer.h"
#include "bench/harness/side.h"

namespace dquob::bench {

// `more`, and the settings that every such side has.
Numbers FanOutDefaults(Numbers more);

// The same, for a side that has a process for each of its `readers`.
Numbers LocalDefaults(Numbers more);

// Processes that each run `body`. They must be started before any thread is.
class Readers {
 public:
  Readers(size_t count, const std::function<void(const Link& link)>& body);

  const std::vector<const Peer*>& all() const { return all_; }
  // Sends each the message, and waits for each to answer.
  void Meet(std::string_view message) const;

 private:
  std::deque<Peer> peers_;
  std::vector<const Peer*> all_;
};

// The subscribers that are in one process. It reports each phase once all of them have ended it.
class Audience {
 public:
  Audience(const Link& producer, size_t subscribers);

  // Calls for different subscribers may come from different threads.
  void Take(size_t subscriber, uint64_t digest, bool last) {
    tallies_[subscriber].Add(digest);
    if (last && --unfinished_ == 0) EndPhase();
  }
  void Take(size_t subscriber, const Block& block) {
    Take(subscriber, Digest(block), IsLast(block));
  }

 private:
  void EndPhase();

  const Link& producer_;
  std::vector<Tally> tallies_;
  std::atomic<size_t> unfinished_;
};

class Broadcast {
 public:
  using Audiences = std::vector<const Peer*>;

  explicit Broadcast(const Settings& settings);

  // Whole strides, each of which ends with an event that passes; and then the event that takes the
  // place of that one at the end of a phase.
  const std::vector<Buffer>& events() const { return events_; }

  // Gives indexes of `events()` to `send`, and calls `flush` after the last of a phase. The figures
  // count events at the source. If one stride takes longer than the setting `patience`, the program
  // ends with `under_events_per_s` as its only figure.
  template <typename Send, typename Flush>
  Numbers Run(const Audiences& audiences, Send send, Flush flush) const {
    return RunPhases(audiences, [&](uint64_t count) {
      Walk(count, send);
      flush();
    });
  }

 private:
  using SendPhase = std::function<void(uint64_t count)>;

  template <typename Visit>
  void Walk(uint64_t count, Visit& visit) const {
    const size_t last = events_.size() - 1;
    for (size_t index = 0; count > 1; --count) {
      visit(index);
      if (++index == last) index = 0;
    }
    visit(last);
  }

  Numbers RunPhases(const Audiences& audiences, const SendPhase& send) const;
  // These give the seconds that the phase took.
  double RunFirstPhase(const Audiences& audiences, const SendPhase& send) const;
  double RunPhase(const Audiences& audiences, const SendPhase& send, uint64_t count) const;

  const Settings& settings_;
  size_t stride_ = 0;
  std::vector<Buffer> events_;
};

}  // namespace dquob::bench

#endif  // DQUOB_BENCH_HARNESS_FAN_OUT_H_
