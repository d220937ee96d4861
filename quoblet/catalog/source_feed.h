#ifndef DQUOB_QUOBLET_CATALOG_SOURCE_FEED_H_
#define DQUOB_QUOBLET_CATALOG_SOURCE_FEED_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "base/env.h"
#include "quoblet/catalog/feed.h"
#include "quoblet/catalog/settings.h"
#include "scheduler/scheduler.h"

namespace dquob {

// A channel whose events are published in this process. For the loop's thread only.
class SourceFeed : public Feed {
 public:
  SourceFeed(Env& env, const NodeSettings& settings, Scheduler& scheduler,
             std::shared_ptr<const FeedSpec> spec, std::shared_ptr<Channel> channel,
             bool from_clock);

  // Whether the clock stamps its events.
  bool from_clock() const { return from_clock_; }

  void WantProgress() override;
  Instant IdleAt(Instant now) const override;
  std::vector<uint64_t> Programs() const override { return {0}; }

 private:
  void Tick();

  Env& env_;
  const NodeSettings& settings_;
  Scheduler& scheduler_;
  const bool from_clock_;
  bool ticking_ = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_SOURCE_FEED_H_
