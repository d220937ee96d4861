#include "quoblet/monitor/costs.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <span>

#include "absl/strings/str_format.h"
#include "channels/session/outbound.h"
#include "channels/session/peer_link.h"
#include "introspect/cost_model.h"
#include "quoblet/dataflow/local_query.h"
#include "quoblet/monitor/observed.h"
#include "quoblet/placement/cost_collector.h"
#include "schemas/formats/text/units.h"

namespace dquob {
namespace {

double Each(uint64_t total, uint64_t count) {
  return count == 0 ? 0 : static_cast<double>(total) / static_cast<double>(count);
}

// A result waits for the slowest of its inputs.
std::optional<double> AgeOnArrival(const Feed& feed) {
  std::optional<double> oldest;
  for (const Feed* part : feed.Lineage())
    oldest = std::max(oldest, part->channel()->age_ns()->value());
  return oldest;
}

// The terms that concern this node, and the ERT up to the making of a result.
Costs CostsHere(const Counters& counters, std::span<const RunningRule* const> running_rules,
                const Feed& results, const NodeLoad& load) {
  Costs costs{.query_ns = Each(counters.query_ns, counters.events_in),
              .action_ns = Each(counters.action_ns, counters.events_out),
              .source_ns = AgeOnArrival(results)};
  if (counters.events_out == 0) return costs;

  double busy_ns = 0;
  double in_queries_ns = 0;
  for (const RunningRule* running_rule : running_rules) {
    const TaskTotals task = running_rule->task()->totals();
    busy_ns += Each(task.busy_ns, task.served);
    in_queries_ns += Each(task.busy_ns - std::min(task.busy_ns, task.action_ns), task.served);
  }
  costs.overhead_ns = std::max(0.0, counters.mean_service_ns - busy_ns);
  // The node's load includes this query's, so it brings no events of its own.
  const Site here{.workers = static_cast<uint32_t>(load.workers), .utilisation = load.utilisation};
  const Workload work{.query_time = in_queries_ns * 1e-9, .action_time = costs.action_ns * 1e-9};
  const double source_ns = costs.source_ns.value_or(0);
  costs.predicted_ert_ns =
      source_ns +
      (running_rules.empty() ? costs.query_ns : Predict({&here, 1}, 0, work).ert() * 1e9);
  costs.measured_ert_ns =
      source_ns + (running_rules.empty() ? costs.query_ns : counters.mean_service_ns);
  return costs;
}

double PredictTransferNs(const LinkFigures& link, double bytes) {
  const Hop hop{link.capacity.value_or(0), link.rate_out, link.bare_delay_ns * 1e-9};
  // A backlog that is there already need not be predicted.
  const double behind_backlog =
      TransferTime({.capacity = hop.capacity, .delay = hop.delay},
                   bytes + static_cast<double>(link.backlog_bytes), /*rate=*/0);
  const bool is_full =
      static_cast<double>(link.backlog_bytes) > 2 * bytes + hop.traffic * 2 * hop.delay;
  return 1e9 * (is_full ? behind_backlog : TransferTime(hop, bytes, /*rate=*/0));
}

LinkStats StatsOfLink(const PeerLink& link, const LinkFigures& figures) {
  return {.id = link.id(),
          .peer = link.peer(),
          .endpoint = link.endpoint(),
          .streams = figures.streams,
          .bytes_in = figures.bytes_in,
          .bytes_out = figures.bytes_out,
          .backlog_bytes = figures.backlog_bytes,
          .lost = figures.lost,
          .rate_in = figures.rate_in,
          .rate_out = figures.rate_out,
          .capacity = figures.capacity,
          .round_trip_ns = figures.round_trip_ns,
          .latency_ns = figures.latency_ns,
          .clock_offset_ns = figures.clock_offset_ns,
          .shared_memory = link.shares_memory()};
}

}  // namespace

void PassAgesOn(const LocalQuery& query) {
  auto* const out = dynamic_cast<Outbound*>(&query.sink());
  if (out == nullptr) return;
  std::vector<std::shared_ptr<const RecentMean>> origins;
  for (const Feed* feed : query.result().Lineage()) {
    if (!feed->Inputs()) origins.push_back(feed->channel()->age_ns());
  }
  out->SetOrigins(std::move(origins));
}

CostReader::CostReader(const Observed& node) {
  if (!node.settings.optimisations.introspect) return;
  load_ = node.costs.Load();
  for (const auto& [id, weak] : node.network.links) {
    const std::shared_ptr<PeerLink> link = weak.lock();
    if (link != nullptr)
      links_.push_back(StatsOfLink(*link, figures_[link.get()] = link->Figures()));
  }
}

Costs CostReader::Of(const RunningRule& rule, const Counters& counters) const {
  const RunningRule* const running_rule = &rule;
  return CostsHere(counters, {&running_rule, 1}, *rule.outputs().front(), load_);
}

Costs CostReader::Of(const LocalQuery& query, const Counters& counters) const {
  std::vector<const RunningRule*> running_rules;
  for (const auto& [name, running_rule] : query.running_rules())
    running_rules.push_back(running_rule.get());
  Costs costs = CostsHere(counters, running_rules, query.result(), load_);
  auto* const out = dynamic_cast<Outbound*>(&query.sink());
  if (out == nullptr) return costs;

  const Outbound::Times& times = out->times();
  const std::optional<double> age_ns = times.age_ns.value();
  costs.sink_ns = times.transfer_ns.value();
  costs.measured_ert_ns.reset();
  if (age_ns && costs.sink_ns) costs.measured_ert_ns = *age_ns + *costs.sink_ns;
  const auto link = figures_.find(&out->link());
  if (link != figures_.end() && costs.predicted_ert_ns) {
    *costs.predicted_ert_ns += PredictTransferNs(link->second, times.bytes.value().value_or(0));
  }
  return costs;
}

std::string ExplainCosts(const Observed& node, const RunningRule& rule) {
  const Counters counters = rule.counters();
  if (counters.events_in == 0) return "";
  const Costs costs = CostReader(node).Of(rule, counters);
  std::string text =
      absl::StrFormat("costs: t_query %s, t_action %s, P(query) %.3g, overhead %s\n",
                      FormatNanoseconds(costs.query_ns), FormatNanoseconds(costs.action_ns),
                      counters.pass_probability, FormatNanoseconds(costs.overhead_ns));
  if (costs.predicted_ert_ns && costs.measured_ert_ns) {
    absl::StrAppendFormat(&text, "ERT: %s predicted, %s measured\n",
                          FormatNanoseconds(*costs.predicted_ert_ns),
                          FormatNanoseconds(*costs.measured_ert_ns));
  }
  return text;
}

}  // namespace dquob
