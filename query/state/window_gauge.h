// Where a join and its node meet: figures go out through it, and a size comes in.
#ifndef DQUOB_QUERY_STATE_WINDOW_GAUGE_H_
#define DQUOB_QUERY_STATE_WINDOW_GAUGE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "dquob/item.h"

namespace dquob {

// What the query says of one input of a join.
struct WindowInfo {
  enum class Kind : uint8_t { kDefault, kAuto, kRows, kRange, kLatest };

  // Whether housekeeping sizes it. The query itself bounds the other kinds.
  bool sized() const { return kind == Kind::kDefault || kind == Kind::kAuto; }

  size_t input = 0;  // Position in CompiledRule::inputs.
  std::string channel;
  std::string alias;
  Kind kind = Kind::kDefault;
  // That of [AUTO], or for kDefault the node's, if it has one.
  std::optional<Nanos> horizon;
  // Whether its size always holds. Otherwise it holds only when the node's join memory is spent.
  bool enforced = false;
};

// Each figure is recent, but they need not all be from the same moment.
struct WindowFigures {
  uint64_t received = 0;  // Events that reached the join, late ones included.
  uint64_t held = 0;      // Rows.
  uint64_t bytes = 0;     // What they cost the budget.
  // Rows allowed: by [ROWS] or [LATEST], or else by housekeeping once it has set a size.
  std::optional<uint64_t> size;
  uint64_t matched = 0;    // Rows that have been part of a match.
  uint64_t unmatched = 0;  // Rows that are done with and never were.
  uint64_t late = 0;       // Events that came too late to count.
  uint64_t evicted = 0;    // Rows given up while they could still have matched.
  uint64_t sought = 0;     // Skews; see WindowGauge::Skews.
  uint64_t missed = 0;     // Those that reached back to rows which its size had evicted.
  Progress progress;
  bool ended = false;
  // Whether it is the input furthest behind, and the join keeps rows on its account.
  bool holds_back = false;
};

// The events of one sampling interval. The times mean nothing if there were none.
struct WindowInterval {
  uint64_t events = 0;
  int64_t first_time_ns = 0;  // Of the first to arrive.
  int64_t last_time_ns = 0;   // The greatest.
};

// `count` skews were at least `low_ns` and less than `high_ns`.
struct SkewBucket {
  int64_t low_ns = 0;
  int64_t high_ns = 0;
  uint64_t count = 0;
};

// One input of one join.
class WindowGauge {
 public:
  // The floor: no size that housekeeping sets makes a window smaller than this.
  static constexpr uint64_t kMinSize = 8;

  explicit WindowGauge(WindowInfo info)
      : info_(std::move(info)), skews_(info_.enforced ? kBuckets : 0) {}

  // For the compiler, when `inputs` of other selects come before the join's own.
  void ShiftInput(size_t inputs) { info_.input += inputs; }

  // For the node, on any thread.

  const WindowInfo& info() const { return info_; }
  WindowFigures Read() const;

  // Ends the sampling interval, and begins the next.
  WindowInterval TakeInterval();

  // If the size is enforced, each event of a partner gives one skew: how far the row that it would
  // match lies behind the newest timestamp of this input, or 0. A window that holds a horizon's
  // worth of rows misses that match just if the skew is greater than the horizon. What the window
  // really holds makes no difference to it.
  //
  // The buckets that are not empty, ascending, counted from the start. None is wider than a
  // 64th of its low end, or 1 ns.
  std::vector<SkewBucket> Skews() const;

  // The join applies it before its next event, or at its next Tick. Ignored unless info().sized().
  void SetSize(uint64_t rows);

  // For the join, on one thread at a time.

  static constexpr uint64_t kNoSize = ~uint64_t{0};

  // A figure with one writer, which therefore needs no locked instruction.
  template <typename T>
  class Cell {
   public:
    explicit Cell(T value = {}) : value_(value) {}
    T Get() const { return value_.load(std::memory_order_relaxed); }
    void Set(T value) { value_.store(value, std::memory_order_relaxed); }
    void Add(T amount = 1) { Set(Get() + amount); }

   private:
    std::atomic<T> value_;
  };

  // As in WindowFigures.
  struct Cells {
    Cell<uint64_t> received, held, bytes, matched, unmatched, late, evicted, sought, missed;
    Cell<uint64_t> size{kNoSize};
    Cell<int64_t> time_ns{Progress::kNone}, step{Progress::kNone};
    Cell<bool> ended, holds_back;
  };

  Cells& cells() { return cells_; }

  // Counts an event towards the sampling interval.
  void Sample(int64_t time_ns) {
    sampled_.Add();
    if (first_time_ns_.load(std::memory_order_relaxed) == Progress::kNone) {
      first_time_ns_.store(time_ns, std::memory_order_relaxed);
      last_time_ns_.Set(time_ns);
    } else if (time_ns > last_time_ns_.Get()) {
      last_time_ns_.Set(time_ns);
    }
  }

  void AddSkew(int64_t skew_ns, bool missed = false);

  // Carries on from the gauge of the join that this one's succeeds.
  void Inherit(const WindowGauge& previous);

 private:
  static constexpr int kFractionBits = 6;
  static constexpr size_t kBuckets = (64 - kFractionBits) << kFractionBits;

  WindowInfo info_;
  Cells cells_;
  Cell<uint64_t> sampled_;
  std::atomic<uint64_t> sampled_before_ = 0;  // When the interval began.
  std::atomic<int64_t> first_time_ns_ = Progress::kNone;
  Cell<int64_t> last_time_ns_;
  std::vector<std::atomic<uint64_t>> skews_;  // Empty unless the size is enforced.
};

}  // namespace dquob

#endif  // DQUOB_QUERY_STATE_WINDOW_GAUGE_H_
