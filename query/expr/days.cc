#include "query/expr/days.h"

#include <utility>

#include "query/expr/functions/calendar.h"
#include "query/expr/kernel.h"
#include "query/expr/numbers.h"

namespace dquob::expr {
namespace {

Wide LengthOfDays(const Call& call, size_t i) { return ToWide(call[i], call.kind(i)) * kDay; }

Value AddDays(const Call& call) { return FitInt(call[0].integer() + LengthOfDays(call, 1)); }
Value SubtractDays(const Call& call) { return FitInt(call[0].integer() - LengthOfDays(call, 1)); }
Value DaysToDuration(const Call& call) { return FitInt(LengthOfDays(call, 0)); }

Value DaysBetween(const Call& call) {
  return Value::Int(Day::Of(call[0].integer()).number() - Day::Of(call[1].integer()).number());
}

}  // namespace

NodePtr MakeDateArithmetic(Arithmetic op, const NodePtr& left, const NodePtr& right, Span span) {
  const auto make = [&](std::string_view name, const ValueType& type, Kernel kernel,
                        Nodes operands) {
    return WithType(MakeCall(name, type.kind, kernel, std::move(operands), span, {.cost = 2}),
                    type);
  };
  if (left->type.is_stored_duration() || right->type.is_stored_duration()) return nullptr;
  if (op == Arithmetic::kAdd && IsIntegral(left->kind()) && right->type.is_date()) {
    return make("+ days", ValueType::Date(), AddDays, {right, left});
  }
  if (!left->type.is_date()) return nullptr;
  if (op == Arithmetic::kAdd && IsIntegral(right->kind())) {
    return make("+ days", ValueType::Date(), AddDays, {left, right});
  }
  if (op != Arithmetic::kSubtract) return nullptr;
  if (IsIntegral(right->kind()))
    return make("- days", ValueType::Date(), SubtractDays, {left, right});
  if (right->type.is_date()) return make("- date", ValueType::Days(), DaysBetween, {left, right});
  return nullptr;
}

bool AddsDays(const Node& node) { return node.kernel == AddDays; }
bool SubtractsDays(const Node& node) { return node.kernel == SubtractDays; }
bool IsDateDifference(const Node& node) { return node.kernel == DaysBetween; }

NodePtr DaysAsDuration(const NodePtr& days) {
  // These two forms become those of timestamps, in which a join can see its bounds.
  if (IsDateDifference(*days)) {
    const ValueType timestamp = ValueType::Of(Kind::kTimestamp);
    return BindArithmetic({}, Arithmetic::kSubtract, WithType(days->children[0], timestamp),
                          WithType(days->children[1], timestamp), days->span)
        .value();
  }
  if (days->op == Op::kCall && days->name == "abs" && IsDateDifference(*days->children[0])) {
    return WithType(WithChildren(*days, {DaysAsDuration(days->children[0])}),
                    ValueType::Of(Kind::kDuration));
  }
  return MakeCall("days", Kind::kDuration, DaysToDuration, {days}, days->span);
}

void ReadDaysAsDuration(NodePtr& left, NodePtr& right) {
  const auto restore = [](NodePtr& node, const ValueType& other) {
    if (!node->type.is_stored_duration() || !other.stored.days) return;
    node = WithType(node, ValueType::Of(Kind::kDuration));
  };
  restore(left, right->type);
  restore(right, left->type);
  if (left->type.is_days() && IsTemporal(right->kind())) left = DaysAsDuration(left);
  if (right->type.is_days() && IsTemporal(left->kind())) right = DaysAsDuration(right);
}

}  // namespace dquob::expr
