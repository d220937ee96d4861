// The cost model: how long a query's results would take to reach their subscriber, for each node
// that could run it. These are pure functions. Times are in seconds, and sizes in bytes.
#ifndef DQUOB_INTROSPECT_COST_MODEL_H_
#define DQUOB_INTROSPECT_COST_MODEL_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace dquob {

// A link, in the direction of the events.
struct Hop {
  double capacity = 0;  // Bytes a second; 0 if it is not known, and then it sets no limit.
  double traffic = 0;   // Bytes a second that it carries already.
  double delay = 0;     // One way, with no queue.
};

// A node on the path from the channels' origin to the subscriber.
struct Site {
  std::string node;
  bool can_run = false;  // Whether it has every function and action that the query calls.
  // Of whatever else the answer depends on. Sites that differ in it may answer differently.
  uint64_t digest = 0;
  uint32_t workers = 1;
  uint32_t subscribers = 0;
  double utilisation = 0;   // The share of its workers' time that is taken.
  double slowdown = 1;      // Of a worker, by whatever else wants the cores.
  bool has_events = false;  // Whether the channels' events come here anyway.
  Hop hop;                  // From the site before.
};

// What a query does with a channel's events, as a trial found.
struct Workload {
  uint32_t events = 0;  // In the trial.
  double rate = 0;      // Events a second.
  double event_bytes = 0;
  // The share that passes the cheap terms, which can run upstream of the rest, and its mean size.
  double admitted = 1;
  double admitted_bytes = 0;
  double pass_probability = 1;  // Results for each event.
  double result_bytes = 0;
  double query_time = 0;   // For each event.
  double action_time = 0;  // For each result.
};

// The papers' t_q without its overhead: the mean work that an event brings.
inline double WorkPerEvent(const Workload& load) {
  return load.query_time + load.action_time * load.pass_probability;
}

// For one of a stream of `rate` events a second to cross a link, queueing included.
double TransferTime(const Hop& hop, double bytes, double rate);

// The three parts of effective real time.
struct Prediction {
  double to_site = 0;
  double at_site = 0;
  double to_sink = 0;

  double ert() const { return to_site + at_site + to_sink; }
};

// With the query at `path[site]`. The path runs from the origin to the subscriber.
Prediction Predict(std::span<const Site> path, size_t site, const Workload& load);

// The site that is nearest to the subscriber, bar the subscriber's own, and can run the query; or
// else the subscriber's. A query goes there unless there is a reason.
size_t UsualSite(std::span<const Site> path);

struct SiteChoice {
  size_t site = 0;
  size_t usual = 0;
  // For each site; empty for one that cannot be asked for, or might not give the usual answer.
  std::vector<std::optional<Prediction>> predictions;
};

// Chooses among the origin, the usual site and the subscriber, of a path with two sites or more. It
// leaves the usual one only for a gain that is larger than the noise in what was measured.
SiteChoice ChooseSite(std::span<const Site> path, const Workload& load);

// The path as it would be without a subscription that is running at `path[site]`. Predictions for
// that subscription then count its load once.
std::vector<Site> WithoutOwnLoad(std::span<const Site> path, size_t site, const Workload& load);

// What the results of a query at `path[site]` add, in all, to the times of the subscribers of each
// later relay that has the events anyway, by sharing its link with them.
double DelayToOthers(std::span<const Site> path, size_t site, const Workload& load);

// Whether the choice could depend on the capacity of the last link, which takes time to measure.
bool LastLinkMatters(std::span<const Site> path, const Workload& load);

}  // namespace dquob

#endif  // DQUOB_INTROSPECT_COST_MODEL_H_
