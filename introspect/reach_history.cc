#include "introspect/reach_history.h"

#include <cmath>
#include <cstddef>

namespace dquob {
namespace {

constexpr size_t kIntervals = 128;

}  // namespace

void ReachHistory::Add(const Interval& interval, std::optional<uint64_t> size) {
  intervals_.push_front(interval);
  if (intervals_.size() > kIntervals) intervals_.pop_back();
  if (!size) return;
  // The bound lies between the oldest row that it holds and the newest that it has dropped.
  const double reach_ns = SpanOf(static_cast<double>(*size) - 0.5);
  if (reach_ns == 0) return;
  reaches_.push_front({reach_ns, static_cast<double>(interval.events)});
  if (reaches_.size() > kIntervals) reaches_.pop_back();
}

double ReachHistory::SpanOf(double rows) const {
  double counted = 0;
  double span_ns = 0;
  for (const Interval& interval : intervals_) {
    const auto events = static_cast<double>(interval.events);
    if (counted + events > rows) {
      // The step into an interval may span a silence, so it counts only where there is no other.
      const double step_ns = events > 1 ? interval.span_ns / (events - 1) : interval.advance_ns;
      return span_ns + (rows - counted) * step_ns;
    }
    counted += events;
    span_ns += interval.advance_ns;
  }
  return span_ns * rows / counted;
}

std::optional<double> ReachHistory::MissProbability(const SkewHistory& skews) const {
  if (reaches_.empty()) return std::nullopt;
  double sum = 0;
  double weights = 0;
  double newer_events = 0;
  for (const Reach& reach : reaches_) {
    const double weight = reach.events * std::exp(-newer_events / SkewHistory::kMemory);
    sum += weight * skews.MissProbability(reach.ns);
    weights += weight;
    newer_events += reach.events;
  }
  return sum / weights;
}

}  // namespace dquob
