#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/names.h"
#include "query/expr/casts.h"
#include "query/expr/functions/builtin.h"
#include "query/expr/functions/calendar.h"
#include "query/expr/numbers.h"

namespace dquob::expr {
namespace {

using enum Kind;

constexpr Facts kCalendar = {.cost = 6};

// Weeks and buckets count from this Monday, 2000-01-03.
constexpr int64_t kFirstMonday = 10959 * kDay;

template <int64_t (Day::*kPart)() const>
Value DayPart(const Call& call) {
  return Value::Int((Day::Of(call[0].integer()).*kPart)());
}

Value Quarter(const Call& call) { return Value::Int((Day::Of(call[0].integer()).month() + 2) / 3); }
Value Weekday(const Call& call) { return Value::Int(Day::Of(call[0].integer()).iso_weekday() % 7); }

// How many of `kUnit` have passed within the current `kWithin`.
template <int64_t kUnit, int64_t kWithin>
Value ClockPart(const Call& call) {
  return Value::Int(FloorModulo(call[0].integer(), kWithin) / kUnit);
}

Value Seconds(const Call& call) {
  const int64_t whole = call[0].integer() / kSecond;
  const int64_t rest = call[0].integer() % kSecond;
  // Up to here the count itself is exact as a double, and one division rounds best.
  constexpr int64_t kExactSeconds = 9'000'000;
  if (std::abs(whole) < kExactSeconds) {
    return Value::Real(static_cast<double>(call[0].integer()) / kSecond);
  }
  return Value::Real(static_cast<double>(whole) + static_cast<double>(rest) / kSecond);
}

template <int64_t kUnit>
Value InUnits(const Call& call) {
  return Value::Int(call[0].integer() / kUnit);
}

template <int64_t kUnit>
Value FromUnits(const Call& call) {
  return FitInt(Wide{call[0].integer()} * kUnit);
}

template <int64_t kUnit>
Value FromRealUnits(const Call& call) {
  return FitReal(std::round(call[0].real() * kUnit), kInt);
}

// A double of seconds since 1970 has no digits beyond the microsecond.
Value FromRealSeconds(const Call& call) {
  const Value microseconds = FitReal(std::nearbyint(call[0].real() * 1e6), kInt);
  return microseconds.null() ? Value() : FitInt(Wide{microseconds.integer()} * kMicrosecond);
}

// (year, month, day) and perhaps (hour, minute, seconds)
Value FromParts(const Call& call) {
  const auto within = [&](size_t i, int64_t low, int64_t high) {
    return call[i].integer() >= low && call[i].integer() <= high;
  };
  if (!within(0, 1, 9999) || !within(1, 1, 12) || !within(2, 1, 31)) return {};
  const Day day(Day::FirstOf(call[0].integer(), call[1].integer()).number() + call[2].integer() -
                1);
  if (day.day() != call[2].integer()) return {};
  if (call.size == 3) return FitInt(day.start());
  const double seconds = call[5].real();
  if (!within(3, 0, 23) || !within(4, 0, 59) || !(seconds >= 0 && seconds <= 60)) return {};
  return FitInt(day.start() + call[3].integer() * kHour + call[4].integer() * kMinute +
                std::llround(seconds * kSecond));
}

// (width, timestamp) and perhaps an origin or an offset
Value Bucket(const Call& call) {
  const int64_t width = call[0].integer();
  if (width <= 0) return {};
  Wide origin = kFirstMonday;
  if (call.size == 3) origin = call[2].integer() + (call.kind(2) == kDuration ? origin : 0);
  return FitInt(call[1].integer() - FloorModulo<Wide>(call[1].integer() - origin, width));
}

constexpr CalendarUnit kUnits[] = {
    {"nanosecond", 1},
    {"microsecond", kMicrosecond},
    {"millisecond", kMillisecond},
    {"second", kSecond},
    {"minute", kMinute},
    {"hour", kHour},
    {"day", kDay},
    {"week", kWeek},
    {"month", 0, 1},
    {"quarter", 0, 3},
    {"year", 0, 12},
    {"decade", 0, 120},
    {"century", 0, 1200},
};

// What date_part() takes.
constexpr std::string_view kParts[] = {
    "year",        "isoyear",     "quarter",    "month", "week",   "day",
    "dayofweek",   "isodow",      "dayofyear",  "hour",  "minute", "second",
    "millisecond", "microsecond", "nanosecond", "epoch", "dow",    "doy"};

// The number of the unit that `timestamp` lies in.
int64_t Ordinal(const CalendarUnit& unit, int64_t timestamp) {
  if (unit.months == 0) return FloorDivide(timestamp, unit.nanoseconds);
  const Day day = Day::Of(timestamp);
  return (day.year() * 12 + day.month() - 1) / unit.months;
}

Value Truncate(const Call& call) {
  const CalendarUnit& unit = kUnits[call.node->index];
  const int64_t t = call[0].integer();
  if (unit.months == 0)
    return FitInt(t - FloorModulo<Wide>(Wide{t} - kFirstMonday, unit.nanoseconds));
  const int64_t month = Ordinal(unit, t) * unit.months;
  return FitInt(Day::FirstOf(month / 12, month % 12 + 1).start());
}

// How many boundaries of the unit lie between two timestamps; but whole weeks.
Value Difference(const Call& call) {
  const CalendarUnit& unit = kUnits[call.node->index];
  const int64_t from = call[0].integer();
  const int64_t to = call[1].integer();
  if (unit.nanoseconds == kWeek)
    return Value::Int((Day::Of(to).number() - Day::Of(from).number()) / 7);
  return FitInt(Wide{Ordinal(unit, to)} - Ordinal(unit, from));
}

// Which of `names` the constant `argument` is, in any case and perhaps in the plural.
absl::StatusOr<size_t> FindUnit(const Context& context, std::string_view function,
                                const Node& argument, const std::vector<std::string>& names) {
  if (argument.op != Op::kConstant || argument.kind() != kText || argument.constant.null()) {
    return context.Error(argument.span, function, "() needs a unit in quotes first, such as 'day'");
  }
  const std::string name = absl::AsciiStrToLower(ToAbsl(argument.constant.text()));
  for (size_t i = 0; i < names.size(); ++i) {
    if (name == names[i] || name == names[i] + "s") return i;
  }
  // A unit that another function takes is no misspelling.
  const bool is_known =
      std::ranges::count(kParts, name) + std::ranges::count(kUnits, name, &CalendarUnit::name) != 0;
  return context.Error(argument.span, function, "() has no unit '", name, "'",
                       is_known ? "" : Suggestion(name, names));
}

// The place in kUnits of the one that `argument` names.
absl::StatusOr<size_t> IndexOfUnit(const Context& context, std::string_view function,
                                   const NodePtr& argument) {
  std::vector<std::string> names;
  for (const CalendarUnit& unit : kUnits) names.emplace_back(unit.name);
  DQUOB_ASSIGN_OR_RETURN(const NodePtr unit, Settle(context, argument));
  return FindUnit(context, function, *unit, names);
}

Bound BindByUnit(const Context& context, std::string_view name, Nodes& arguments, Span span) {
  DQUOB_ASSIGN_OR_RETURN(const size_t index, IndexOfUnit(context, name, arguments[0]));
  arguments.erase(arguments.begin());
  for (NodePtr& argument : arguments) {
    DQUOB_ASSIGN_OR_RETURN(argument, Expect(context, argument, kTimestamp, Cat(name, "()")));
  }
  const bool truncates = name == "date_trunc";
  return Make({.op = Op::kCall,
               .type = ValueType::Of(truncates ? kTimestamp : kInt),
               .children = std::move(arguments),
               .span = span,
               .facts = kCalendar,
               .index = index,
               .name = std::string(name),
               .kernel = truncates ? Truncate : Difference});
}

constexpr Alias kTimeAliases[] = {
    {"dayofmonth", "day"},       {"dow", "dayofweek"},      {"weekday", "dayofweek"},
    {"doy", "dayofyear"},        {"weekofyear", "week"},    {"datepart", "date_part"},
    {"datetrunc", "date_trunc"}, {"datediff", "date_diff"}, {"try_strptime", "strptime"},
};

// The unit settles the result's type, so it cannot be a parameter.
Bound BindPart(const Context& context, std::string_view name, Nodes& arguments, Span span) {
  const std::vector<std::string> parts(std::begin(kParts), std::end(kParts));
  DQUOB_ASSIGN_OR_RETURN(const size_t index, FindUnit(context, name, *arguments[0], parts));
  const Alias* alias = std::ranges::find(kTimeAliases, parts[index], &Alias::name);
  const std::string_view part = alias != std::end(kTimeAliases) ? alias->meaning : parts[index];
  return BindOverload(context, part, {arguments[1]}, span);
}

Bound BindMakeDate(const Context& context, std::string_view name, Nodes& arguments, Span span) {
  DQUOB_ASSIGN_OR_RETURN(const NodePtr midnight, BindOverload(context, name, arguments, span));
  return WithType(midnight, ValueType::Date());
}

Bound BindEpochMs(const Context& context, std::string_view name, Nodes& arguments, Span span) {
  if (arguments[0]->type.is_stored_duration())
    arguments[0] = MakeConversion(arguments[0], kDuration);
  if (!IsFloating(arguments[0]->kind())) return BindOverload(context, name, arguments, span);
  return context.Error(span, "epoch_ms() needs an integer or a time; for milliseconds with a ",
                       "fraction, use to_timestamp(milliseconds / 1000)");
}

Bound BindBucket(const Context& context, std::string_view name, Nodes& arguments, Span span) {
  if (arguments.size() >= 2) {
    DQUOB_ASSIGN_OR_RETURN(arguments[0], ExpectLength(context, arguments[0], "time_bucket()",
                                                      /*takes_steps=*/false));
  }
  DQUOB_ASSIGN_OR_RETURN(const NodePtr start, BindOverload(context, name, arguments, span));
  return arguments[1]->type.is_date() ? WithType(start, ValueType::Date()) : start;
}

constexpr Overload kTimeOverloads[] = {
    {"year", {kTimestamp}, kInt, DayPart<&Day::year>, kCalendar},
    {"isoyear", {kTimestamp}, kInt, DayPart<&Day::iso_year>, kCalendar},
    {"quarter", {kTimestamp}, kInt, Quarter, kCalendar},
    {"month", {kTimestamp}, kInt, DayPart<&Day::month>, kCalendar},
    {"week", {kTimestamp}, kInt, DayPart<&Day::iso_week>, kCalendar},
    {"day", {kTimestamp}, kInt, DayPart<&Day::day>, kCalendar},
    {"dayofweek", {kTimestamp}, kInt, Weekday},
    {"isodow", {kTimestamp}, kInt, DayPart<&Day::iso_weekday>},
    {"dayofyear", {kTimestamp}, kInt, DayPart<&Day::day_of_year>, kCalendar},
    {"hour", {kTimestamp}, kInt, ClockPart<kHour, kDay>},
    {"minute", {kTimestamp}, kInt, ClockPart<kMinute, kHour>},
    {"second", {kTimestamp}, kInt, ClockPart<kSecond, kMinute>},
    {"millisecond", {kTimestamp}, kInt, ClockPart<kMillisecond, kMinute>},
    {"microsecond", {kTimestamp}, kInt, ClockPart<kMicrosecond, kMinute>},
    {"nanosecond", {kTimestamp}, kInt, ClockPart<1, kMinute>},
    {"epoch", {kTimestamp}, kDouble, Seconds},
    {"epoch", {kDuration}, kDouble, Seconds},
    {"epoch_ms", {kTimestamp}, kInt, InUnits<kMillisecond>},
    {"epoch_ms", {kDuration}, kInt, InUnits<kMillisecond>},
    {"epoch_ms", {kInt}, kTimestamp, FromUnits<kMillisecond>},
    {"epoch_us", {kTimestamp}, kInt, InUnits<kMicrosecond>},
    {"epoch_us", {kDuration}, kInt, InUnits<kMicrosecond>},
    {"epoch_ns", {kTimestamp}, kInt, InUnits<1>},
    {"epoch_ns", {kDuration}, kInt, InUnits<1>},
    {"to_timestamp", {kDouble}, kTimestamp, FromRealSeconds},
    {"to_timestamp", {kInt}, kTimestamp, FromUnits<kSecond>},
    {"make_timestamp", {kInt}, kTimestamp, FromUnits<kMicrosecond>},
    {"make_timestamp", {kInt, kInt, kInt, kInt, kInt, kDouble}, kTimestamp, FromParts, kCalendar},
    {"make_timestamp_ms", {kInt}, kTimestamp, FromUnits<kMillisecond>},
    {"make_timestamp_ns", {kInt}, kTimestamp, FromUnits<1>},
    {"make_date", {kInt, kInt, kInt}, kTimestamp, FromParts, kCalendar},
    {"time_bucket", {kDuration, kTimestamp}, kTimestamp, Bucket, kCalendar},
    {"time_bucket", {kDuration, kTimestamp, kTimestamp}, kTimestamp, Bucket, kCalendar},
    {"time_bucket", {kDuration, kTimestamp, kDuration}, kTimestamp, Bucket, kCalendar},
    {"to_days", {kInt}, kDuration, FromUnits<kDay>},
    {"to_hours", {kInt}, kDuration, FromUnits<kHour>},
    {"to_minutes", {kInt}, kDuration, FromUnits<kMinute>},
    {"to_seconds", {kDouble}, kDuration, FromRealUnits<kSecond>},
    {"to_seconds", {kInt}, kDuration, FromUnits<kSecond>},
    {"to_milliseconds", {kDouble}, kDuration, FromRealUnits<kMillisecond>},
    {"to_milliseconds", {kInt}, kDuration, FromUnits<kMillisecond>},
    {"to_microseconds", {kInt}, kDuration, FromUnits<kMicrosecond>},
};

constexpr Special kTimeSpecials[] = {
    {"date_part", 2, 2, BindPart},       {"date_trunc", 2, 2, BindByUnit},
    {"date_diff", 3, 3, BindByUnit},     {"strftime", 2, 2, BindTimeFormat},
    {"strptime", 2, 2, BindTimeFormat},  {"dayname", 1, 1, BindTimeFormat},
    {"monthname", 1, 1, BindTimeFormat}, {"make_date", 3, 3, BindMakeDate},
    {"epoch_ms", 1, 1, BindEpochMs},     {"time_bucket", 0, kAnyNumber, BindBucket},
};

}  // namespace

std::optional<Periods> PeriodsOf(const Node& call, const Node*& timestamp) {
  if (call.op != Op::kCall || call.children.empty()) return std::nullopt;
  timestamp = call.children[call.kernel == Bucket ? 1 : 0].get();
  if (call.name == "cast" && call.type.is_date()) return Periods{kDay};
  if (call.kernel == Truncate) {
    const CalendarUnit& unit = kUnits[call.index];
    if (unit.months == 0) return Periods{unit.nanoseconds, kFirstMonday};
    return Periods{unit.months, -(int64_t{1970} * 12 % unit.months), true};
  }
  if (call.kernel != Bucket) return std::nullopt;
  const auto is_known = [](const Node& node) {
    return node.op == Op::kConstant && !node.constant.null();
  };
  const Node& width = *call.children.front();
  if (!is_known(width) || width.constant.integer() <= 0) return std::nullopt;
  Wide origin = kFirstMonday;
  if (call.children.size() == 3) {
    const Node& from = *call.children.back();
    if (!is_known(from)) return std::nullopt;
    origin = from.constant.integer() + (from.kind() == kDuration ? origin : 0);
  }
  const int64_t length = width.constant.integer();
  return Periods{length, static_cast<int64_t>(FloorModulo<Wide>(origin, length))};
}

absl::StatusOr<CalendarUnit> BindCalendarUnit(const Context& context, std::string_view function,
                                              const NodePtr& argument) {
  DQUOB_ASSIGN_OR_RETURN(const size_t index, IndexOfUnit(context, function, argument));
  return kUnits[index];
}

Library TimeFunctions() { return {kTimeOverloads, kTimeSpecials, kTimeAliases}; }

}  // namespace dquob::expr
