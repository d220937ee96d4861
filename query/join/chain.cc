#include "query/join/chain.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>

namespace dquob::join {
namespace {

std::unique_ptr<Stage> MakeStage(const Stage::Setting& setting) {
  if (setting.plan.semi) return MakeSemiStage(setting);
  if (setting.plan.pick == Pick::kAll) return MakeMatchStage(setting);
  return setting.plan.pick == Pick::kOneToOne ? MakePairStage(setting) : MakePickStage(setting);
}

}  // namespace

Chain::Chain(const JoinPlan& plan, Workspace& work, Successor& results)
    : plan_(plan),
      work_(work),
      results_(results),
      order_(plan.probes ? plan.probes->pairs.size() : 0),
      stages_(Build(plan.first, plan.stages, results)) {
  std::iota(order_.begin(), order_.end(), 0);
  Index();
}

Chain::Stages Chain::Build(size_t first, std::span<const StagePlan> plans, Successor& next) {
  std::vector<size_t> left_inputs = {first};
  for (const StagePlan& plan : plans) left_inputs.push_back(plan.input);
  Stages stages(plans.size());
  for (size_t i = plans.size(); i-- > 0;) {
    left_inputs.pop_back();
    const Stage::Setting setting{plans[i], work_, i + 1 < plans.size() ? *stages[i + 1] : next,
                                 left_inputs};
    stages[i] = MakeStage(setting);
  }
  return stages;
}

void Chain::Index() {
  by_input_.assign(plan_.inputs.size(), nullptr);
  for (const auto& stage : stages_) by_input_[stage->input()] = stage.get();
}

bool Chain::Reorder(std::span<const size_t> order, uint64_t room) {
  if (!plan_.probes || std::ranges::equal(order, order_)) return true;
  const size_t count = order.size();
  const bool as_planned = std::ranges::is_sorted(order);
  std::vector<StagePlan> replanned;
  if (!as_planned) replanned = plan_.probes->replan(order);
  const size_t first = as_planned ? plan_.first : plan_.probes->hub;
  Stages stages =
      Build(first, std::span(as_planned ? plan_.stages : std::as_const(replanned)).first(count),
            count < stages_.size() ? *stages_[count] : results_);

  work_.last_refilled = stages.back().get();
  const bool fits = Refill(first, stages, room);
  work_.last_refilled = nullptr;
  if (!fits) return false;
  std::ranges::move(stages, stages_.begin());
  replanned_ = std::move(replanned);
  order_.assign(order.begin(), order.end());
  Index();
  return true;
}

// A result to come is made of events to come and of rows that are held, whatever the order. So the
// windows have all that the new stages need. Right sides go first, and so find nothing to match.
bool Chain::Refill(size_t first, const Stages& stages, uint64_t room) {
  const uint64_t before = work_.Bytes();
  const auto refill = [&](size_t input, Stage& stage) {
    for (Row* row = work_.windows[input]->oldest(); row != nullptr; row = row->newer) {
      work_.tuple.Set(input, row);
      input == first ? stage.AddLeft() : stage.AddRight();
      if (work_.Bytes() - before > room) return false;
    }
    return true;
  };
  return std::ranges::all_of(stages,
                             [&](const auto& stage) { return refill(stage->input(), *stage); }) &&
         refill(first, *stages.front());
}

void Chain::Resemble(Chain& previous) {
  constexpr uint64_t kAnyRoom = std::numeric_limits<uint64_t>::max();
  const std::optional<ProbePlan>& own = plan_.probes;
  const std::optional<ProbePlan>& other = previous.plan_.probes;
  if (own && other && own->hub == other->hub && order_.size() == previous.order_.size()) {
    Reorder(previous.order_, kAnyRoom);
    return;
  }
  std::vector<size_t> as_planned = previous.order_;
  std::ranges::sort(as_planned);
  previous.Reorder(as_planned, kAnyRoom);
}

}  // namespace dquob::join
