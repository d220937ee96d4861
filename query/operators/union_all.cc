#include "query/operators/union_all.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "query/operators/inner_emitter.h"

namespace dquob {
namespace {

class UnionAll final : public Filter {
 public:
  explicit UnionAll(std::vector<UnionBranch> branches) {
    for (size_t branch = 0; branch < branches.size(); ++branch) {
      for (size_t input = 0; input < branches[branch].inputs; ++input) {
        routes_.push_back({.branch = branch, .input = input});
      }
      filters_.push_back(std::move(branches[branch].filter));
    }
    state_.branches.resize(branches.size());
    state_.open = branches.size();
  }

  void Consume(size_t input, Item item, Emitter& out) override {
    const Route route = routes_[input];
    Filter* filter = filters_[route.branch].get();
    if (state_.open == 0 || state_.branches[route.branch].ended) return;
    if (filter == nullptr) {
      Merge(route.branch, std::move(item), out);
      return;
    }
    InnerEmitter inner(out, [&](Item&& result) { Merge(route.branch, std::move(result), out); });
    filter->Consume(route.input, std::move(item), inner);
  }

  void Tick(Instant now, Emitter& out) override {
    for (size_t i = 0; state_.open > 0 && i < filters_.size(); ++i) {
      if (filters_[i] == nullptr || state_.branches[i].ended) continue;
      InnerEmitter inner(out, [&](Item&& result) { Merge(i, std::move(result), out); });
      filters_[i]->Tick(now, inner);
    }
  }

  void HeardIdle(size_t input, Instant when) override {
    const Route route = routes_[input];
    if (Filter* filter = filters_[route.branch].get()) filter->HeardIdle(route.input, when);
  }

  void Inherit(Filter& previous) override {
    auto* before = dynamic_cast<UnionAll*>(&previous);
    if (before == nullptr) return;
    state_ = before->state_;
    for (size_t i = 0; i < filters_.size(); ++i) {
      if (filters_[i] && before->filters_[i]) filters_[i]->Inherit(*before->filters_[i]);
    }
  }

  void Abandon(Emitter& out) override {
    for (size_t i = 0; state_.open > 0 && i < filters_.size(); ++i) {
      if (filters_[i] && !state_.branches[i].ended) filters_[i]->Abandon(out);
    }
  }

 private:
  struct Route {
    size_t branch;
    size_t input;  // Among the branch's own.
  };
  struct BranchState {
    Progress progress;
    bool ended = false;
  };
  struct State {
    std::vector<BranchState> branches;
    size_t open = 0;  // 0 once End has been emitted.
    Progress emitted;
    // For time and for step, a branch that is at the least. While it stays, so does the least.
    size_t behind_in_time = 0;
    size_t behind_in_step = 0;
  };

  void Merge(size_t index, Item&& item, Emitter& out) {
    BranchState& branch = state_.branches[index];
    if (const Progress* progress = item.progress()) {
      branch.progress.time_ns = std::max(branch.progress.time_ns, progress->time_ns);
      branch.progress.step = std::max(branch.progress.step, progress->step);
      Advance(out);
    } else if (const End* end = item.end()) {
      branch.ended = true;
      state_.open = end->status.ok() ? state_.open - 1 : 0;
      if (state_.open == 0) {
        out.Emit(std::move(item));
      } else {
        Advance(out);
      }
    } else {
      out.Emit(std::move(item));
    }
  }

  // The least of one clock over the open branches, of which there is one at least. The search goes
  // round from `behind`, and stops at any branch that has not moved on.
  int64_t Least(int64_t Progress::*clock, size_t& behind) const {
    const size_t count = state_.branches.size();
    std::optional<int64_t> least;
    for (size_t i = behind, seen = 0; seen < count && least != state_.emitted.*clock;
         ++seen, i = (i + 1) % count) {
      const BranchState& branch = state_.branches[i];
      if (branch.ended || (least && *least <= branch.progress.*clock)) continue;
      least = branch.progress.*clock;
      behind = i;
    }
    return least.value_or(state_.emitted.*clock);
  }

  void Advance(Emitter& out) {
    if (state_.open == 0) return;
    const Progress least{.time_ns = Least(&Progress::time_ns, state_.behind_in_time),
                         .step = Least(&Progress::step, state_.behind_in_step)};
    if (least == state_.emitted) return;
    state_.emitted = least;
    out.Emit(least);
  }

  std::vector<std::unique_ptr<Filter>> filters_;  // By branch.
  std::vector<Route> routes_;                     // By input.
  State state_;
};

}  // namespace

std::unique_ptr<Filter> MakeUnionAll(std::vector<UnionBranch> branches) {
  return std::make_unique<UnionAll>(std::move(branches));
}

}  // namespace dquob
