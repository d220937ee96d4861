#include "quoblet/server/producer_team.h"

#include <algorithm>

#include "base/status.h"

namespace dquob {

absl::Status CheckTeam(uint64_t producers, std::string_view job) {
  constexpr size_t kMostJobBytes = 255;
  if (job.size() > kMostJobBytes)
    return Invalid("the name of a job can have at most ", kMostJobBytes, " bytes");
  constexpr uint64_t kMostProducers = uint64_t{1} << 20;
  if (producers <= kMostProducers) return absl::OkStatus();
  return Invalid("a run can have at most ", kMostProducers, " producers, not ", producers);
}

size_t ProducerTeam::CountFinished() const {
  return std::ranges::count_if(has_finished_, [](const auto& entry) { return entry.second; });
}

absl::Status ProducerTeam::Outcome() const {
  const size_t finished = CountFinished();
  if (is_complete() && finished > 0) return absl::OkStatus();
  return absl::UnavailableError(Cat("of the run's ", identity_.size, " producers, ",
                                    has_finished_.size(), " came and ", finished, " finished"));
}

}  // namespace dquob
