#include "quoblet/catalog/source_feed.h"

#include <utility>

namespace dquob {
namespace {

// How stale the progress of a quiet channel can be.
constexpr Nanos kProgressPeriod = std::chrono::milliseconds(20);

}  // namespace

SourceFeed::SourceFeed(Env& env, const NodeSettings& settings, Scheduler& scheduler,
                       std::shared_ptr<const FeedSpec> spec, std::shared_ptr<Channel> channel,
                       bool from_clock)
    : Feed(std::move(spec), std::move(channel)),
      env_(env),
      settings_(settings),
      scheduler_(scheduler),
      from_clock_(from_clock) {}

void SourceFeed::WantProgress() {
  // Without workers, each Publish passes its own progress on, and only the clock is left.
  if ((settings_.runs_inline() && !from_clock_) || std::exchange(ticking_, true)) return;
  // On a common beat, so that one wake serves every channel.
  const Instant beat((env_.Now().time_since_epoch() / kProgressPeriod + 1) * kProgressPeriod);
  const std::weak_ptr self = std::static_pointer_cast<SourceFeed>(shared_from_this());
  env_.loop().At(beat, IfAlive(self, &SourceFeed::Tick));
}

void SourceFeed::Tick() {
  ticking_ = false;
  if (channel()->FlushProgress()) WantProgress();
  scheduler_.RunIfWorkerless();
}

Instant SourceFeed::IdleAt(Instant now) const {
  return channel()->has_undelivered() ? Instant::min() : now;
}

}  // namespace dquob
