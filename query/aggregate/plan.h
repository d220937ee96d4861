// What the binder hands to the operator.
#ifndef DQUOB_QUERY_AGGREGATE_PLAN_H_
#define DQUOB_QUERY_AGGREGATE_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "query/aggregate/call.h"
#include "query/expr/tree.h"
#include "query/state/grid.h"
#include "query/state/memory_budget.h"

namespace dquob::aggregate {

// The select list and HAVING read a group from Row::supplied, which holds the bounds of its window,
// then its keys, and then, at the slots that they name, the results of the calls.
inline constexpr size_t kWindowStartSlot = 0;
inline constexpr size_t kWindowEndSlot = 1;
inline constexpr size_t kFirstKeySlot = 2;

// What closes the groups.
enum class Closing : uint8_t {
  kEnd,        // The end of the stream. There is no grid.
  kWindow,     // TUMBLE or HOP.
  kRisingKey,  // A key has one value in each window of the grid.
  kSession,    // The grid's size is the silence that ends a session.
  kEvery,      // Nothing does; the totals so far are emitted as each window of the grid ends.
};

// The number and types of its keys and calls do not depend on the values of parameters.
struct Plan {
  // Whether it has just one group, which exists even with no rows.
  bool global() const { return !grid && keys.empty(); }

  Closing closing = Closing::kEnd;
  std::optional<Grid> grid;
  expr::Nodes keys;
  std::vector<Call> calls;
  expr::NodePtr having;  // May be null.
  std::shared_ptr<MemoryBudget> memory;
};

}  // namespace dquob::aggregate

#endif  // DQUOB_QUERY_AGGREGATE_PLAN_H_
