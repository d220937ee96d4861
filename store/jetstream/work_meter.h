#ifndef DQUOB_STORE_JETSTREAM_WORK_METER_H_
#define DQUOB_STORE_JETSTREAM_WORK_METER_H_

#include <cstdint>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/sync.h"
#include "dquob/item.h"

namespace dquob::jetstream {

// What a query on stored channels has done, counted a message at a time. Thread-safe.
class WorkMeter {
 public:
  struct Tally {
    void Add(const std::vector<Item>& items);

    uint64_t events = 0;
    uint64_t bytes = 0;
    uint64_t failures = 0;  // Of actions and functions, as their Gaps count them.
  };
  struct Reading {
    Tally in;
    Tally out;
    Nanos spent{};
    std::string waiting;
  };

  void CountInput(const std::vector<Item>& items);
  // `spent` is the time that the query took to make them.
  void CountResults(const std::vector<Item>& items, Nanos spent);
  // Why it is not running; empty if it is.
  void SetWaiting(std::string why);

  Reading Read() const;

 private:
  mutable Mutex mutex_;
  Reading reading_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace dquob::jetstream

#endif  // DQUOB_STORE_JETSTREAM_WORK_METER_H_
