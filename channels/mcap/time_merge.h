#ifndef DQUOB_CHANNELS_MCAP_TIME_MERGE_H_
#define DQUOB_CHANNELS_MCAP_TIME_MERGE_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "dquob/item.h"
#include "dquob/recording.h"

namespace dquob::mcap {

// Merges streams by time, whatever the order in which a recorder happened to receive them. Each
// keeps its own order.
class TimeMerge {
 public:
  // Once it holds more than `window_bytes`, it no longer waits for a stream that is silent.
  TimeMerge(size_t streams, size_t window_bytes);

  // Says that a stream will give nothing.
  void Leave(size_t stream);
  void PutFirst(size_t stream);

  // Nothing may follow a stream's End.
  void Push(RecordedItem item);
  // Nothing if more must be pushed first, or if every stream has ended.
  std::optional<RecordedItem> Pop();

 private:
  struct Timed {
    int64_t time_ns;
    Item item;
  };
  struct Lane {
    std::deque<Timed> items;
    int64_t last_ns = Progress::kNone;   // Of the last item pushed.
    int64_t floor_ns = Progress::kNone;  // What its progress promises.
  };

  const size_t window_bytes_;
  std::vector<Lane> lanes_;
  std::vector<size_t> open_;  // In the order in which they win ties.
  size_t held_bytes_ = 0;
};

}  // namespace dquob::mcap

#endif  // DQUOB_CHANNELS_MCAP_TIME_MERGE_H_
