#include "quoblet/monitor/stat_channels.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "base/status.h"
#include "dquob/record_builder.h"
#include "query/state/memory_budget.h"
#include "quoblet/monitor/costs.h"
#include "quoblet/monitor/observed.h"
#include "quoblet/monitor/stats.h"
#include "quoblet/placement/cost_collector.h"
#include "quoblet/subscriptions/subscription_part.h"

namespace dquob {
namespace {

constexpr Nanos kStatPeriod = std::chrono::seconds(1);
// Rules steer by this one, and each moment that they wait adds to the backlog.
constexpr Nanos kLinkPeriod = std::chrono::milliseconds(100);

constexpr char kNodeColumns[] = R"(
  name: string; workers: long; utilisation: double; slowdown: double;
  join_memory_bytes: long; join_memory_limit: long; malformed_frames: long;
  memory_bytes: long; memory_limit: long;)";
constexpr char kChannelColumns[] = R"(
  name: string; readers: long; ended: bool; inline_time: double; inline_limit: double = null;)";
constexpr char kCounterColumns[] = R"(
  events_in: long; bytes_in: long; events_out: long; bytes_out: long;
  event_rate_in: double = null; byte_rate_in: double = null;
  event_rate_out: double = null; byte_rate_out: double = null;
  pass_probability: double; queued_events: long; queued_bytes: long; lost: long; errors: long;
  deferred: long; t_query: double;)";
constexpr char kCostColumns[] = R"(
  t_action: double; t_overhead: double; t_source: double = null; t_sink: double = null;
  predicted_ert: double = null; measured_ert: double = null; bytes_saved: long;)";
constexpr char kLinkColumns[] = R"(
  id: long; peer: string; endpoint: string; streams: long; bytes_in: long; bytes_out: long;
  byte_rate_in: double; byte_rate_out: double; capacity: double = null; backlog: long; lost: long;
  latency: double = null; round_trip: double = null; clock_offset: double = null;
  shared_memory: bool;)";

std::optional<double> InSeconds(std::optional<double> ns) {
  return ns ? std::optional(*ns * 1e-9) : std::nullopt;
}

// Fills in the rows of one channel. It remembers one sample's counts, for the next one's rates.
class RowMaker {
 public:
  explicit RowMaker(const Schema& schema) : builder_(schema) {}

  void Begin(Instant now) {
    const Nanos elapsed = now - std::exchange(sampled_at_, now);
    seconds_ = std::chrono::duration<double>(elapsed).count();
    before_ = std::exchange(latest_, {});
    // Nobody has been reading, and a mean over all that time is not a present rate.
    if (elapsed > 5 * kStatPeriod || elapsed <= Nanos()) before_.clear();
  }

  RecordBuilder& Row() { return builder_; }

  RecordBuilder& Row(const std::string& key, const Counters& counters) {
    latest_[key] = counters;
    if (const auto before = before_.find(key); before != before_.end()) {
      const auto rate = [&](uint64_t Counters::*count) {
        const uint64_t earlier = std::min(before->second.*count, counters.*count);
        return static_cast<double>(counters.*count - earlier) / seconds_;
      };
      builder_.Set("event_rate_in", rate(&Counters::events_in))
          .Set("byte_rate_in", rate(&Counters::bytes_in))
          .Set("event_rate_out", rate(&Counters::events_out))
          .Set("byte_rate_out", rate(&Counters::bytes_out));
    }
    const auto events = static_cast<double>(std::max<uint64_t>(counters.events_in, 1));
    return builder_.Set("events_in", counters.events_in)
        .Set("bytes_in", counters.bytes_in)
        .Set("events_out", counters.events_out)
        .Set("bytes_out", counters.bytes_out)
        .Set("pass_probability", counters.pass_probability)
        .Set("queued_events", counters.queued_events)
        .Set("queued_bytes", counters.queued_bytes)
        .Set("lost", counters.lost)
        .Set("errors", counters.errors)
        .Set("deferred", counters.deferred)
        .Set("t_query", static_cast<double>(counters.query_ns) * 1e-9 / events);
  }

  RecordBuilder& Row(const std::string& key, const Counters& counters, const Costs& costs) {
    return Row(key, counters)
        .Set("t_action", costs.action_ns * 1e-9)
        .Set("t_overhead", costs.overhead_ns * 1e-9)
        .Set("t_source", InSeconds(costs.source_ns))
        .Set("t_sink", InSeconds(costs.sink_ns))
        .Set("predicted_ert", InSeconds(costs.predicted_ert_ns))
        .Set("measured_ert", InSeconds(costs.measured_ert_ns))
        .Set("bytes_saved", counters.bytes_in - std::min(counters.bytes_in, counters.bytes_out));
  }

 private:
  RecordBuilder builder_;
  Instant sampled_at_;
  double seconds_ = 0;
  std::map<std::string, Counters> before_;
  std::map<std::string, Counters> latest_;
};

