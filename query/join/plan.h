// What the planner hands to the operator.
//
// A join is a chain of stages. The first pairs the rows of two inputs, and each later one pairs the
// tuples of the stage before it (its left side) with the rows of one more input (its right side).
#ifndef DQUOB_QUERY_JOIN_PLAN_H_
#define DQUOB_QUERY_JOIN_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/clock.h"
#include "dquob/item.h"
#include "query/expr/numbers.h"
#include "query/expr/tree.h"
#include "query/state/memory_budget.h"
#include "query/state/window_gauge.h"

namespace dquob {
class AdaptiveCondition;
class Ordering;
}  // namespace dquob

namespace dquob::join {

// Times and their differences are added without a thought for overflow.
using expr::Wide;

// Planning takes time that grows with the fourth power of this.
inline constexpr size_t kMaxJoinInputs = 32;

// Further than any two times are apart.
inline constexpr Wide kUnbounded = Wide{1} << 80;
// The progress of a stream that has ended: beyond any time plus kUnbounded.
inline constexpr Wide kEnded = Wide{1} << 100;

// The `_time` or `_step` of one input.
struct Clock {
  static Clock At(size_t position) { return {position / 2, position % 2 == 1}; }
  // Among the clocks of all inputs.
  size_t position() const { return 2 * input + (step ? 1 : 0); }
  int64_t Of(const Envelope& envelope) const { return step ? envelope.step : envelope.time_ns; }
  bool operator==(const Clock&) const = default;

  size_t input = 0;
  bool step = false;
};

// Every match has `low <= right - left <= high`.
struct Band {
  bool has_low() const { return low > -kUnbounded; }
  bool has_high() const { return high < kUnbounded; }
  bool has_end() const { return has_low() || has_high(); }

  Clock left;
  Clock right;
  Wide low = -kUnbounded;
  Wide high = kUnbounded;
};

// A bound that each tuple of one side takes from its own values, as in `b.t <= a.expires`.
struct Deadline {
  // `constant`, plus each of `values` times its sign. A real value is rounded down.
  struct Sum {
    expr::Nodes values;
    std::vector<int> signs;
    Wide constant = 0;
  };

  bool exists() const { return !clocks.empty(); }

  // Of the other side. In every match, one of them is no greater than any of `sums`.
  std::vector<Clock> clocks;
  std::vector<Sum> sums;
};

// What an input holds, beyond what WindowInfo says.
struct WindowPlan {
  bool standing() const { return info.kind == WindowInfo::Kind::kLatest; }

  WindowInfo info;
  int64_t extent = 0;  // The rows of kRows, or the nanoseconds of kRange.
  expr::Nodes keys;    // LATEST BY.
};

// Terms that must all be true.
struct Check {
  expr::NodePtr condition;  // Null if there are none.
  // If set, tests the same, in whatever order proves quickest.
  std::shared_ptr<AdaptiveCondition> adaptive;
};

struct InputPlan {
  WindowPlan window;
  std::shared_ptr<WindowGauge> gauge;
  // An event that fails it takes its place in the window, but matches nothing.
  Check filter;
  // Whether the join goes by that clock, and so drops the events that are late by it.
  bool by_time = false;
  bool by_step = false;
};

// Which of a left tuple's matches a stage wants.
enum class Pick : uint8_t { kAll, kLast, kFirst, kNearest, kOneToOne };

struct StagePlan {
  size_t input = 0;  // The right side.
  Pick pick = Pick::kAll;
  bool outer = false;        // A left tuple with no match is passed on.
  bool right_outer = false;  // So is a right row with no match.
  // SEMI, or with `outer` ANTI: a left tuple is passed on at most once, and with no right row.
  bool semi = false;
  bool standing = false;  // The right side is [LATEST].

  // Equal, pair by pair, in every match.
  expr::Nodes left_keys;
  expr::Nodes right_keys;
  // The rows of one key are in order of the clocks of `index`. The `high` of `left_expiry` tells
  // when a left tuple is done with, and the `low` of `right_expiry` when a right row is. Mostly the
  // three are the same.
  Band index;
  Band left_expiry;
  Band right_expiry;
  // If the bands have no ends, a left tuple may lack their input. It then has one of these.
  std::vector<Clock> stand_ins;
  Deadline left_deadline;
  Deadline right_deadline;

  Check gate;        // A left tuple that fails it has no match.
  Check right_gate;  // Nor has a right row that fails this.
  Check condition;   // Holds for a match.
  Check after;       // Holds for what is passed on, matched or not.
  // For kLast: whether a right row suits any left tuple that an earlier row of its key would.
  bool supersedes = false;
  // The clocks whose progress, among this stage's results, is needed further on.
  std::vector<Clock> watched;
};

// The first stages of a join, if they all tie an input to one and the same other, the hub. They
// give the same tuples in any order.
struct ProbePlan {
  // What a probe is taken to cost: to file a tuple and look up its key, and to test each row found.
  static constexpr double kTupleNs = 60;
  static constexpr double kCandidateNs = 15;

  size_t hub = 0;
  std::vector<StagePlan> pairs;  // Each of them, as if it came first with the hub on its left.
  std::shared_ptr<Ordering> ordering;  // Of `pairs`. It starts as the join's stages have them.
  // The stages for another order, with the hub as their first input.
  std::function<std::vector<StagePlan>(std::span<const size_t> order)> replan;
};

struct JoinPlan {
  std::vector<InputPlan> inputs;  // As in FROM.
  size_t first = 0;               // The left side of the first stage.
  std::vector<StagePlan> stages;
  std::optional<ProbePlan> probes;
  size_t lead = 0;  // The input whose envelope each result keeps.
  // A FULL JOIN can leave the lead absent. The result then keeps the envelope of the first of these
  // that it has.
  std::vector<size_t> stand_ins;
  std::shared_ptr<MemoryBudget> memory;
  std::optional<Nanos> max_wait;
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_PLAN_H_
