#include "quoblet/cost_messages.h"

#include <algorithm>

#include "quoblet/surveyor.h"

namespace dquob {
namespace {

// The model's arithmetic stays finite on such numbers.
double Sane(double figure) { return figure > 0 ? std::min(figure, 1e15) : 0; }

// FlatBuffers may have an optional type of its own.
template <typename From, typename To>
void CopyFigure(const From& from, To& to) {
  if (!from) return;
  const double value = *from;
  to = value;
}

// Each pair of structs has the same members.
template <typename To, typename From>
To CopyCosts(const From& from) {
  To to;
  to.query_ns = from.query_ns;
  to.action_ns = from.action_ns;
  to.overhead_ns = from.overhead_ns;
  CopyFigure(from.source_ns, to.source_ns);
  CopyFigure(from.sink_ns, to.sink_ns);
  CopyFigure(from.predicted_ert_ns, to.predicted_ert_ns);
  CopyFigure(from.measured_ert_ns, to.measured_ert_ns);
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
  CopyFigure(from.capacity, to.capacity);
  CopyFigure(from.round_trip_ns, to.round_trip_ns);
  CopyFigure(from.latency_ns, to.latency_ns);
  CopyFigure(from.clock_offset_ns, to.clock_offset_ns);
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

}  // namespace

std::unique_ptr<wire::FindingsT> ToWire(const Findings& findings) {
  auto result = std::make_unique<wire::FindingsT>();
  for (const Site& site : findings.path) {
    wire::SiteT& copy =
        *result->sites.emplace_back(std::make_unique<wire::SiteT>(CopySite<wire::SiteT>(site)));
    copy.link_capacity = site.hop.capacity;
    copy.link_traffic = site.hop.traffic;
    copy.link_delay = site.hop.delay;
  }
  if (findings.load) {
    result->workload =
        std::make_unique<wire::WorkloadT>(CopyWorkload<wire::WorkloadT>(*findings.load));
  }
  result->no_trial = findings.no_trial;
  CopyFigure(findings.measured_ert_ns, result->measured_ert_ns);
  return result;
}

absl::StatusOr<Findings> FromWire(const wire::FindingsT* findings) {
  if (findings == nullptr || findings->sites.empty()) {
    return absl::DataLossError("the peer sent malformed findings");
  }
  Findings result{.no_trial = findings->no_trial};
  for (const std::unique_ptr<wire::SiteT>& site : findings->sites) {
    result.path.push_back(CopySite<Site>(*site));
    result.path.back().hop = {.capacity = site->link_capacity >= 1 ? Sane(site->link_capacity) : 0,
                              .traffic = Sane(site->link_traffic),
                              .delay = Sane(site->link_delay)};
  }
  if (findings->workload) result.load = CopyWorkload<Workload>(*findings->workload);
  CopyFigure(findings->measured_ert_ns, result.measured_ert_ns);
  return result;
}

void CopyCostsAndLinks(const NodeStats& from, wire::StatsT& to) {
  const auto copy = [](const Costs& costs) {
    return std::make_unique<wire::CostsT>(CopyCosts<wire::CostsT>(costs));
  };
  for (size_t i = 0; i < from.rules.size(); ++i) to.rules[i]->costs = copy(from.rules[i].costs);
  for (size_t i = 0; i < from.subscribers.size(); ++i) {
    to.subscribers[i]->costs = copy(from.subscribers[i].costs);
    to.subscribers[i]->id = from.subscribers[i].id;
  }
  for (const LinkStats& link : from.links) {
    to.links.push_back(std::make_unique<wire::LinkStatsT>(CopyLink<wire::LinkStatsT>(link)));
  }
}

void CopyCostsAndLinks(const wire::StatsT& from, NodeStats& to) {
  const auto copy = [](const std::unique_ptr<wire::CostsT>& costs) {
    return costs != nullptr ? CopyCosts<Costs>(*costs) : Costs();
  };
  for (size_t i = 0; i < from.rules.size(); ++i) to.rules[i].costs = copy(from.rules[i]->costs);
  for (size_t i = 0; i < from.subscribers.size(); ++i) {
    to.subscribers[i].costs = copy(from.subscribers[i]->costs);
    to.subscribers[i].id = from.subscribers[i]->id;
  }
  for (const auto& link : from.links) to.links.push_back(CopyLink<LinkStats>(*link));
}

}  // namespace dquob
