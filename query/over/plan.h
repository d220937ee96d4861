// What the binder hands to the operator of window functions.
#ifndef DQUOB_QUERY_OVER_PLAN_H_
#define DQUOB_QUERY_OVER_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "query/aggregate/call.h"
#include "query/expr/tree.h"
#include "query/state/grid.h"
#include "query/state/key.h"
#include "query/state/memory_budget.h"

namespace dquob::over {

// One end of a frame, from the current row.
struct Edge {
  bool operator==(const Edge&) const = default;

  bool unbounded = false;
  // In rows, or for RANGE in the order's key; negative if it precedes. A real key uses `real`.
  int64_t offset = 0;
  double real = 0;
};

struct Frame {
  bool operator==(const Frame&) const = default;

  bool by_range = true;
  Edge from{.unbounded = true};
  Edge to;
};

enum class Function : uint8_t {
  kRowNumber,
  kRank,
  kDenseRank,
  kPercentRank,
  kCumeDist,
  kNtile,      // Into `amount` parts.
  kShift,      // (value, otherwise): the value in the row `amount` ahead, as for lag and lead.
  kAggregate,  // `aggregate` over `frame`.
  kThrottle,   // For `amount` nanoseconds.
  kChanged,    // (value) or (value, delta)
};

struct Call {
  // What is computed for each row.
  expr::Nodes Inputs() const { return aggregate ? aggregate->Inputs() : arguments; }

  Function function = Function::kRowNumber;
  expr::Nodes arguments;
  std::optional<aggregate::Call> aggregate;
  Frame frame;
  int64_t amount = 0;
  size_t slot = 0;  // Where its result goes in Row::supplied.
};

// How the rows of a partition are put in order.
enum class Pace : uint8_t {
  kArrival,  // There is no ORDER BY.
  kClock,    // The first key rises with `Plan::clock`, so progress shows which rows are next.
  kSorted,   // They are sorted when the partition is complete.
};

// The calls that share a PARTITION BY and an ORDER BY.
struct Plan {
  Pace pace = Pace::kArrival;
  RowClock clock;
  // If set, each partition lies in one of its windows. With kClock it goes by the same clock.
  std::optional<Grid> grid;
  expr::Nodes keys;
  std::vector<SortKey> order;
  std::vector<Call> calls;
  // With kSorted: if set, only that many rows of each partition matter, and those that tie with the
  // last of them if any call is a rank.
  std::optional<uint64_t> top;
  std::vector<expr::Kind> slots;  // The kind of each value in Row::supplied, for every operator.
  bool breaks_ties = false;       // The order in which rows come is not repeatable.
  bool distinct = false;          // It runs a SELECT DISTINCT.
  std::shared_ptr<MemoryBudget> memory;
};

// How far the calls of a plan look.
struct Lookout {
  explicit Lookout(const Plan& plan);

  // Whether a result can depend on rows that come after its own.
  bool waits() const { return whole || rows_ahead > 0; }

  bool whole = false;  // To the end of the partition.
  uint64_t rows_ahead = 0;
  int64_t clock_ahead = 0;
  // If set, no result depends on a row that is further behind by the clock.
  std::optional<int64_t> clock_behind;
  bool holds_history = false;  // A partition's state grows with its rows.
};

}  // namespace dquob::over

#endif  // DQUOB_QUERY_OVER_PLAN_H_
