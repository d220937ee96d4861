#include "quoblet/dataflow/replaced_taps.h"

#include <optional>

namespace dquob {
namespace {

void AddCounts(const TapStats& more, TapStats& sum) {
  sum.offered += more.offered;
  sum.passed += more.passed;
  sum.predicate_ns += more.predicate_ns;
  sum.deferred += more.deferred;
  sum.queue.lost += more.queue.lost;
}

}  // namespace

TapStats ReplacedTaps::Leaving::Stats() const {
  std::optional<TapStats> latest = tap->FinalStats();
  if (const std::shared_ptr<Feed> alive = feed.lock(); !latest && alive != nullptr)
    latest = alive->StatsOf(*tap);
  // A merged feed counts a tap's rejected events itself, and forgets them when the tap leaves.
  return latest && latest->offered.events >= when_replaced.offered.events ? *latest : when_replaced;
}

void ReplacedTaps::Add(const Reader& reader) {
  FoldFinished();
  leaving_.push_back(
      {reader.feed, reader.feed->channel(), reader.tap, reader.feed->StatsOf(*reader.tap)});
}

void ReplacedTaps::FoldFinished() const {
  std::erase_if(leaving_, [this](const Leaving& each) {
    if (!each.tap->FinalStats() && !each.channel.expired()) return false;
    AddCounts(each.Stats(), finished_);
    return true;
  });
}

TapStats ReplacedTaps::Total() const {
  FoldFinished();
  TapStats total = finished_;
  for (const Leaving& each : leaving_) AddCounts(each.Stats(), total);
  return total;
}

}  // namespace dquob
