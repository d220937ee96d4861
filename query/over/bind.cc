#include "query/over/bind.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "query/aggregate/calls.h"
#include "query/expr/call_names.h"
#include "query/expr/optimiser.h"
#include "query/over/calls.h"
#include "query/syntax/printer.h"
#include "query/syntax/walk.h"

namespace dquob::over {
namespace {

using expr::Comparison;
using expr::NodePtr;
using expr::Op;

// Each one holds the rows again.
constexpr size_t kMaxWindows = 32;

std::string Clause(std::string_view words, const ast::Expr& list) {
  std::vector<std::string> items;
  for (const ast::Expr& item : list.children) items.push_back(Print(item));
  return items.empty() ? "" : Cat(" ", words, " ", absl::StrJoin(items, ", "));
}

bool HasDistance(const ast::Expr& frame) {
  const auto has_one = [](const ast::Expr& end) { return !end.children.empty(); };
  return frame.text == "RANGE" && std::ranges::any_of(frame.children, has_one);
}

// The greatest value at `slot` that can meet `condition`, if that sets one.
std::optional<int64_t> GreatestAllowed(const expr::Node& condition, size_t slot) {
  if (condition.op == Op::kAnd) {
    for (const NodePtr& term : condition.children) {
      if (const std::optional<int64_t> most = GreatestAllowed(*term, slot)) return most;
    }
  }
  if (condition.op != Op::kCompare) return std::nullopt;
  const bool mirrored = condition.children[0]->op == Op::kConstant;
  const expr::Node& rank = *condition.children[mirrored ? 1 : 0];
  const expr::Node& bound = *condition.children[mirrored ? 0 : 1];
  if (rank.op != Op::kSupplied || rank.index != slot || bound.op != Op::kConstant ||
      bound.kind() != expr::Kind::kInt || bound.constant.null()) {
    return std::nullopt;
  }
  const Comparison test = mirrored ? Mirrored(condition.comparison) : condition.comparison;
  const int64_t value = std::max<int64_t>(bound.constant.integer(), 0);
  if (test == Comparison::kLess) return value - 1;
  if (test == Comparison::kLessEqual || test == Comparison::kEqual) return value;
  return std::nullopt;
}

// A row beyond the top can be left out at once only if no other result depends on it.
void FindTop(const NodePtr& qualify, Plan& plan) {
  const auto looks_back = [](const Call& call) { return call.function <= Function::kDenseRank; };
  if (plan.pace != Pace::kSorted || !qualify->facts.pure ||
      !std::ranges::all_of(plan.calls, looks_back)) {
    return;
  }
  const NodePtr condition = expr::Optimise(qualify);
  for (const Call& call : plan.calls) {
    if (call.function == Function::kDenseRank) continue;
    if (const std::optional<int64_t> most = GreatestAllowed(*condition, call.slot)) {
      plan.top = std::max<int64_t>(*most, 1);
    }
  }
}

void OptimisePlan(Plan& plan) {
  for (NodePtr& key : plan.keys) key = expr::Optimise(key);
  for (SortKey& key : plan.order) key.value = expr::Optimise(key.value);
  for (Call& call : plan.calls) {
    for (NodePtr& argument : call.arguments) argument = expr::Optimise(argument);
    if (call.aggregate) Optimise(*call.aggregate);
  }
}

// Those that need the rows in the order of publication go first, and those that disturb it last.
int TurnOf(const BoundOver& over) {
  if (over.plan.pace != Pace::kArrival) return over.plan.pace == Pace::kClock ? 2 : 3;
  return over.may_wait ? 1 : 0;
}

}  // namespace

std::string Describe(const BoundOver& over) {
  const Plan& plan = over.plan;
  const Lookout lookout(plan);
  const std::string until =
      plan.grid ? "progress passes each " + over.rising_key : "the stream ends";
  if (plan.distinct) {
    return Cat("keep the first of each distinct row; hold the values until ", until,
               plan.grid ? "" : ", so nothing bounds them");
  }
  std::string step = Cat("compute ", absl::StrJoin(over.calls, ", "), " over",
                         over.window.empty() ? " the rows as they come" : over.window, "; ");
  if (plan.pace == Pace::kSorted || lookout.whole) {
    if (!plan.top) {
      return Cat(step, "hold every row until ", until, plan.grid ? "" : ", so nothing bounds them");
    }
    step += Cat("hold the first ", *plan.top, " of each partition until ", until);
  } else {
    step += plan.pace == Pace::kClock
                ? "emit as progress allows"
                : (lookout.waits() ? "emit as later rows come" : "emit at once");
    if (lookout.clock_behind) return step + "; hold only the rows in the frames";
    step += Cat("; hold ", lookout.holds_history ? "every value" : "the frames of each partition",
                " until ", until);
    if (lookout.holds_history && !plan.grid) return step + ", so nothing bounds them";
  }
  return plan.grid || plan.keys.empty() ? step : step + ", so only the number of keys bounds them";
}

absl::StatusOr<size_t> OverBinder::StageFor(const ast::Expr& syntax) {
  const ast::Expr nothing;
  const bool has_over = syntax.kind == ast::Kind::kOver;
  const ast::Expr& keys = has_over ? syntax.children[1] : nothing;
  const ast::Expr& order = has_over ? syntax.children[2] : nothing;
  const std::string window = Clause("PARTITION BY", keys) + Clause("ORDER BY", order);
  auto found = std::ranges::find(stages_, window, &BoundOver::window);
  if (found == stages_.end()) {
    if (stages_.size() == kMaxWindows) {
      return scope_.source->At(
          syntax.span, absl::ResourceExhaustedError(Cat("this passes the limit of ", kMaxWindows,
                                                        " different windows in one select")));
    }
    BoundOver over{.span = syntax.span, .window = window};
    Plan& plan = over.plan;
    expr::Nodes steady_keys;
    for (const ast::Expr& key : keys.children) {
      DQUOB_ASSIGN_OR_RETURN(plan.keys.emplace_back(), binder_.BindValue(key));
      DQUOB_RETURN_IF_ERROR(aggregate::CheckKey(*plan.keys.back(), *scope_.source));
      steady_keys.push_back(HoldsParameter(key) ? nullptr : plan.keys.back());
    }
    DQUOB_ASSIGN_OR_RETURN(plan.order,
                           aggregate::BindSortKeys(order.children, binder_, *scope_.source));
    if (const std::optional<RisingKey> rising = FindRisingKey(steady_keys, clocks_)) {
      plan.grid = rising->grid;
      plan.clock = rising->grid.clock;
      over.rising_key = Print(keys.children[rising->position]);
    }
    if (!plan.order.empty()) {
      const std::optional<ClockReading> reading = clocks_.ReadingOf(*plan.order[0].value);
      const bool rises = reading && !plan.order[0].descending &&
                         !HoldsParameter(order.children[0]) &&
                         (!plan.grid || plan.clock == reading->clock);
      plan.pace = rises ? Pace::kClock : Pace::kSorted;
      if (rises) plan.clock = reading->clock;
    }
    found = stages_.insert(stages_.end(), std::move(over));
  }
  // Progress says nothing of distances in a key that only rises with the clock.
  Plan& plan = found->plan;
  if (plan.pace == Pace::kClock && HasDistance(syntax.children[3]) &&
      !clocks_.ReadingOf(*plan.order[0].value)->exact) {
    plan.pace = Pace::kSorted;
  }
  return found - stages_.begin();
}

expr::Bound OverBinder::Add(const ast::Expr& syntax) {
  const std::string text = Print(syntax);
  if (const auto known = results_.find(text); known != results_.end()) return known->second;
  DQUOB_ASSIGN_OR_RETURN(const size_t stage, StageFor(syntax));
  BoundOver& over = stages_[stage];
  DQUOB_ASSIGN_OR_RETURN(BoundCall bound, BindCall(syntax, over.plan, binder_, scope_));
  Call& call = bound.call;
  call.slot = slots_.size();
  slots_.push_back(bound.type.kind);
  if (call.aggregate) call.aggregate->slots = {call.slot};

  const bool has_over = syntax.kind == ast::Kind::kOver;
  const bool has_frame = has_over && syntax.children[3].kind == ast::Kind::kFrame;
  over.calls.push_back(Print(has_over ? syntax.children[0] : syntax) +
                       (has_frame ? Cat(" (", Print(syntax.children[3]), ")") : ""));
  const auto follows = [](const ast::Expr& end) {
    return end.integer > static_cast<int64_t>(ast::FrameEnd::kCurrentRow);
  };
  over.may_wait |= absl::EqualsIgnoreCase(expr::BareCall(syntax).text, "lead") ||
                   (call.aggregate && has_frame &&
                    (follows(syntax.children[3].children[1]) || call.frame.to.unbounded)) ||
                   (call.function >= Function::kPercentRank && call.function <= Function::kNtile);
  auto result = std::make_shared<expr::Node>(*MakeSupplied(call.slot, bound.type, syntax.span));
  result->nullable = bound.nullable;
  over.plan.calls.push_back(std::move(call));
  return results_[text] = result;
}

absl::StatusOr<std::vector<BoundOver>> OverBinder::Finish(const NodePtr& qualify) {
  std::ranges::stable_sort(stages_, {}, TurnOf);
  for (size_t i = 1; i < stages_.size(); ++i) {
    if (TurnOf(stages_[i - 1]) != 1 || TurnOf(stages_[i]) != 1) continue;
    return scope_.source->Error(stages_[i].span, "only one window with no ORDER BY can wait for ",
                                "later rows; give this one an ORDER BY, such as _time");
  }
  if (qualify != nullptr && !stages_.empty()) FindTop(qualify, stages_.back().plan);
  for (BoundOver& over : stages_) {
    if (scope_.optimise) OptimisePlan(over.plan);
  }
  return std::move(stages_);
}

}  // namespace dquob::over
