// Moving a date or a timestamp along the calendar.
#include <algorithm>
#include <cstdlib>
#include <string>
#include <utility>

#include "query/expr/arithmetic.h"
#include "query/expr/functions/builtin.h"
#include "query/expr/functions/calendar.h"

namespace dquob::expr {
namespace {

Value LastDayOfMonth(const Call& call) {
  const Day day = Day::Of(call[0].integer());
  return FitInt(Day::FirstOf(day.year(), day.month() + 1).start() - kDay);
}

Bound BindLastDay(const Context& context, std::string_view name, Nodes& arguments, Span span) {
  DQUOB_ASSIGN_OR_RETURN(NodePtr time,
                         Expect(context, arguments[0], Kind::kTimestamp, "last_day()"));
  return WithType(
      MakeCall(name, Kind::kTimestamp, LastDayOfMonth, {std::move(time)}, span, {.cost = 8}),
      ValueType::Date());
}

// (count, timestamp). The node's `index` is the length of the unit, in nanoseconds.
Value AddFixedUnits(const Call& call) {
  return FitInt(call[1].integer() + Wide{call[0].integer()} * call.node->index);
}

// The same, with the length in months. A day that the month lacks becomes its last.
Value AddCalendarMonths(const Call& call) {
  // More than the whole range of timestamps.
  constexpr int64_t kMostMonths = int64_t{12} * 600;
  const int64_t months = Saturate(Wide{call[0].integer()} * call.node->index);
  if (months < -kMostMonths || months > kMostMonths) return {};
  const Day day = Day::Of(call[1].integer());
  const int64_t first = Day::FirstOf(day.year(), day.month() + months).number();
  const int64_t last = Day::FirstOf(day.year(), day.month() + months + 1).number() - 1;
  return FitInt(Day(std::min(first + day.day() - 1, last)).start() +
                FloorModulo(call[1].integer(), kDay));
}

// (time, length), or (unit, count, time)
Bound BindDateAdd(const Context& context, std::string_view name, Nodes& arguments, Span span) {
  if (arguments.size() == 2) {
    if (arguments[0]->kind() == Kind::kText || arguments[0]->op == Op::kParameter) {
      DQUOB_ASSIGN_OR_RETURN(arguments[0],
                             Expect(context, arguments[0], Kind::kTimestamp, "date_add()"));
    }
    return BindArithmetic(context, Arithmetic::kAdd, arguments[0], arguments[1], span);
  }
  DQUOB_ASSIGN_OR_RETURN(const CalendarUnit unit, BindCalendarUnit(context, name, arguments[0]));
  DQUOB_ASSIGN_OR_RETURN(NodePtr count, Expect(context, arguments[1], Kind::kInt, "date_add()"));
  DQUOB_ASSIGN_OR_RETURN(NodePtr time,
                         Expect(context, arguments[2], Kind::kTimestamp, "date_add()"));
  return Make({.op = Op::kCall,
               .type = ValueType::Of(Kind::kTimestamp),
               .children = {std::move(count), std::move(time)},
               .span = span,
               .facts = {.cost = 8},
               .index = static_cast<size_t>(unit.months != 0 ? unit.months : unit.nanoseconds),
               .name = unit.months != 0 ? "+ months" : "+ units",
               .kernel = unit.months != 0 ? AddCalendarMonths : AddFixedUnits});
}

constexpr Special kDateSpecials[] = {
    {"last_day", 1, 1, BindLastDay},
    {"date_add", 2, 3, BindDateAdd},
};

}  // namespace

Library DateFunctions() { return {.specials = kDateSpecials, .yields = true}; }

}  // namespace dquob::expr
