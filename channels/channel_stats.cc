// Measuring a channel and its taps, without holding up its publisher.
#include <memory>
#include <optional>
#include <vector>

#include "channels/channel.h"
#include "channels/deferred/inline_limit.h"
#include "channels/tap_set.h"

namespace dquob {

size_t Channel::tap_count() const {
  MutexLock lock(mutex_);
  return taps_->size() + (limit_ != nullptr ? limit_->deferred_count() : 0);
}

TapStats Channel::StatsOf(const Tap& tap) const {
  std::optional<TapStats> stats;
  while (!stats) {
    std::shared_ptr<DeferredTaps> deferred_taps;
    uint64_t releases = 0;
    {
      MutexLock lock(mutex_);
      if (!tap.deferred_) {
        stats = taps_->StatsOf(tap);
        break;
      }
      deferred_taps = limit_->deferred_taps();
      releases = deferred_taps->releases();
    }
    stats = deferred_taps->StatsOf(tap, releases);
  }
  const uint64_t lost_in_backlog = stats->queue.lost;
  stats->queue = tap.sink_->level();
  stats->queue.lost += lost_in_backlog;
  return *stats;
}

ChannelTotals Channel::totals() const {
  ChannelTotals totals{.taps = tap_count()};
  std::shared_ptr<DeferredTaps> deferred_taps;
  {
    MutexLock lock(mutex_);
    taps_->AddTotals(totals);
    totals.in = in_;
    totals.refused = refused_;
    totals.inline_ns = limit_ != nullptr ? limit_->mean_ns() : taps_->mean_ns();
    if (limit_ != nullptr) {
      totals.inline_limit = limit_->limit();
      deferred_taps = limit_->deferred_taps();
    }
  }
  if (deferred_taps != nullptr) deferred_taps->AddTotals(totals);
  // A few at a time, so that the publisher does not wait for them all.
  std::vector<std::shared_ptr<Sink>> sinks;
  for (uint64_t after = 0, after_deferred = 0;; sinks.clear()) {
    {
      MutexLock lock(mutex_);
      taps_->SomeSinks(after, sinks);
      if (limit_ != nullptr) limit_->SomeSinks(after_deferred, sinks);
    }
    if (sinks.empty()) return totals;
    for (const std::shared_ptr<Sink>& sink : sinks) {
      const QueueLevel level = sink->level();
      totals.queues.events += level.events;
      totals.queues.bytes += level.bytes;
      totals.queues.lost += level.lost;
    }
  }
}

}  // namespace dquob
