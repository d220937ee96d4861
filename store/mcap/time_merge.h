#ifndef DQUOB_STORE_MCAP_TIME_MERGE_H_
#define DQUOB_STORE_MCAP_TIME_MERGE_H_

#include <compare>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>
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
  TimeMerge(const TimeMerge&) = delete;
  TimeMerge& operator=(const TimeMerge&) = delete;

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
  struct Turn {
    int64_t time_ns;
    int64_t rank;
    size_t stream;

    auto operator<=>(const Turn&) const = default;
  };
  using Turns = std::set<Turn>;
  struct Lane {
    std::deque<Timed> items;
    int64_t last_ns = Progress::kNone;   // Of the last item pushed.
    int64_t floor_ns = Progress::kNone;  // What its progress promises.
    int64_t rank = 0;                    // The least wins a tie.
    Turns* line = nullptr;               // Where its turn is; null once it has ended.
    Turns::iterator turn;
  };

  void Requeue(Lane& lane);

  const size_t window_bytes_;
  std::vector<Lane> lanes_;
  Turns ready_;   // Those that hold items, by the time of the first.
  Turns silent_;  // The others, by their progress.
  int64_t least_rank_ = 0;
  size_t held_bytes_ = 0;
};

}  // namespace dquob::mcap

#endif  // DQUOB_STORE_MCAP_TIME_MERGE_H_
