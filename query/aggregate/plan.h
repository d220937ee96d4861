// What the binder hands to the operator.
#ifndef DQUOB_QUERY_AGGREGATE_PLAN_H_
#define DQUOB_QUERY_AGGREGATE_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "query/aggregate/grid.h"
#include "query/expr/tree.h"
#include "query/expr/type.h"
#include "query/state/memory_budget.h"

namespace dquob::aggregate {

enum class Function : uint8_t { kCount, kSum, kAvg, kMin, kMax, kStddev, kFirst, kLast };

struct Call {
  Function function = Function::kCount;
  // Computed for each row. That of kCount is whether the row counts.
  expr::NodePtr argument;
  expr::ValueType type;  // Of the result.
};

// The select list and HAVING read a group from Row::supplied, which holds the bounds of its window,
// then its keys, then the results of the calls.
inline constexpr size_t kWindowStartSlot = 0;
inline constexpr size_t kWindowEndSlot = 1;
inline constexpr size_t kFirstKeySlot = 2;

// The number and types of its keys and calls do not depend on the values of parameters.
struct Plan {
  // Whether it has just one group, which exists even with no rows.
  bool global() const { return !grid && keys.empty(); }

  std::optional<Grid> grid;
  expr::Nodes keys;
  std::vector<Call> calls;
  expr::NodePtr having;  // May be null.
  std::shared_ptr<MemoryBudget> memory;
};

}  // namespace dquob::aggregate

#endif  // DQUOB_QUERY_AGGREGATE_PLAN_H_
