#include "quoblet/catalog/departures.h"

#include <algorithm>
#include <functional>

#include "base/status.h"
#include "channels/overflow.h"
#include "introspect/window_channels.h"

namespace dquob {
namespace {

constexpr size_t kMostDepartures = 256;
constexpr size_t kBuckets = 1024;

// Names share a bounded number of buckets, and a collision only makes a Gap likelier.
uint16_t BucketOf(std::string_view name) {
  return static_cast<uint16_t>(std::hash<std::string_view>()(name) % kBuckets);
}

}  // namespace

void Departures::Add(const FeedSpec& spec, const StartLog::Summary& summary) {
  if (IsSystemName(spec.type.name)) return;
  if (departures_.size() == kMostDepartures) ForgetOldest();
  departures_.push_back({spec.type.name, spec.run, summary});
  latest_start_ = std::max(latest_start_, summary.latest_start);
}

void Departures::ForgetOldest() {
  const Departure& oldest = departures_.front();
  Instant& latest =
      forgotten_starts_.try_emplace(BucketOf(oldest.name), Instant::min()).first->second;
  latest = std::max(latest, oldest.summary.latest_start);
  departures_.pop_front();
}

void Departures::Remove(uint64_t run) {
  std::erase_if(departures_, [&](const Departure& each) { return each.run == run; });
}

Instant Departures::ToldUntil(const Wait& wait) const {
  Instant told_until = Instant::min();
  for (const Departure& departure : departures_) {
    if (std::ranges::count(wait.had, departure.run) == 0) continue;
    told_until = std::max(told_until, departure.summary.latest_start);
  }
  return told_until;
}

void Departures::AddMissed(std::string_view name, const Wait& wait,
                           std::span<const uint64_t> reading, Instant told_anywhere,
                           std::optional<Gap>& gap) const {
  if (latest_start_ < wait.since) return;
  const auto add = [&gap](const Gap& missed) {
    if (gap) {
      MergeInto(*gap, missed);
    } else {
      gap = missed;
    }
  };
  const Instant told_until = ToldUntil(wait);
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
  const auto forgotten = forgotten_starts_.find(BucketOf(name));
  if (forgotten == forgotten_starts_.end() || !is_missed(forgotten->second) ||
      forgotten->second <= told_anywhere)
    return;
  add({.reason = Gap::Reason::kMissedStart,
       .detail = "more runs have come and gone than a node remembers"});
}

}  // namespace dquob
