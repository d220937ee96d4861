#ifndef DQUOB_QUERY_JOIN_CHAIN_H_
#define DQUOB_QUERY_JOIN_CHAIN_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "query/join/plan.h"
#include "query/join/stage.h"
#include "query/join/workspace.h"

namespace dquob::join {

// A join's stages, of which those that ProbePlan describes can change places.
class Chain {
 public:
  // All three outlive it.
  Chain(const JoinPlan& plan, Workspace& work, Successor& results);

  std::span<const std::unique_ptr<Stage>> stages() const { return stages_; }
  // The stage whose right side `input` is; null for the first input.
  Stage* StageOf(size_t input) const { return by_input_[input]; }

  // Takes the row of `input` that is in the workspace's tuple.
  void Add(size_t input) {
    if (Stage* stage = by_input_[input]) return stage->AddRight();
    stages_.front()->AddLeft();
  }

  // Puts the probes in `order`, between events, and neither gives nor loses a result. Settle must
  // follow. Gives false, and changes nothing, if it would need more than `room` bytes meanwhile.
  bool Reorder(std::span<const size_t> order, uint64_t room);

  // Makes a new chain alike to the one whose entries its stages are about to inherit.
  void Resemble(Chain& previous);

 private:
  using Stages = std::vector<std::unique_ptr<Stage>>;

  Stages Build(size_t first, std::span<const StagePlan> plans, Successor& next);
  bool Refill(size_t first, const Stages& stages, uint64_t room);
  void Index();

  const JoinPlan& plan_;
  Workspace& work_;
  Successor& results_;
  std::vector<size_t> order_;
  std::vector<StagePlan> replanned_;  // Empty while the order is the plan's.
  Stages stages_;
  std::vector<Stage*> by_input_;
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_CHAIN_H_
