#ifndef DQUOB_QUOBLET_SERVER_PRODUCER_TEAM_H_
#define DQUOB_QUOBLET_SERVER_PRODUCER_TEAM_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"

namespace dquob {

absl::Status CheckTeam(uint64_t producers, std::string_view job);

// The producers of a run whose number is declared, such as the ranks of a parallel job. Each has an
// id, and may come back under it after a lost session.
class ProducerTeam {
 public:
  // What all the producers of one team have in common.
  struct Identity {
    uint32_t size = 0;
    std::string job;
    // The family of the channel in which their run began, if that has gone.
    std::optional<uint64_t> began_in;
  };

  explicit ProducerTeam(Identity identity) : identity_(std::move(identity)) {}

  const Identity& identity() const { return identity_; }
  bool Has(uint64_t id) const { return has_finished_.contains(id); }
  // Whether all have joined, whatever has become of them since.
  bool is_complete() const { return has_finished_.size() == identity_.size; }

  void Join(uint64_t id) { has_finished_.try_emplace(id, false); }
  void Finish(uint64_t id) { has_finished_.at(id) = true; }

  // These two are for when none is connected. One that has failed ends the wait for the others,
  // since those that came next might be the first of a job that has been started again.
  bool IsOver() const { return is_complete() || CountFinished() < has_finished_.size(); }
  // A clean end if its results are there, but for what the Gaps of the lost producers say.
  absl::Status Outcome() const;

 private:
  size_t CountFinished() const;

  Identity identity_;
  absl::flat_hash_map<uint64_t, bool> has_finished_;  // By id.
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SERVER_PRODUCER_TEAM_H_
