#ifndef DQUOB_QUERY_AGGREGATE_GROUP_TABLE_H_
#define DQUOB_QUERY_AGGREGATE_GROUP_TABLE_H_

#include <compare>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "query/aggregate/group.h"
#include "query/aggregate/plan.h"
#include "query/state/grid.h"
#include "query/state/key_map.h"
#include "query/state/memory_budget.h"

namespace dquob::aggregate {

// The `_time` of a row. One that is late counts as after any that is not.
struct RowTime {
  std::strong_ordering operator<=>(const RowTime&) const = default;

  bool late = true;
  int64_t ns = std::numeric_limits<int64_t>::max();
};

// The open groups of one operator, by window and key, within the memory budget.
//
// Every group that it holds has had all of its rows. So once a window has lost a row for want of
// memory, it starts no new group: that row might have belonged to it.
class GroupTable {
 public:
  struct Closed {
    Wide window;
    RowTime earliest;  // Among the window's rows.
    std::string_view key;
    Group& group;
  };

  // Is told the key of each group that will lack a row for want of memory.
  using OnLoss = absl::FunctionRef<void(std::string_view key)>;

  // `layout` must outlive it.
  GroupTable(const Plan& plan, const Layout& layout);

  // Adds the row to its group in each of `windows`. Gives the number of rows that will now be
  // missing from some result, as memory is spent.
  uint64_t Add(WindowRange windows, std::string_view key, const Contribution& row, RowTime time);

  // Gives up groups, those of the last windows first, while queries that hold less need the memory.
  // Gives the number of their rows.
  uint64_t Shed(OnLoss on_loss);

  // Hands over and forgets the groups of the windows before `first_open`, or of all, in order of
  // window and then of key.
  void Close(std::optional<Wide> first_open, absl::FunctionRef<void(const Closed&)> take);

  // Forgets every group, and which windows are left out. Gives the number of groups.
  uint64_t Clear();

  // Gives each open window another number, in the same order. Windows that come to share one merge.
  void Renumber(absl::FunctionRef<Wide(Wide)> number_of);

  // From now on the windows up to `last` have no groups, and that is no loss. They still open and
  // close, so that their times are known.
  void LeaveOut(Wide last);
  // The greatest `earliest` of the windows that were left out and have closed.
  std::optional<int64_t> left_out_time_ns() const { return left_out_time_ns_; }

  // The last window that is open, if any is.
  std::optional<Wide> last_open() const {
    return windows_.empty() ? std::nullopt : std::optional(windows_.rbegin()->first);
  }

  // The least `earliest` of the open windows.
  RowTime earliest() const { return earliest_.empty() ? RowTime() : *earliest_.begin(); }

 private:
  struct Entry {
    explicit Entry(const Layout& layout) : group(layout) {}

    Group group;
    uint64_t bytes = 0;  // What the account has been charged for it.
  };
  struct Window {
    KeyMap<std::string, Entry> groups;
    RowTime earliest;
    bool sealed = false;
  };
  using Windows = std::map<Wide, Window>;

  // Gives false if it cannot be opened. Otherwise moves `place`, its successor, to it.
  bool Open(Wide number, Windows::iterator& place);
  uint64_t AddToWindow(Window& window, std::string_view key, const Contribution& row);
  // Makes what is charged for something, `bytes`, be `wanted`; or gives false.
  bool Charge(uint64_t& bytes, uint64_t wanted);
  bool IsLeftOut(Wide number) const { return last_left_out_ && number <= *last_left_out_; }
  void NoteLeftOut(RowTime earliest);
  void ForgetGroups(Window& window);
  void ForgetOldest();

  const Layout* layout_;
  bool is_bounded_;  // It has one group, which holds at most a row for each call.
  MemoryAccount account_;
  Windows windows_;
  std::multiset<RowTime> earliest_;  // One for each window.
  // Covers the windows that there was no memory to open. A list of them would itself need memory.
  WindowRange refused_;
  std::optional<Wide> last_left_out_;
  std::optional<int64_t> left_out_time_ns_;
};

}  // namespace dquob::aggregate

#endif  // DQUOB_QUERY_AGGREGATE_GROUP_TABLE_H_
