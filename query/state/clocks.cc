#include "query/state/clocks.h"

#include "query/expr/functions/calendar.h"
#include "query/expr/optimiser.h"

namespace dquob {
namespace {

std::optional<RisingKey> AsRising(const expr::Node& key, const Clocks& clocks) {
  if (const std::optional<ClockReading> reading = clocks.ReadingOf(key)) {
    return RisingKey{.grid = {.clock = reading->clock}, .is_start = reading->exact};
  }
  const expr::Node* timestamp = nullptr;
  std::optional<expr::Periods> periods = expr::PeriodsOf(key, timestamp);
  const bool is_year = key.op == expr::Op::kCall && key.name == "year" && !key.facts.calls_user;
  if (is_year) periods = {.length = 12, .in_months = true};
  if (!periods) return std::nullopt;
  const std::optional<ClockReading> reading = clocks.ReadingOf(*timestamp);
  if (!reading || !reading->exact) return std::nullopt;
  Grid grid{.size = periods->length, .slide = periods->length, .clock = reading->clock};
  if (periods->in_months) {
    grid.first_month = periods->origin;
  } else {
    grid.offset = periods->origin;
  }
  return RisingKey{.grid = grid, .is_start = !is_year};
}

}  // namespace

std::optional<ClockReading> Clocks::ReadingOf(const expr::Node& value) const {
  const bool is_of_lead = lead && value.facts.inputs == uint64_t{1} << *lead;
  if (is_of_lead && (value.op == expr::Op::kTime || value.op == expr::Op::kStep)) {
    return ClockReading{{.steps = value.op == expr::Op::kStep}};
  }
  const std::string path = is_of_lead ? expr::PathOf(value) : "";
  for (const Holder& holder : holders) {
    const bool holds = holder.slot ? value.op == expr::Op::kSupplied && value.index == *holder.slot
                                   : holder.path == path;
    if (holds) return holder.reading;
  }
  return std::nullopt;
}

std::optional<RisingKey> FindRisingKey(std::span<const expr::NodePtr> keys, const Clocks& clocks) {
  std::optional<RisingKey> best;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (keys[i] == nullptr) continue;
    // What closes a group may not depend on whether the optimiser is on.
    std::optional<RisingKey> rising = AsRising(*expr::Optimise(keys[i]), clocks);
    if (!rising || (best && best->grid.Longest() <= rising->grid.Longest())) continue;
    best = rising;
    best->position = i;
  }
  return best;
}

}  // namespace dquob
