#ifndef DQUOB_QUERY_OVER_PARTITION_TABLE_H_
#define DQUOB_QUERY_OVER_PARTITION_TABLE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "query/over/held_clocks.h"
#include "query/over/partition.h"
#include "query/state/key_map.h"
#include "query/state/memory_budget.h"

namespace dquob::over {

// One partition, with the rows that are on their way to it.
struct Part {
  Part(const Setup& setup, Wide of_window, std::string_view of_key)
      : partition(setup), window(of_window), key(of_key) {}

  Partition partition;
  std::multimap<std::string_view, RowPtr> unsorted;  // With Pace::kSorted, by WindowRow::order.
  Wide window;
  std::string key;
  uint64_t bytes = 0;                    // What it has been charged, but for its rows.
  int64_t last_clock = Progress::kNone;  // The greatest among its rows.
  // Its results up to this clock could lack a row that was lost before it began.
  std::optional<Wide> spoilt_until;
  bool gone = false;  // The table has forgotten it.
};
using PartPtr = std::shared_ptr<Part>;

// The partitions of one operator, by window and key, within the memory budget. With no grid, all
// are in window 0.
class PartitionTable {
 public:
  explicit PartitionTable(const Plan& plan)
      : account_(plan.memory), holds_by_window_(plan.pace == Pace::kSorted) {}

  // Finds or starts one. Null if one that has been lost could have had this key.
  const PartPtr* Find(const Setup& setup, Wide window, std::string_view key);

  // These make the charge follow what is held now. False if memory is spent.
  bool Charge(Part& part);
  bool Charge(WindowRow& row);
  void Release(uint64_t bytes) { account_.Release(bytes); }
  bool MustShed() { return account_.MustShed(); }

  // Forgets a partition, and gives the number of its rows that had no result yet.
  uint64_t Forget(const PartPtr& part);
  // The same, for one whose rows to come would then have wrong results.
  uint64_t Lose(const Setup& setup, const PartPtr& part);
  // From Hold until LetGo or Discard, the row holds back progress. With Pace::kSorted, it does so
  // until its window has no partition, which costs less.
  void Hold(const Part& part, const WindowRow& row);
  void LetGo(const WindowRow& row) {
    if (!holds_by_window_) clocks_.Remove(row.envelope);
  }
  // What the operator can promise, given its input's progress.
  Progress Limit(Progress input) const { return clocks_.Limit(input); }
  // For a row that was waiting, and will have no result.
  void Discard(WindowRow& row);

  std::optional<Wide> first_window() const;
  std::optional<Wide> last_window() const;
  // In order of key.
  std::vector<PartPtr> PartsOf(Wide window) const;

  // Keeps new partitions from giving results that would lack a row of `window`, at or before `at`.
  void Spoil(const Setup& setup, Wide window, int64_t at);
  // Lets any partition start afresh.
  void Unseal() { sealed_until_.reset(); }

  std::optional<Wide> spoilt_until() const { return spoilt_until_; }

 private:
  struct Window {
    KeyMap<std::string_view, PartPtr> parts;  // The keys point into the parts.
    // The least time and step that it holds back. A clock with none yet counts as late.
    Envelope earliest{.late_time = true, .late_step = true};
  };

  MemoryAccount account_;
  bool holds_by_window_;
  std::map<Wide, Window> windows_;
  HeldClocks clocks_;
  std::optional<Wide> sealed_until_;  // By window.
  std::optional<Wide> spoilt_until_;  // By clock, if the frames are bounded by that.
};

}  // namespace dquob::over

#endif  // DQUOB_QUERY_OVER_PARTITION_TABLE_H_
