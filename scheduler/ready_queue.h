#ifndef DQUOB_SCHEDULER_READY_QUEUE_H_
#define DQUOB_SCHEDULER_READY_QUEUE_H_

#include <cstdint>
#include <optional>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "channels/clock.h"
#include "dquob/item.h"

namespace dquob {

// The item at the head of a queue, as far as scheduling cares.
struct Head {
  int64_t time_ns = Progress::kNone;
  Instant arrival = Instant::min();
};

// Which of the waiting heads goes first. It compares only what has arrived, and never waits.
struct Policy {
  bool earliest_job_first = true;
  // One that has been passed over for this long goes first regardless. Timestamps alone could
  // starve it: a replay, or a producer whose clock is behind, is always earlier.
  Nanos age_limit = std::chrono::milliseconds(100);
  // A job keeps its worker for this long before the heads are compared again. That bounds how far
  // the order departs from the policy, and spares cheap events a trip through the scheduler's lock.
  Nanos turn = std::chrono::microseconds(50);

  // An order that owes nothing to how long anything takes.
  static Policy Deterministic(bool earliest_job_first) {
    return {earliest_job_first, Nanos::max(), Nanos::zero()};
  }

  std::pair<int64_t, Instant> Rank(const Head& head) const {
    return {earliest_job_first ? head.time_ns : 0, head.arrival};
  }
};

// The jobs that have work, in the order of a Policy. It has no lock or clock of its own.
class ReadyQueue {
 public:
  explicit ReadyQueue(Policy policy) : policy_(policy) {}

  // Adds a job, or moves it up if `head` ranks before the one that it was added with.
  void Offer(uint64_t job, const Head& head, Instant now);
  std::optional<uint64_t> Take(Instant now);

  bool empty() const { return entries_.empty(); }

 private:
  using Rank = std::pair<int64_t, Instant>;
  struct Entry {
    Rank rank;
    Instant since;
  };

  Policy policy_;
  absl::flat_hash_map<uint64_t, Entry> entries_;
  std::set<std::pair<Rank, uint64_t>> by_rank_;
  std::set<std::pair<Instant, uint64_t>> by_age_;
};

}  // namespace dquob

#endif  // DQUOB_SCHEDULER_READY_QUEUE_H_
