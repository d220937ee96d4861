#include "quoblet/protocol/stats_messages.h"

#include <algorithm>

#include "quoblet/protocol/findings.h"
#include "quoblet/protocol/remark.h"

namespace dquob {
namespace {

// The model's arithmetic stays finite on such numbers.
double Sane(double figure) { return figure > 0 ? std::min(figure, 1e15) : 0; }

// FlatBuffers may have an optional type of its own.
template <typename From, typename To>
void CopyOptional(const From& from, To& to) {
  if (!from) return;
  const auto value = *from;
  to = value;
}

// Each pair of structs has the same members.
template <typename To, typename From>
To CopyCosts(const From& from) {
  To to;
  to.query_ns = from.query_ns;
  to.action_ns = from.action_ns;
  to.overhead_ns = from.overhead_ns;
  CopyOptional(from.source_ns, to.source_ns);
  CopyOptional(from.sink_ns, to.sink_ns);
  CopyOptional(from.predicted_ert_ns, to.predicted_ert_ns);
  CopyOptional(from.measured_ert_ns, to.measured_ert_ns);
  return to;
}

template <typename To, typename From>
To CopyLink(const From& from) {
  To to;
  to.id = from.id;
  to.peer = from.peer;
  to.endpoint = from.endpoint;
  to.streams = from.streams;
  to.bytes_in = from.bytes_in;
  to.bytes_out = from.bytes_out;
  to.backlog_bytes = from.backlog_bytes;
  to.lost = from.lost;
  to.rate_in = Sane(from.rate_in);
  to.rate_out = Sane(from.rate_out);
  CopyOptional(from.capacity, to.capacity);
  CopyOptional(from.round_trip_ns, to.round_trip_ns);
  CopyOptional(from.latency_ns, to.latency_ns);
  CopyOptional(from.clock_offset_ns, to.clock_offset_ns);
  to.shared_memory = from.shared_memory;
  return to;
}

template <typename To, typename From>
To CopyWorkload(const From& from) {
  To to;
  to.events = from.events;
  to.rate = Sane(from.rate);
  to.event_bytes = Sane(from.event_bytes);
  to.admitted = from.admitted > 1e-9 ? std::min(from.admitted, 1.0) : 0;
  to.admitted_bytes = Sane(from.admitted_bytes);
  to.pass_probability = Sane(from.pass_probability);
  to.result_bytes = Sane(from.result_bytes);
  to.query_time = Sane(from.query_time);
  to.action_time = Sane(from.action_time);
  return to;
}

// All but its link.
template <typename To, typename From>
To CopySite(const From& from) {
  To to;
  to.node = from.node;
  to.can_run = from.can_run;
  to.digest = from.digest;
  to.workers = from.workers;
  to.subscribers = from.subscribers;
  to.utilisation = Sane(from.utilisation);
  to.slowdown = std::max(Sane(from.slowdown), 1.0);
  to.has_events = from.has_events;
  return to;
}

template <typename To, typename From>
To CopyCounters(const From& from) {
  To to;
  to.events_in = from.events_in;
  to.bytes_in = from.bytes_in;
  to.events_out = from.events_out;
  to.bytes_out = from.bytes_out;
  to.pass_probability = from.pass_probability;
  to.query_ns = from.query_ns;
  to.action_ns = from.action_ns;
  to.mean_service_ns = from.mean_service_ns;
  to.queued_events = from.queued_events;
  to.queued_bytes = from.queued_bytes;
  to.lost = from.lost;
  to.errors = from.errors;
  to.deferred = from.deferred;
  return to;
}

template <typename To, typename From>
To CopyWindow(const From& from) {
  To to;
  to.id = from.id;
  to.rule_name = from.rule_name;
  to.channel = from.channel;
  to.alias = from.alias;
  to.kind = from.kind;
  CopyOptional(from.horizon_ns, to.horizon_ns);
  to.rate = from.rate;
  CopyOptional(from.size, to.size);
  to.held = from.held;
  to.bytes = from.bytes;
  to.received = from.received;
  to.matched = from.matched;
  to.unmatched = from.unmatched;
  to.late = from.late;
  to.evicted = from.evicted;
  CopyOptional(from.progress_ns, to.progress_ns);
  to.ended = from.ended;
  to.holds_back = from.holds_back;
  to.miss_probability = from.miss_probability;
  to.warning = from.warning;
  return to;
}

template <typename Row>
Row& AddRow(std::vector<std::unique_ptr<Row>>& rows, const Counters& counters) {
  Row& row = *rows.emplace_back(std::make_unique<Row>());
  row.counters = std::make_unique<wire::CountersT>(CopyCounters<wire::CountersT>(counters));
  return row;
}

Counters FromWire(const std::unique_ptr<wire::CountersT>& counters) {
  return counters != nullptr ? CopyCounters<Counters>(*counters) : Counters();
}

std::unique_ptr<wire::CostsT> ToWire(const Costs& costs) {
  return std::make_unique<wire::CostsT>(CopyCosts<wire::CostsT>(costs));
}

Costs FromWire(const std::unique_ptr<wire::CostsT>& costs) {
  return costs != nullptr ? CopyCosts<Costs>(*costs) : Costs();
}

}  // namespace

std::unique_ptr<wire::WorkloadT> ToWire(const Workload& load) {
  return std::make_unique<wire::WorkloadT>(CopyWorkload<wire::WorkloadT>(load));
}

Workload FromWire(const wire::WorkloadT& load) { return CopyWorkload<Workload>(load); }

std::unique_ptr<wire::FindingsT> ToWire(const Findings& findings) {
  auto result = std::make_unique<wire::FindingsT>();
  for (const Site& site : findings.path) {
    wire::SiteT& copy =
        *result->sites.emplace_back(std::make_unique<wire::SiteT>(CopySite<wire::SiteT>(site)));
    copy.link_capacity = site.hop.capacity;
    copy.link_traffic = site.hop.traffic;
    copy.link_delay = site.hop.delay;
  }
  if (findings.load) result->workload = ToWire(*findings.load);
  result->is_known = findings.is_known;
  result->why_fixed = findings.why_fixed;
  result->moved = findings.moved;
  result->no_trial = findings.no_trial;
  CopyOptional(findings.measured_ert_ns, result->measured_ert_ns);
  return result;
}

absl::StatusOr<Findings> FromWire(const wire::FindingsT* findings) {
  if (findings == nullptr || findings->sites.empty()) {
    return absl::DataLossError("the peer sent malformed findings");
  }
  Findings result{.no_trial = findings->no_trial,
                  .is_known = findings->is_known,
                  .why_fixed = AsRemark(findings->why_fixed),
                  .moved = AsRemark(findings->moved)};
  for (const std::unique_ptr<wire::SiteT>& site : findings->sites) {
    result.path.push_back(CopySite<Site>(*site));
    result.path.back().hop = {.capacity = site->link_capacity >= 1 ? Sane(site->link_capacity) : 0,
                              .traffic = Sane(site->link_traffic),
                              .delay = Sane(site->link_delay)};
  }
  if (findings->workload) result.load = FromWire(*findings->workload);
  CopyOptional(findings->measured_ert_ns, result.measured_ert_ns);
  return result;
}

std::unique_ptr<wire::StatsT> ToWire(const NodeStats& stats) {
  auto result = std::make_unique<wire::StatsT>();
  result->name = stats.name;
  result->malformed_frames = stats.malformed_frames;
  for (const ChannelStats& channel : stats.channels) {
    wire::ChannelStatsT& row = AddRow(result->channels, channel.counters);
    row.name = channel.name;
    row.readers = channel.readers;
    row.ended = channel.ended;
    row.inline_ns = channel.inline_ns;
    CopyOptional(channel.inline_limit_ns, row.inline_limit_ns);
  }
  for (const RuleStats& rule : stats.rules) {
    wire::RuleStatsT& row = AddRow(result->rules, rule.counters);
    row.name = rule.name;
    row.text = rule.text;
    row.enabled = rule.enabled;
    row.waiting = rule.waiting;
    row.costs = ToWire(rule.costs);
  }
  for (const SubscriberStats& subscriber : stats.subscribers) {
    wire::SubscriberStatsT& row = AddRow(result->subscribers, subscriber.counters);
    row.peer = subscriber.peer;
    row.text = subscriber.text;
    row.on_slow = subscriber.on_slow;
    row.id = subscriber.id;
    row.moved = subscriber.moved;
    row.costs = ToWire(subscriber.costs);
  }
  for (const WindowStats& window : stats.windows) {
    result->windows.push_back(
        std::make_unique<wire::WindowStatsT>(CopyWindow<wire::WindowStatsT>(window)));
  }
  result->memory_bytes = stats.memory_bytes;
  result->memory_limit = stats.memory_limit;
  result->join_memory_bytes = stats.join_memory_bytes;
  result->join_memory_limit = stats.join_memory_limit;
  for (const LinkStats& link : stats.links) {
    result->links.push_back(std::make_unique<wire::LinkStatsT>(CopyLink<wire::LinkStatsT>(link)));
  }
  return result;
}

absl::StatusOr<NodeStats> FromWire(const wire::StatsT* stats) {
  if (stats == nullptr) return absl::DataLossError("the peer sent a malformed reply");
  NodeStats result{.name = stats->name, .malformed_frames = stats->malformed_frames};
  for (const auto& row : stats->channels) {
    result.channels.push_back(
        {row->name, row->readers, row->ended, FromWire(row->counters), row->inline_ns});
    CopyOptional(row->inline_limit_ns, result.channels.back().inline_limit_ns);
  }
  for (const auto& row : stats->rules) {
    result.rules.push_back(
        {row->name, row->text, row->enabled, FromWire(row->counters), row->waiting});
    result.rules.back().costs = FromWire(row->costs);
  }
  for (const auto& row : stats->subscribers) {
    result.subscribers.push_back({row->peer, row->text, row->on_slow, FromWire(row->counters)});
    result.subscribers.back().id = row->id;
    result.subscribers.back().moved = AsRemark(row->moved);
    result.subscribers.back().costs = FromWire(row->costs);
  }
  for (const auto& row : stats->windows) result.windows.push_back(CopyWindow<WindowStats>(*row));
  result.memory_bytes = stats->memory_bytes;
  result.memory_limit = stats->memory_limit;
  result.join_memory_bytes = stats->join_memory_bytes;
  result.join_memory_limit = stats->join_memory_limit;
  for (const auto& row : stats->links) result.links.push_back(CopyLink<LinkStats>(*row));
  return result;
}

}  // namespace dquob
