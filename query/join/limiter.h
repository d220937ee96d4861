#ifndef DQUOB_QUERY_JOIN_LIMITER_H_
#define DQUOB_QUERY_JOIN_LIMITER_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "query/join/pending_gaps.h"
#include "query/join/plan.h"
#include "query/join/workspace.h"
#include "query/state/memory_budget.h"

namespace dquob::join {

// Keeps a join's windows to their sizes and to the node's budget, by evicting their oldest rows.
class Limiter {
 public:
  // Both outlive it.
  Limiter(const JoinPlan& plan, Workspace& work);

  // Called between events, when no result is half made.
  void Enforce();
  bool enforces_sizes() const { return enforces_sizes_; }

  // What more the windows could hold and leave half of the free budget.
  uint64_t Room() const;

  void Inherit(Limiter& previous);

 private:
  void EnforceSizes();
  void KeepToHorizon(size_t input);
  void GiveUpBorrowed(size_t input);
  void MakeRoom();
  // Brings the gauges up to date, and gives what the windows hold.
  uint64_t Publish();
  // Whether the budget covers `bytes` in all, which it tries to arrange.
  bool Cover(uint64_t bytes);
  std::optional<size_t> ChooseVictim() const;
  // Gap::until, if the row is evicted.
  Progress Until(size_t input, const Row& row) const;
  void Evict(size_t input, Row& row, Loss why);

  const JoinPlan& plan_;
  Workspace& work_;
  const bool enforces_sizes_;
  MemoryAccount account_;
  uint64_t refusals_seen_;
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_LIMITER_H_
