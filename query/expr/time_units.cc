#include "query/expr/time_units.h"

#include <cstdint>
#include <optional>

#include "schemas/timestamp.h"

namespace dquob::expr {
namespace {

constexpr int64_t kLeastPlausibleLength = 1'000'000;
constexpr int64_t kLeastPlausibleMoment = 100'000'000;  // Above every year, and every 20130131.

bool IsOfAField(const Node& time) {
  return (time.facts.inputs != 0 || time.facts.reads_supplied) && !time.facts.reads_time;
}

// The integer that the user wrote or gave with no unit; otherwise 0, which needs none.
int64_t PlainInteger(const Node& node) {
  const bool is_plain =
      node.name.empty() ? node.kind() == Kind::kInt : node.lacks_unit && !IsFloating(node.kind());
  return node.literal && is_plain && !node.constant.null() ? node.constant.integer() : 0;
}

// As in 2013-01-31, which is two subtractions.
bool IsUnquotedDate(const Node& node) {
  if (node.kind() != Kind::kInt || node.children.size() != 2 || !node.children[1]->literal)
    return false;
  const Nodes& start = node.children[0]->children;
  if (start.size() != 2 || !start[1]->literal) return false;
  const int64_t year = PlainInteger(*start[0]);
  return year >= 1678 && year <= 2261;
}

absl::Status CheckMomentHasUnit(const Context& context, const Node& moment, const Node& time) {
  if (IsUnquotedDate(moment)) {
    return context.Error(moment.span,
                         "this is arithmetic; write a date in quotes, as '2013-01-31'");
  }
  const int64_t n = IsOfAField(time) ? PlainInteger(moment) : 0;
  if (n > 0 && n < kLeastPlausibleMoment) {
    return context.Error(moment.span, "beside ", time.type.Describe(), ", ", n,
                         " would count nanoseconds since 1970; write a time such as '2013-01-31', "
                         "or CAST it to TIMESTAMP");
  }
  const std::optional<EpochReading> likely = ReadAsCoarserUnit(n);
  if (!likely) return absl::OkStatus();
  return context.Error(
      moment.span, "beside a timestamp this counts nanoseconds, but it looks like ", likely->unit,
      " since 1970; write '", FormatTimestamp(likely->nanoseconds),
      "', or convert it with to_timestamp(), epoch_ms(), make_timestamp() or make_timestamp_ns()");
}

}  // namespace

absl::Status CheckLengthHasUnit(const Context& context, const Node& length, const Node& time) {
  if (!IsTemporal(time.kind()) && !time.type.is_stored_duration()) return absl::OkStatus();
  // The index of its unit is 0 for nanoseconds.
  if (length.op == Op::kCall && length.name == "date_diff" && length.index != 0) {
    return context.Error(length.span,
                         "date_diff() gives a number, which beside a time would count nanoseconds; "
                         "compare it with a number, or multiply it by its unit, such as 1d");
  }
  const int64_t n = IsOfAField(time) ? PlainInteger(length) : 0;
  if (n == 0 || n <= -kLeastPlausibleLength || n >= kLeastPlausibleLength) return absl::OkStatus();
  return context.Error(length.span, "beside ",
                       IsTemporal(time.kind()) ? time.type.Describe() : "a duration",
                       ", this needs a unit; write ", n, "d, ", n, "s or ", n, "ns");
}

absl::Status CheckComparedHasUnit(const Context& context, const Node& value, const Node& other) {
  return other.kind() == Kind::kTimestamp ? CheckMomentHasUnit(context, value, other)
                                          : CheckLengthHasUnit(context, value, other);
}

}  // namespace dquob::expr
