#include "cli/commands/cost_stats.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "absl/strings/str_format.h"
#include "base/status.h"

namespace dquob::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

void AddFigure(JsonObject& json, std::string_view key, std::optional<double> figure) {
  figure ? json.Number(key, *figure) : json.Null(key);
}

std::string TimeCell(std::optional<double> ns) {
  if (!ns || *ns == 0) return "-";
  return Cat(*ns < 0 ? "-" : "", FormatNanoseconds(std::abs(*ns)));
}

std::string RateCell(std::optional<double> bytes) {
  if (!bytes || !(*bytes >= 0)) return "-";
  return Cat(FormatBytes(static_cast<uint64_t>(std::min(*bytes, 1e18))), "/s");
}

void AddCostRow(const std::string& name, const Counters& counters, const Costs& costs, Rows& rows) {
  if (counters.events_in == 0) return;
  rows.push_back({name, TimeCell(costs.source_ns), TimeCell(costs.query_ns),
                  TimeCell(costs.action_ns), absl::StrFormat("%.3g", counters.pass_probability),
                  TimeCell(costs.overhead_ns), TimeCell(costs.sink_ns),
                  TimeCell(costs.predicted_ert_ns), TimeCell(costs.measured_ert_ns)});
}

std::string TableIfAny(const Rows& rows) {
  const std::string alignment = Cat("<", std::string(rows[0].size() - 1, '>'));
  return rows.size() > 1 ? Cat("\n", FormatTable(alignment, rows)) : "";
}

}  // namespace

JsonObject WithCosts(JsonObject json, const Costs& costs) {
  json.Number("t_query_ns", costs.query_ns)
      .Number("t_action_ns", costs.action_ns)
      .Number("t_overhead_ns", costs.overhead_ns);
  AddFigure(json, "t_source_ns", costs.source_ns);
  AddFigure(json, "t_sink_ns", costs.sink_ns);
  AddFigure(json, "predicted_ert_ns", costs.predicted_ert_ns);
  AddFigure(json, "measured_ert_ns", costs.measured_ert_ns);
  return json;
}

std::vector<JsonObject> LinksAsJson(const NodeStats& stats) {
  std::vector<JsonObject> links;
  for (const LinkStats& link : stats.links) {
    JsonObject& json = links.emplace_back();
    json.Count("id", link.id).Text("peer", link.peer);
    link.endpoint.empty() ? json.Null("endpoint") : json.Text("endpoint", link.endpoint);
    json.Count("streams", link.streams)
        .Count("bytes_in", link.bytes_in)
        .Count("bytes_out", link.bytes_out)
        .Number("byte_rate_in", link.rate_in)
        .Number("byte_rate_out", link.rate_out)
        .Count("backlog", link.backlog_bytes)
        .Count("lost", link.lost)
        .Flag("shared_memory", link.shared_memory);
    AddFigure(json, "capacity", link.capacity);
    AddFigure(json, "latency_ns", link.latency_ns);
    AddFigure(json, "round_trip_ns", link.round_trip_ns);
    AddFigure(json, "clock_offset_ns", link.clock_offset_ns);
  }
  return links;
}

std::string CostsAsText(const NodeStats& stats) {
  Rows costs = {{"COST OF", "T_SOURCE", "T_QUERY", "T_ACTION", "P(QUERY)", "T_OVERHEAD", "T_SINK",
                 "PREDICTED ERT", "MEASURED ERT"}};
  for (const RuleStats& rule : stats.rules) AddCostRow(rule.name, rule.counters, rule.costs, costs);
  for (const SubscriberStats& one : stats.subscribers) {
    AddCostRow(one.peer, one.counters, one.costs, costs);
  }
  Rows links = {{"LINK", "STREAMS", "IN", "OUT", "CAPACITY", "BACKLOG", "LOST", "LATENCY",
                 "ROUND TRIP", "CLOCK OFFSET", "TRANSPORT"}};
  for (const LinkStats& link : stats.links) {
    if (link.streams == 0) continue;
    links.push_back(
        {link.peer, FormatCount(link.streams), RateCell(link.rate_in), RateCell(link.rate_out),
         RateCell(link.capacity), FormatBytes(link.backlog_bytes), FormatCount(link.lost),
         TimeCell(link.latency_ns), TimeCell(link.round_trip_ns), TimeCell(link.clock_offset_ns),
         link.shared_memory ? "shared memory" : "socket"});
  }
  return Cat(TableIfAny(costs), TableIfAny(links));
}

}  // namespace dquob::cli
