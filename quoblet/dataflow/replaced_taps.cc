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
  // The feed is asked first, since one that merges runs counts the rejected events itself.
  if (const std::shared_ptr<Feed> alive = feed.lock()) return alive->StatsOf(*tap);
  const TapStats last = tap->FinalStats().value_or(when_replaced);
  return last.offered.events >= when_replaced.offered.events ? last : when_replaced;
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
