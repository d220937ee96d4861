#ifndef DQUOB_QUERY_JOIN_WORKSPACE_H_
#define DQUOB_QUERY_JOIN_WORKSPACE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "channels/stamping.h"
#include "query/adapt/condition.h"
#include "query/expr/compiled.h"
#include "query/expr/event_budget.h"
#include "query/join/key.h"
#include "query/join/pending_gaps.h"
#include "query/join/reach.h"
#include "query/join/row.h"
#include "query/join/window.h"

namespace dquob::join {

class Stage;

// A Check, compiled.
struct Test {
  explicit Test(const Check& check)
      : is_empty(check.condition == nullptr), adaptive(check.adaptive) {
    if (check.condition != nullptr && adaptive == nullptr) fixed.emplace(check.condition);
  }

  bool is_empty;
  std::optional<expr::Condition> fixed;
  std::shared_ptr<AdaptiveCondition> adaptive;
};

// What the stages of one join share.
struct Workspace {
  // `plan` outlives it.
  explicit Workspace(const JoinPlan& plan)
      : plan(plan), reach(plan, plan.stages.size()), tuple(plan.inputs.size()) {
    for (const InputPlan& input : plan.inputs)
      windows.push_back(std::make_unique<Window>(input.gauge));
  }

  // These apply to `tuple`, and note any failure.
  bool Passes(Test& test) {
    return test.is_empty || (test.fixed ? Passes(*test.fixed) : Passes(*test.adaptive));
  }
  template <typename Condition>
  bool Passes(Condition& condition) {
    if (condition.Test(tuple.row())) return true;
    if (!condition.error().ok()) NoteFailure(condition.error());
    return false;
  }
  std::optional<Key> KeyOf(KeyReader& reader) {
    std::optional<Key> key = reader.Read(tuple.row());
    if (!key) NoteFailure(reader.error());
    return key;
  }
  std::optional<std::string_view> KeyBytesOf(KeyReader& reader) {
    const std::optional<std::string_view> key = reader.ReadBytes(tuple.row());
    if (!key) NoteFailure(reader.error());
    return key;
  }

  [[gnu::noinline]] void NoteFailure(const absl::Status& status) {
    if (!status.ok()) failures.push_back(status);
  }

  uint64_t Bytes() const {
    uint64_t bytes = 0;
    for (const auto& window : windows) bytes += window->bytes();
    return bytes;
  }

  // As for the thread's EventBudget. What is refused is reported as one Gap. Refilling is no
  // event's doing, and is never refused.
  bool MayTryPair() { return Allows(&expr::EventBudget::MayTryPair); }
  bool MayMatch() { return Allows(&expr::EventBudget::MayMatch); }
  bool Allows(bool (expr::EventBudget::*ask)()) {
    expr::EventBudget* budget = expr::EventBudget::Current();
    if (budget == nullptr || last_refilled != nullptr || (budget->*ask)()) return true;
    cut_short_by = budget->stopped_by();
    return false;
  }

  void Lose(Loss loss, size_t input, uint64_t count = 1, std::optional<Progress> until = {}) {
    pending_gaps.Add(loss, input, windows[input]->gauge(), count, until);
  }

  // Gap::until, for lost rows of `input` that are no later than `newest`. A lost row holds back no
  // progress, so this covers the events that could yet have matched it, as well as its results.
  Progress Until(size_t input, Progress newest) const {
    Progress until = reach.Of(input, newest, plan.lead);
    for (const size_t lead : plan.stand_ins) Raise(until, reach.Of(input, newest, lead));
    for (size_t other = 0; other < windows.size(); ++other) {
      if (other == input || windows[other]->ended() || plan.inputs[other].window.standing())
        continue;
      Raise(until, reach.Of(input, newest, other));
    }
    return until;
  }

  const JoinPlan& plan;
  const Reach reach;
  std::vector<std::unique_ptr<Window>> windows;  // By input.
  Tuple tuple;
  // While new stages are given the rows of old ones: the last, whose matches are not news.
  const Stage* last_refilled = nullptr;
  // Whether the join should settle although no progress has come.
  bool unsettled = false;
  PendingGaps pending_gaps;
  uint64_t Limits::*cut_short_by = nullptr;  // If that has not yet been reported.
  std::vector<absl::Status> failures;        // Of user functions, not yet reported.
};

}  // namespace dquob::join

#endif  // DQUOB_QUERY_JOIN_WORKSPACE_H_
