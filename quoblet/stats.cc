#include "quoblet/stats.h"

#include <algorithm>

#include "introspect/window_channels.h"
#include "query/state/memory_budget.h"
#include "quoblet/core.h"
#include "quoblet/housekeeping.h"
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
                       .errors = totals.refused,
                       .deferred = totals.deferred},
          .inline_ns = totals.inline_ns,
          .inline_limit_ns =
              totals.inline_limit ? std::optional(totals.inline_limit->count()) : std::nullopt};
}

}  // namespace

NodeStats CollectStats(Core& core) {
  NodeStats stats{.name = core.options().name,
                  .malformed_frames = core.network().malformed_frames,
                  .rules = core.rules().Stats(),
                  .windows = core.housekeeping().Stats(),
                  .join_memory_bytes = core.join_memory().used(),
                  .join_memory_limit = core.join_memory().limit()};
  for (const std::shared_ptr<Feed>& feed : core.directory().AllFeeds()) {
    stats.channels.push_back(StatsOf(*feed));
  }
  for (const auto& [id, query] : core.queries()) {
    // A query that runs wholly on another node is counted there.
    if (query->in_place() && query->direct() == nullptr)
      stats.subscribers.push_back(query->Stats());
  }
  const auto is_the_users = [](const auto& row) { return !IsSystemName(row.name); };
  std::ranges::stable_partition(stats.channels, is_the_users);
  std::ranges::stable_partition(stats.rules, is_the_users);
  return stats;
}

}  // namespace dquob
