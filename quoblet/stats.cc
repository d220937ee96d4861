#include "quoblet/stats.h"

#include "quoblet/core.h"
#include "quoblet/query.h"
#include "quoblet/rule_book.h"

namespace dquob {
namespace {

ChannelStats StatsOf(const Feed& feed) {
  const ChannelTotals totals = feed.channel()->totals();
  const double share = totals.in.events == 0 ? 0
                                             : static_cast<double>(totals.wanted) /
                                                   static_cast<double>(totals.in.events);
  return {.name = feed.name(),
          .readers = totals.taps,
          .ended = feed.channel()->ended(),
          .counters = {.events_in = totals.in.events,
                       .bytes_in = totals.in.bytes,
                       .events_out = totals.out.events,
                       .bytes_out = totals.out.bytes,
                       .pass_probability = share,
                       .query_ns = totals.predicate_ns,
                       .queued_events = totals.queues.events,
                       .queued_bytes = totals.queues.bytes,
                       .lost = totals.queues.lost,
                       .errors = totals.refused}};
}

}  // namespace

NodeStats CollectStats(Core& core) {
  NodeStats stats{.name = core.options().name,
                  .malformed_frames = core.network().malformed_frames,
                  .rules = core.rules().Stats()};
  for (const std::shared_ptr<Feed>& feed : core.directory().AllFeeds()) {
    stats.channels.push_back(StatsOf(*feed));
  }
  for (const auto& [id, query] : core.queries()) {
    // A query that runs wholly on another node is counted there.
    if (query->in_place() && query->direct() == nullptr)
      stats.subscribers.push_back(query->Stats());
  }
  return stats;
}

}  // namespace dquob
