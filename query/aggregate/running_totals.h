#ifndef DQUOB_QUERY_AGGREGATE_RUNNING_TOTALS_H_
#define DQUOB_QUERY_AGGREGATE_RUNNING_TOTALS_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "query/aggregate/group.h"
#include "query/state/key_map.h"
#include "query/state/memory_budget.h"

namespace dquob::aggregate {

// The groups of EMIT EVERY, each with the rows of the periods that have ended.
//
// Every group that it holds has had all of its rows. So once it has lost one, it starts no new
// group.
class RunningTotals {
 public:
  explicit RunningTotals(std::shared_ptr<MemoryBudget> memory) : account_(std::move(memory)) {}

  // Adds one period's rows, which it may take from `period`. Gives the totals, valid until the next
  // call; or null if the key has none.
  Group* Add(std::string_view key, Group& period);

  // For a key that has lost a row.
  void Lose(std::string_view key);
  // Gives up every group, if queries that hold less need the memory. Gives whether it did.
  bool Shed();

 private:
  struct Entry {
    Group group;
    uint64_t bytes = 0;
  };

  KeyMap<std::string, Entry> groups_;
  MemoryAccount account_;
  bool sealed_ = false;
};

}  // namespace dquob::aggregate

#endif  // DQUOB_QUERY_AGGREGATE_RUNNING_TOTALS_H_
