#ifndef DQUOB_SCHEDULER_TASK_METER_H_
#define DQUOB_SCHEDULER_TASK_METER_H_

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/clock.h"
#include "channels/tap.h"

namespace dquob {

struct TaskTotals {
  uint64_t served = 0;  // Events that reached the filter.
  Traffic skipped;      // Events that were queued, but found the rule disabled.
  Traffic out;
  uint64_t busy_ns = 0;  // Actions included.
  uint64_t action_ns = 0;
  double service_ns = 0;  // Summed over the events served.
  uint64_t failures = 0;
  uint64_t stalled_ns = 0;  // Spent waiting for a full output, as far as ticks have seen.
};

// A task's counters, which one thread at a time writes and any may read.
class TaskMeter {
 public:
  // `waited_ns` is the sum, over the events, of the time from their arrival until `began`.
  void Served(uint64_t events, double waited_ns, Instant began, Instant ended) {
    const uint64_t busy_ns = Between(began, ended);
    Add(served_, events);
    Add(busy_ns_, busy_ns);
    Add(service_ns_, std::max(0.0, waited_ns + static_cast<double>(events * busy_ns)));
  }
  void Skipped(size_t bytes) {
    Add(skipped_events_, uint64_t{1});
    Add(skipped_bytes_, uint64_t{bytes});
  }
  void Emitted(size_t bytes) {
    Add(events_out_, uint64_t{1});
    Add(bytes_out_, uint64_t{bytes});
  }
  void Acted(Instant began, Instant ended) { Add(action_ns_, Between(began, ended)); }
  void Stalled(Instant began, Instant ended) { Add(stalled_ns_, Between(began, ended)); }
  void Failed() { Add(failures_, uint64_t{1}); }

  TaskTotals totals() const {
    return {.served = served_,
            .skipped = {skipped_events_, skipped_bytes_},
            .out = {events_out_, bytes_out_},
            .busy_ns = busy_ns_,
            .action_ns = action_ns_,
            .service_ns = service_ns_,
            .failures = failures_,
            .stalled_ns = stalled_ns_};
  }

 private:
  static uint64_t Between(Instant from, Instant to) {
    return to > from ? static_cast<uint64_t>(Nanos(to - from).count()) : 0;
  }

  // With one writer, this needs no locked instruction.
  template <typename T>
  static void Add(std::atomic<T>& counter, T amount) {
    counter.store(counter.load(std::memory_order_relaxed) + amount, std::memory_order_relaxed);
  }

  std::atomic<uint64_t> served_ = 0;
  std::atomic<uint64_t> skipped_events_ = 0;
  std::atomic<uint64_t> skipped_bytes_ = 0;
  std::atomic<uint64_t> events_out_ = 0;
  std::atomic<uint64_t> bytes_out_ = 0;
  std::atomic<uint64_t> busy_ns_ = 0;
  std::atomic<uint64_t> action_ns_ = 0;
  std::atomic<double> service_ns_ = 0;
  std::atomic<uint64_t> failures_ = 0;
  std::atomic<uint64_t> stalled_ns_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_SCHEDULER_TASK_METER_H_
