#include "cli/watch/series.h"

#include <initializer_list>
#include <span>
#include <string_view>

#include "base/status.h"
#include "cli/watch/watcher.h"

namespace dquob::cli {
namespace {

struct Metric {
  std::string_view name;
  std::string_view column;
  std::string_view help;
};
using MetricList = std::span<const Metric>;

constexpr Metric kNodeMetrics[] = {
    {"workers", "workers", "Threads that run rules"},
    {"utilisation_ratio", "utilisation", "The share of the workers' time that is busy"},
    {"slowdown_ratio", "slowdown", "How much other work on its cores slows the node"},
    {"memory_bytes", "memory_bytes", "Held by queues"},
    {"memory_limit_bytes", "memory_limit", "The limit on what queues hold"},
    {"join_memory_bytes", "join_memory_bytes", "Held by joins and aggregates"},
    {"join_memory_limit_bytes", "join_memory_limit", "The limit on what joins and aggregates hold"},
    {"malformed_frames_total", "malformed_frames", "Frames from peers that could not be read"}};

constexpr Metric kFlowMetrics[] = {
    {"events_in_total", "events_in", "Events offered to it"},
    {"bytes_in_total", "bytes_in", "Bytes offered to it"},
    {"events_out_total", "events_out", "Events that it gave"},
    {"bytes_out_total", "bytes_out", "Bytes that it gave"},
    {"events_in_per_second", "event_rate_in", "Events offered to it in the last second"},
    {"bytes_in_per_second", "byte_rate_in", "Bytes offered to it in the last second"},
    {"events_out_per_second", "event_rate_out", "Events that it gave in the last second"},
    {"bytes_out_per_second", "byte_rate_out", "Bytes that it gave in the last second"},
    {"pass_probability", "pass_probability", "The share of events that passed, since it began"},
    {"query_seconds", "t_query", "Mean time in queries for each event in"},
    {"queued_events", "queued_events", "Events that are waiting"},
    {"queued_bytes", "queued_bytes", "Bytes that are waiting"},
    {"lost_events_total", "lost", "Events dropped from queues on this node"},
    {"errors_total", "errors", "Malformed records, and failures of actions and functions"}};

constexpr Metric kQueryMetrics[] = {
    {"saved_bytes", "bytes_saved", "Bytes in less bytes out, since it began"},
    {"action_seconds", "t_action", "Mean time in actions for each result"},
    {"latency_seconds", "measured_ert", "Mean time from publication to delivery"},
    {"predicted_latency_seconds", "predicted_ert", "The latency that the cost model expects"}};

constexpr Metric kChannelMetrics[] = {{"readers", "readers", "Rules and subscribers that read it"},
                                      {"ended", "ended", "1 once it has ended"}};

constexpr Metric kRuleMetrics[] = {{"enabled", "enabled", "1 while it is enabled"},
                                   {"waiting", "waiting", "1 while it waits for its channels"}};

constexpr Metric kWindowMetrics[] = {
    {"events_in_per_second", "rate", "Events that entered it in the last second"},
    {"size_rows", "size", "Rows allowed"},
    {"held_rows", "held", "Rows held"},
    {"held_bytes", "bytes", "What the rows that it holds cost"},
    {"horizon_seconds", "horizon", "The time that it is meant to cover"},
    {"miss_probability", "miss_probability", "The chance that a row is gone before its match"},
    {"matched_rows_total", "matched", "Rows that have been part of a match"},
    {"unmatched_rows_total", "unmatched", "Rows that are done with and never matched"},
    {"late_events_total", "late", "Events that came too late to count"},
    {"evicted_rows_total", "evicted", "Rows given up while they could still have matched"}};

struct LabelColumn {
  std::string_view label;
  std::string_view column;
};

void AddFamilies(const Snapshot& snapshot, Subject subject, std::string_view noun,
                 std::initializer_list<LabelColumn> labels, std::initializer_list<MetricList> lists,
                 std::vector<SeriesFamily>& families) {
  std::vector<std::pair<const SystemRow*, Series>> labelled;
  for (const SystemRow& row : snapshot.Of(subject)) {
    if (row.IsHousekeeping(subject)) continue;
    Series& series = labelled.emplace_back(&row, Series()).second;
    for (const auto& [label, column] : labels) series.labels.emplace_back(label, row.Text(column));
  }
  for (const MetricList list : lists) {
    for (const Metric& metric : list) {
      SeriesFamily family = {Cat("dquob_", noun, "_", metric.name), Cat(metric.help, ".")};
      for (const auto& [row, series] : labelled) {
        const std::optional<double> value = row->Number(metric.column);
        if (value) family.series.push_back({series.labels, *value});
      }
      if (!family.series.empty()) families.push_back(std::move(family));
    }
  }
}

}  // namespace

std::vector<SeriesFamily> SeriesOf(const Snapshot& snapshot) {
  const double seconds = absl::ToDoubleSeconds(snapshot.time - absl::UnixEpoch());
  std::vector<SeriesFamily> families;
  families.push_back(
      {"dquob_sample_timestamp_seconds", "When these figures were taken.", {{.value = seconds}}});
  AddFamilies(snapshot, Subject::kNode, "node", {{"node", "name"}}, {kNodeMetrics}, families);
  AddFamilies(snapshot, Subject::kChannel, "channel", {{"channel", "name"}},
              {kChannelMetrics, kFlowMetrics}, families);
  AddFamilies(snapshot, Subject::kRule, "rule", {{"rule", "name"}},
              {kRuleMetrics, kFlowMetrics, kQueryMetrics}, families);
  AddFamilies(snapshot, Subject::kSubscriber, "subscriber", {{"id", "id"}, {"peer", "peer"}},
              {kFlowMetrics, kQueryMetrics}, families);
  AddFamilies(snapshot, Subject::kWindow, "window",
              {{"channel", "channel"}, {"id", "window_id"}, {"rule", "rule_name"}},
              {kWindowMetrics}, families);
  return families;
}

}  // namespace dquob::cli
