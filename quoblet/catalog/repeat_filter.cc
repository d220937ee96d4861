#include "quoblet/catalog/repeat_filter.h"

#include <algorithm>
#include <utility>

namespace dquob {

bool RepeatFilter::Admits(Route route, uint64_t epoch, uint64_t sequence) {
  Lead& lead = LeadOf(route, epoch);
  if (route != lead.route) {
    if (sequence <= lead.last) return false;
    lead = {.route = route, .first = lead.last + 1};
  }
  lead.last = std::max(lead.last, sequence);
  return sequence >= lead.first;
}

RepeatFilter::Lead& RepeatFilter::LeadOf(Route route, uint64_t epoch) {
  if (const auto found = recent_.find(epoch); found != recent_.end()) return found->second;
  const auto old = older_.find(epoch);
  const Lead lead = old != older_.end() ? old->second : Lead{.route = route};
  if (recent_.size() == kProducersRemembered) older_ = std::exchange(recent_, {});
  return recent_[epoch] = lead;
}

}  // namespace dquob
