#ifndef DQUOB_SCHEDULER_READY_QUEUE_H_
#define DQUOB_SCHEDULER_READY_QUEUE_H_

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "dquob/item.h"
#include "dquob/limits.h"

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
  // On the work for one item, past which a job's turn would never end.
  Limits limits;
  // The most items that a task takes for one reading of the clock.
  size_t run = 64;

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
  // A job's place in the queue. It must stay where it is for as long as it is queued.
  class Ticket {
   public:
    uint64_t id = 0;  // The lower goes first on a tie.

   private:
    friend class ReadyQueue;
    static constexpr size_t kNotQueued = SIZE_MAX;

    size_t position_ = kNotQueued;
    Instant since_;
    Ticket* older_ = nullptr;
    Ticket* newer_ = nullptr;
  };

  explicit ReadyQueue(Policy policy) : policy_(policy) {}

  // Adds a job, or moves it up if `head` ranks before the one that it was added with.
  void Offer(Ticket& ticket, const Head& head, Instant now);
  // Null if the queue is empty.
  Ticket* Take(Instant now);

  bool empty() const { return heap_.empty(); }

 private:
  struct Slot {
    std::pair<int64_t, Instant> rank;
    Ticket* ticket = nullptr;

    bool operator<(const Slot& other) const {
      return rank != other.rank ? rank < other.rank : ticket->id < other.ticket->id;
    }
  };

  // Puts `slot` in the free `position`, or as far up or down from there as it belongs.
  void Settle(Slot slot, size_t position);

  Policy policy_;
  std::vector<Slot> heap_;
  Ticket* oldest_ = nullptr;
  Ticket* newest_ = nullptr;
};

}  // namespace dquob

#endif  // DQUOB_SCHEDULER_READY_QUEUE_H_
