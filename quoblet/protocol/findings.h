#ifndef DQUOB_QUOBLET_PROTOCOL_FINDINGS_H_
#define DQUOB_QUOBLET_PROTOCOL_FINDINGS_H_

#include <optional>
#include <string>
#include <vector>

#include "introspect/cost_model.h"

namespace dquob {

// What the cost model needs to know of one query.
struct Findings {
  std::vector<Site> path;  // From the origin to the node that has them.
  std::optional<Workload> load;
  std::string no_trial;   // Why there is no `load`.
  bool is_known = false;  // `load` came with the survey, and no trial was run.
  std::string why_fixed;  // Why the query cannot be moved once it runs, if it cannot.
  // These two are of a running subscription with the same text, if one was looked for.
  std::optional<double> measured_ert_ns;
  std::string moved;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_PROTOCOL_FINDINGS_H_
