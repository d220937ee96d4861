#include "quoblet/catalog/departures.h"

#include <algorithm>

#include "base/status.h"
#include "channels/overflow.h"

namespace dquob {
namespace {

constexpr size_t kMostDepartures = 1024;

}  // namespace

void Departures::Add(const FeedSpec& spec, const StartLog::Summary& summary) {
  if (departures_.size() == kMostDepartures) {
    forgotten_start_ = std::max(forgotten_start_, departures_.front().summary.latest_start);
    departures_.pop_front();
  }
  departures_.push_back({spec.type.name, spec.run, summary});
  latest_start_ = std::max(latest_start_, summary.latest_start);
}

void Departures::Remove(uint64_t run) {
  std::erase_if(departures_, [&](const Departure& each) { return each.run == run; });
}

void Departures::AddMissed(std::string_view name, const Wait& wait,
                           std::span<const uint64_t> reading, std::optional<Gap>& gap) const {
  if (latest_start_ < wait.since) return;
  const auto add = [&gap](const Gap& missed) {
    if (gap) {
      MergeInto(*gap, missed);
    } else {
      gap = missed;
    }
  };
  // The reader was told of what began before the newest run that it has had.
  Instant told_until = Instant::min();
  for (const Departure& departure : departures_) {
    if (std::ranges::count(wait.had, departure.run) == 0) continue;
    told_until = std::max(told_until, departure.summary.latest_start);
  }
  const auto is_missed = [&](Instant start) { return start >= wait.since && start > told_until; };
  for (const Departure& departure : departures_) {
    if (departure.name != name || !is_missed(departure.summary.latest_start) ||
        std::ranges::count(reading, departure.run) > 0) {
      continue;
    }
    add({.reason = Gap::Reason::kMissedStart,
         .count = departure.summary.events,
         .detail = Cat("a run of '", name, "' has come and gone")});
  }
  if (!is_missed(forgotten_start_)) return;
  add({.reason = Gap::Reason::kMissedStart,
       .detail = "more runs have come and gone than a node remembers"});
}

}  // namespace dquob