void SampleNode(const Observed& node, RowMaker& maker, SystemRows& rows) {
  const NodeLoad load = node.costs.Load();
  rows.push_back(maker.Row()
                     .Set("name", node.settings.options.name)
                     .Set("workers", node.settings.options.workers.value_or(0))
                     .Set("utilisation", load.utilisation)
                     .Set("slowdown", load.slowdown)
                     .Set("join_memory_bytes", node.compiler.join_memory().used())
                     .Set("join_memory_limit", node.compiler.join_memory().limit())
                     .Set("memory_bytes", node.settings.memory->used())
                     .Set("memory_limit", node.settings.memory->limit())
                     .Set("malformed_frames", node.network.malformed_frames.load())
                     .Finish());
}

void SampleChannels(const Observed& node, RowMaker& maker, SystemRows& rows) {
  for (const ChannelStats& channel : CollectChannels(node)) {
    rows.push_back(maker.Row(channel.name, channel.counters)
                       .Set("name", channel.name)
                       .Set("readers", channel.readers)
                       .Set("ended", channel.ended)
                       .Set("inline_time", channel.inline_ns * 1e-9)
                       .Set("inline_limit", InSeconds(channel.inline_limit_ns))
                       .Finish());
  }
}

void SampleRules(const Observed& node, RowMaker& maker, SystemRows& rows) {
  for (const RuleStats& rule : CollectRules(node, CostReader(node))) {
    rows.push_back(maker.Row(rule.name, rule.counters, rule.costs)
                       .Set("name", rule.name)
                       .Set("enabled", rule.enabled)
                       .Set("waiting", !rule.waiting.empty())
                       .Finish());
  }
}

void SampleSubscribers(const Observed& node, RowMaker& maker, SystemRows& rows) {
  for (const SubscriberStats& one : CollectSubscribers(node, CostReader(node))) {
    rows.push_back(maker.Row(Cat(one.id), one.counters, one.costs)
                       .Set("id", one.id)
                       .Set("peer", one.peer)
                       .Set("text", one.text)
                       .Set("on_slow", one.on_slow)
                       .Set("only_watches", node.subscriptions.Find(one.id)->OnlyWatches())
                       .Finish());
  }
}

void SampleLinks(const Observed& node, RowMaker& maker, SystemRows& rows) {
  node.network.hurry_until = node.network.Now() + kStatPeriod;
  const CostReader costs(node);
  for (const LinkStats& link : costs.links()) {
    if (!link.endpoint.empty()) maker.Row().Set("endpoint", link.endpoint);
    rows.push_back(maker.Row()
                       .Set("id", link.id)
                       .Set("peer", link.peer)
                       .Set("streams", link.streams)
                       .Set("bytes_in", link.bytes_in)
                       .Set("bytes_out", link.bytes_out)
                       .Set("byte_rate_in", link.rate_in)
                       .Set("byte_rate_out", link.rate_out)
                       .Set("capacity", link.capacity)
                       .Set("backlog", link.backlog_bytes)
                       .Set("lost", link.lost)
                       .Set("latency", InSeconds(link.latency_ns))
                       .Set("round_trip", InSeconds(link.round_trip_ns))
                       .Set("clock_offset", InSeconds(link.clock_offset_ns))
                       .Set("shared_memory", link.shared_memory)
                       .Finish());
  }
}

struct StatChannel {
  std::string_view name;
  std::string table;
  void (*sample)(const Observed&, RowMaker&, SystemRows&);
  Nanos period = kStatPeriod;
};

}  // namespace

std::vector<SystemChannelSpec> StatChannels(const Observed& node) {
  const std::vector<StatChannel> channels = {
      {"sys.node", Cat("Node {", kNodeColumns), SampleNode},
      {"sys.channels", Cat("Channel {", kChannelColumns, kCounterColumns), SampleChannels},
      {"sys.rules",
       Cat("Rule { name: string; enabled: bool; waiting: bool;", kCounterColumns, kCostColumns),
       SampleRules},
      {"sys.subscribers",
       Cat("Subscriber { id: long; peer: string; text: string; on_slow: string;", kCounterColumns,
           kCostColumns, "only_watches: bool;"),
       SampleSubscribers},
      {"sys.links", Cat("Link {", kLinkColumns), SampleLinks, kLinkPeriod}};

  std::vector<SystemChannelSpec> specs;
  for (const StatChannel& each : channels) {
    SystemChannelSpec& spec = specs.emplace_back(SystemChannelSpec{
        each.name, Schema::FromText(Cat("namespace dquob.sys; table ", each.table, "}")),
        each.period});
    if (!spec.schema.ok()) continue;
    spec.sample = [&node, maker = std::make_shared<RowMaker>(*spec.schema), sample = each.sample](
                      Instant now, SystemRows& rows) {
      maker->Begin(now);
      sample(node, *maker, rows);
    };
  }
  return specs;
}

}  // namespace dquob
