#include "quoblet/monitor/stats.h"

#include <algorithm>
#include <utility>

#include "introspect/window_channels.h"
#include "query/state/memory_budget.h"
#include "quoblet/monitor/costs.h"
#include "quoblet/monitor/observed.h"
#include "quoblet/rules/rule_book.h"
#include "quoblet/subscriptions/subscription_part.h"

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

template <typename Row>
std::vector<Row> UsersFirst(std::vector<Row> rows) {
  std::ranges::stable_partition(rows, [](const Row& row) { return !IsSystemName(row.name); });
  return rows;
}

}  // namespace

std::vector<ChannelStats> CollectChannels(const Observed& node) {
  std::vector<ChannelStats> channels;
  for (const std::shared_ptr<Feed>& feed : node.directory.AllFeeds()) {
    channels.push_back(StatsOf(*feed));
  }
  return UsersFirst(std::move(channels));
}

std::vector<RuleStats> CollectRules(const Observed& node, const CostReader& costs) {
  std::vector<RuleStats> rules = node.rules.Stats();
  for (RuleStats& rule : rules) {
    const std::shared_ptr<Feed> results = node.directory.Local(rule.name);
    const std::shared_ptr<RunningRule> running_rule =
        results != nullptr ? RuleOf(*results) : nullptr;
    if (running_rule != nullptr) rule.costs = costs.Of(*running_rule, rule.counters);
  }
  for (RuleStats& worker : node.directory.workers().Stats()) rules.push_back(std::move(worker));
  return UsersFirst(std::move(rules));
}

std::vector<SubscriberStats> CollectSubscribers(const Observed& node, const CostReader& costs) {
  std::vector<SubscriberStats> subscribers;
  for (const auto& [id, query] : node.subscriptions.parts()) {
    // A query that runs wholly on another node is counted there.
    if (!query->in_place() || query->direct() != nullptr) continue;
    SubscriberStats& stats = subscribers.emplace_back(query->Stats());
    stats.id = id;
    if (query->local() != nullptr) stats.costs = costs.Of(*query->local(), stats.counters);
  }
  return subscribers;
}

NodeStats CollectStats(const Observed& node, std::vector<WindowStats> windows) {
  const CostReader costs(node);
  return {.name = node.settings.options.name,
          .malformed_frames = node.network.malformed_frames,
          .channels = CollectChannels(node),
          .rules = CollectRules(node, costs),
          .subscribers = CollectSubscribers(node, costs),
          .windows = std::move(windows),
          .join_memory_bytes = node.compiler.join_memory().used(),
          .join_memory_limit = node.compiler.join_memory().limit(),
          .links = costs.links(),
          .memory_bytes = node.settings.memory->used(),
          .memory_limit = node.settings.memory->limit()};
}

}  // namespace dquob
