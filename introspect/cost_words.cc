#include "introspect/cost_words.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "base/status.h"
#include "schemas/formats/text/units.h"

namespace dquob {
namespace {

std::string TimeText(double seconds) { return FormatNanoseconds(seconds * 1e9); }

std::string SizeText(double bytes) {
  return FormatBytes(static_cast<uint64_t>(std::clamp(bytes, 0.0, 1e18)));
}

const char* RoleOf(std::span<const Site> path, size_t site) {
  if (site + 1 == path.size()) return "the sink";
  return site == 0 ? "the source" : "the relay";
}

std::string BusyText(const Site& site, const Site& better) {
  if (site.slowdown > 1.2 * better.slowdown) return "other work has its cores";
  return absl::StrFormat("its workers are %.0f%% busy, with %d subscriber%s",
                         100 * site.utilisation, site.subscribers,
                         site.subscribers == 1 ? "" : "s");
}

// The largest part of what `site` loses to `better`.
std::string Obstacle(const SiteChoice& choice, std::span<const Site> path, const Workload& load,
                     size_t site, size_t better) {
  const Prediction own = choice.predictions[site].value_or(Prediction());
  const Prediction other = choice.predictions[better].value_or(Prediction());
  const double on_workers = own.at_site - other.at_site;
  if (on_workers > own.ert() - other.ert() - on_workers) return BusyText(path[site], path[better]);

  // The links between the two carry events for the later site, and results for the earlier.
  const bool carries_events = site > better;
  const double bytes = carries_events ? load.admitted_bytes : load.result_bytes;
  const double rate = load.rate * (carries_events ? load.admitted : load.pass_probability);
  const auto between = path.subspan(std::min(site, better) + 1)
                           .first(std::max(site, better) - std::min(site, better));
  const Hop& slowest = std::ranges::max_element(between, {}, [&](const Site& each) {
                         return TransferTime(each.hop, bytes, rate) - each.hop.delay;
                       })->hop;
  return Cat(SizeText(bytes * rate), "/s of ", carries_events ? "events" : "results",
             " would cross a link of ", SizeText(slowest.capacity), "/s",
             slowest.traffic * 10 > slowest.capacity
                 ? Cat(" that carries ", SizeText(slowest.traffic), "/s already")
                 : "");
}

}  // namespace

std::string ReasonFor(const SiteChoice& choice, std::span<const Site> path, const Workload& load) {
  const auto ert = [&](size_t site) {
    return choice.predictions[site].value_or(Prediction()).ert();
  };
  std::optional<size_t> rival;
  for (size_t site = 0; site < path.size(); ++site) {
    if (site == choice.site || !choice.predictions[site]) continue;
    if (!rival || ert(site) < ert(*rival)) rival = site;
  }
  if (choice.site != choice.usual) rival = choice.usual;
  if (!rival) {
    return "no other node has its functions and actions, and would give the same answer";
  }
  const std::string both = Cat("results should take ", TimeText(ert(choice.site)), ", against ",
                               TimeText(ert(*rival)), " at ", RoleOf(path, *rival));
  if (ert(*rival) < 0.9 * ert(choice.site) - 100e-6) {
    return Cat(both, ", but one copy of the events will serve all the relay's subscribers");
  }
  if (ert(*rival) < 1.1 * ert(choice.site) + 100e-6) return Cat(both, ", which is much the same");
  return Cat(both, ", where ", Obstacle(choice, path, load, *rival, choice.site));
}

std::string ReasonForMove(const SiteChoice& choice, std::span<const Site> path,
                          const Workload& load, size_t from) {
  const auto ert = [&](size_t site) {
    return TimeText(choice.predictions[site].value_or(Prediction()).ert());
  };
  return Cat("it was moved from ", RoleOf(path, from), ", where ",
             Obstacle(choice, path, load, from, choice.site), "; results should take ",
             ert(choice.site), ", against ", ert(from), " there");
}

std::string DescribePredictions(const SiteChoice& choice, std::span<const Site> path) {
  std::vector<std::string> parts;
  for (size_t site = 0; site < path.size(); ++site) {
    if (const std::optional<Prediction>& prediction = choice.predictions[site]) {
      parts.push_back(Cat(TimeText(prediction->ert()), " at ", RoleOf(path, site)));
    }
  }
  return absl::StrJoin(parts, ", ");
}

std::string DescribeWorkload(const Workload& load) {
  return absl::StrFormat(
      "t_query %s, t_action %s, P(query) %.3g, results of %s; from %d of %.0f events/s of %s",
      TimeText(load.query_time), TimeText(load.action_time), load.pass_probability,
      SizeText(load.result_bytes), load.events, load.rate, SizeText(load.event_bytes));
}

}  // namespace dquob
