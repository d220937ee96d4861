#ifndef DQUOB_QUOBLET_SERVER_PRODUCER_TEAM_H_
#define DQUOB_QUOBLET_SERVER_PRODUCER_TEAM_H_

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"

namespace dquob {

absl::Status CheckProducerCount(uint64_t producers);

// The producers of a run whose number is declared, such as the ranks of a parallel job. Each has an
// id, and may come back under it after a lost session.
class ProducerTeam {
 public:
  explicit ProducerTeam(uint32_t size) : size_(size) {}

  uint32_t size() const { return size_; }
  // Whether all have joined, whatever has become of them since.
  bool is_complete() const { return has_finished_.size() == size_; }
  bool HasPlaceFor(uint64_t id) const { return !is_complete() || has_finished_.contains(id); }

  void Join(uint64_t id) { has_finished_.try_emplace(id, false); }
  void Finish(uint64_t id) { has_finished_.at(id) = true; }

  // These two are for when none is connected. One that has failed ends the wait for the others,
  // since those that came next might be the first of a job that has been started again.
  bool IsOver() const { return is_complete() || CountFinished() < has_finished_.size(); }
  // A clean end if its results are there, but for what the Gaps of the lost producers say.
  absl::Status Outcome() const;

 private:
  size_t CountFinished() const;

  uint32_t size_;
  absl::flat_hash_map<uint64_t, bool> has_finished_;  // By id.
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SERVER_PRODUCER_TEAM_H_
