// The cost model's findings, for people.
#ifndef DQUOB_INTROSPECT_COST_WORDS_H_
#define DQUOB_INTROSPECT_COST_WORDS_H_

#include <span>
#include <string>

#include "introspect/cost_model.h"

namespace dquob {

// Why the site was chosen, and what holds the best of the others back.
std::string ReasonFor(const SiteChoice& choice, std::span<const Site> path, const Workload& load);
// The same, for a query that leaves `path[from]`, which is not the chosen site.
std::string ReasonForMove(const SiteChoice& choice, std::span<const Site> path,
                          const Workload& load, size_t from);

// The predicted ERT at each site that has one: "1.20 ms at the source, 9.81 ms at the sink".
std::string DescribePredictions(const SiteChoice& choice, std::span<const Site> path);

std::string DescribeWorkload(const Workload& load);

}  // namespace dquob

#endif  // DQUOB_INTROSPECT_COST_WORDS_H_
