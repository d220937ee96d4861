#include "query/join/wait_log.h"

#include <cstddef>
#include <utility>

namespace dquob::join {
namespace {

constexpr size_t kMostCohorts = 1024;

}  // namespace

void WaitLog::Tick(Instant now, int64_t newest) {
  if (!std::exchange(has_newcomers_, false)) return;
  if (cohorts_.size() == kMostCohorts) {
    // Every second cohort becomes part of the one after it.
    for (size_t i = 1; i < kMostCohorts / 2; ++i) cohorts_[i] = cohorts_[2 * i];
    cohorts_.resize(kMostCohorts / 2);
  }
  cohorts_.push_back({.number = next_number_++, .since = now, .newest = newest});
}

std::optional<WaitLog::Cohort> WaitLog::Take(Instant when) {
  std::optional<Cohort> last;
  for (; !cohorts_.empty() && cohorts_.front().since <= when; cohorts_.pop_front()) {
    last = cohorts_.front();
  }
  return last;
}

}  // namespace dquob::join
