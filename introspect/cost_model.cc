#include "introspect/cost_model.h"

#include <algorithm>

namespace dquob {
namespace {

// Past this utilisation the queueing formula gives way to a backlog that grows.
constexpr double kSaturation = 0.9;
// A backlog that grows has no mean, so it is charged as it would stand after this long.
constexpr double kOverloadHorizon = 5;
// Waking a worker.
constexpr double kHandOff = 30e-6;
// What another site must gain on the usual one: a share of its time, and a time.
constexpr double kLeastGainShare = 0.1;
constexpr double kLeastGain = 100e-6;

// The mean wait for a server with a fixed `service` time and random arrivals (M/D/1).
double QueueingTime(double service, double utilisation) {
  const double stable = std::min(utilisation, kSaturation);
  return service * stable / (2 * (1 - stable)) + (utilisation - stable) * kOverloadHorizon;
}

double TimeAt(const Site& site, const Workload& load) {
  const double workers = std::max<uint32_t>(site.workers, 1);
  // A result pays for a whole action, and for the work that is done only on admitted events.
  const double query = load.query_time / (load.admitted > 0 ? load.admitted : 1);
  const double service = (query + load.action_time) * site.slowdown;
  const double own = load.rate * WorkPerEvent(load) * site.slowdown;
  // A rule runs on one worker at a time, however many there are.
  const double utilisation = std::max(own, site.utilisation + own / workers);
  // An event wakes all its subscribers at once, and the newest is served last.
  const double others = site.subscribers * service / workers;
  const double ahead = load.rate > 0 ? std::min(others, site.utilisation / load.rate) : 0;
  return kHandOff + ahead + QueueingTime(service / workers, utilisation) + service;
}

// Whether the results that would pass through `relay` outweigh one copy of the events for all its
// subscribers. Each alone does better to pass it by, so without this none would ever take the copy.
bool CopyPaysOff(const Site& relay, const Workload& load) {
  const double events = load.rate * load.admitted * load.admitted_bytes;
  const double results = load.rate * load.pass_probability * load.result_bytes;
  const double passing = std::min(relay.hop.traffic, relay.subscribers * results);
  return passing + results >= events &&
         relay.hop.traffic + events < kSaturation * relay.hop.capacity;
}

bool IsWorthLeaving(double usual, double other) {
  return usual - other > std::max(kLeastGain, kLeastGainShare * usual);
}

}  // namespace

double TransferTime(const Hop& hop, double bytes, double rate) {
  if (hop.capacity <= 0) return hop.delay;
  const double service = bytes / hop.capacity;
  return hop.delay + QueueingTime(service, (hop.traffic + rate * bytes) / hop.capacity) + service;
}

Prediction Predict(std::span<const Site> path, size_t site, const Workload& load) {
  Prediction prediction{.at_site = TimeAt(path[site], load)};
  for (size_t i = 1; i <= site; ++i) {
    const double rate = path[i].has_events ? 0 : load.rate * load.admitted;
    prediction.to_site += TransferTime(path[i].hop, load.admitted_bytes, rate);
  }
  for (size_t i = site + 1; i < path.size(); ++i) {
    const Hop& hop = path[i].hop;
    prediction.to_sink += TransferTime(hop, load.result_bytes, load.rate * load.pass_probability);
    // The event itself goes first.
    if (path[i].has_events)
      prediction.to_sink += TransferTime(hop, load.admitted_bytes, 0) - hop.delay;
  }
  return prediction;
}

size_t UsualSite(std::span<const Site> path) {
  for (size_t site = path.size() - 1; site-- > 0;) {
    if (path[site].can_run) return site;
  }
  return path.size() - 1;
}

SiteChoice ChooseSite(std::span<const Site> path, const Workload& load) {
  const size_t usual = UsualSite(path);
  SiteChoice choice{.site = usual, .usual = usual};
  choice.predictions.resize(path.size());
  const Prediction at_usual = choice.predictions[usual].emplace(Predict(path, usual, load));
  const double usual_ert = at_usual.ert();
  double best_ert = usual_ert;
  for (const size_t site : {size_t{0}, path.size() - 1}) {
    if (!path[site].can_run || path[site].digest != path[usual].digest) continue;
    const Prediction there = choice.predictions[site].emplace(Predict(path, site, load));
    double ert = there.ert();
    if (site < usual && CopyPaysOff(path[usual], load)) {
      ert = std::max(ert, usual_ert - at_usual.at_site + there.at_site);
    }
    if (ert >= best_ert || !IsWorthLeaving(usual_ert, ert)) continue;
    best_ert = ert;
    choice.site = site;
  }
  return choice;
}

std::vector<Site> WithoutOwnLoad(std::span<const Site> path, size_t site, const Workload& load) {
  std::vector<Site> rest(path.begin(), path.end());
  const auto take = [](double& figure, double own) { figure = std::max(figure - own, 0.0); };
  Site& host = rest[site];
  take(host.utilisation,
       load.rate * WorkPerEvent(load) * host.slowdown / std::max<uint32_t>(host.workers, 1));
  for (size_t i = site + 1; i < rest.size(); ++i) {
    take(rest[i].hop.traffic, load.rate * load.pass_probability * load.result_bytes);
  }
  // The events would still come to a relay that has other subscribers.
  size_t first = site;
  for (; first > 0 && (first + 1 == rest.size() || rest[first].subscribers <= 1); --first) {
    take(rest[first].hop.traffic, load.rate * load.admitted * load.admitted_bytes);
    rest[first].has_events = false;
  }
  for (size_t i = first; i < rest.size(); ++i)
    rest[i].subscribers -= rest[i].subscribers > 0 ? 1 : 0;
  return rest;
}

double DelayToOthers(std::span<const Site> path, size_t site, const Workload& load) {
  double total = 0;
  for (const Site& relay : path.subspan(site + 1)) {
    if (!relay.has_events) continue;
    Hop shared = relay.hop;
    shared.traffic += load.rate * load.pass_probability * load.result_bytes;
    total += relay.subscribers * (TransferTime(shared, load.admitted_bytes, 0) -
                                  TransferTime(relay.hop, load.admitted_bytes, 0));
  }
  return total;
}

bool LastLinkMatters(std::span<const Site> path, const Workload& load) {
  // A slow link favours the sink only if results outweigh events, and a fast one only if its
  // workers are the quicker.
  if (load.pass_probability * load.result_bytes > load.admitted * load.admitted_bytes) return true;
  std::vector<Site> unlimited(path.begin(), path.end());
  unlimited.back().hop.capacity = 0;
  return ChooseSite(unlimited, load).site == path.size() - 1;
}

}  // namespace dquob
