#ifndef DQUOB_QUERY_JOIN_PROBE_SAMPLER_H_
#define DQUOB_QUERY_JOIN_PROBE_SAMPLER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "channels/countdown.h"
#include "query/adapt/ordering.h"
#include "query/expr/compiled.h"
#include "query/join/key.h"
#include "query/join/plan.h"
#include "query/join/workspace.h"

namespace dquob::join {

// Follows a row of the hub now and then, and tells the ordering how many matches it has in each
// other input, among the rows that are held and the events that follow.
class ProbeSampler {
 public:
  // Both outlive it.
  ProbeSampler(const ProbePlan& plan, Workspace& work);

  // Is shown each row that passes its input's filter.
  void See(size_t input, const Row& row) {
    if (hub_) {
      Follow(input, row);
    } else if (input == plan_.hub && countdown_.Due()) {
      Begin(row);
    }
  }

 private:
  struct Probe {
    const StagePlan& plan;
    KeyReader hub_key;
    KeyReader own_key;
    std::optional<expr::Condition> gate;
    std::optional<expr::Condition> condition;

    // For the row that is followed.
    std::optional<std::string> key;  // Nothing if it can match nothing.
    Wide low = 0;
    Wide high = 0;
    double candidates = 0;  // With its key, and within its bound.
    double matches = 0;
  };

  void Begin(const Row& row);
  void Follow(size_t input, const Row& row);
  void LookBack(Probe& probe);
  void Try(Probe& probe, const Row& row, double weight);
  bool IsComplete(const Probe& probe) const;
  void End();

  const ProbePlan& plan_;
  Workspace& work_;
  std::vector<Probe> probes_;
  std::vector<expr::RowInput> inputs_;
  Countdown countdown_;

  std::optional<Event> hub_;  // The row that is followed.
  Instant began_;
  uint64_t followed_ = 0;  // Events since.
  uint64_t tried_ = 0;
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_PROBE_SAMPLER_H_
