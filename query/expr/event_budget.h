#ifndef DQUOB_QUERY_EXPR_EVENT_BUDGET_H_
#define DQUOB_QUERY_EXPR_EVENT_BUDGET_H_

#include <cstdint>
#include <utility>

#include "dquob/limits.h"

namespace dquob::expr {

// The work that a rule may do for one item. Whoever runs a filter makes one for each call, and
// every expression and join that runs on that thread meanwhile draws on it. So a join cannot
// multiply the limit by its rows.
class EventBudget {
 public:
  explicit EventBudget(const Limits& limits)
      : limits_(limits), outer_(std::exchange(current_, this)) {}
  EventBudget(const EventBudget&) = delete;
  EventBudget& operator=(const EventBudget&) = delete;
  ~EventBudget() { current_ = outer_; }

  // Null if there is none. Each evaluation then has the default limits to itself.
  static EventBudget* Current() { return current_; }
  static const Limits& CurrentLimits() {
    static constexpr Limits kDefaults;
    return current_ != nullptr ? current_->limits_ : kDefaults;
  }

  // False once Limits::work is passed.
  bool Spend(uint64_t steps) {
    steps_ += steps;
    return steps_ <= limits_.work;
  }

  uint64_t steps() const { return steps_; }

  void CountResult(uint64_t bytes) { result_bytes_ += bytes; }
  // Whether a join may compare one more pair of rows, and pass on one more match. After a refusal,
  // every call is refused.
  bool MayTryPair() {
    return stopped_by_ == nullptr && (Spend(kStepsPerPair) || Stop(&Limits::work));
  }
  bool MayMatch() {
    if (stopped_by_ != nullptr) return false;
    if (result_bytes_ > limits_.work_memory) return Stop(&Limits::work_memory);
    return ++matches_ <= limits_.fan_out || Stop(&Limits::fan_out);
  }
  // The limit behind the refusals; null if there have been none.
  uint64_t Limits::*stopped_by() const { return stopped_by_; }

 private:
  static constexpr uint64_t kStepsPerPair = 16;

  bool Stop(uint64_t Limits::*limit) {
    stopped_by_ = limit;
    return false;
  }

  static inline thread_local EventBudget* current_ = nullptr;

  const Limits& limits_;
  EventBudget* const outer_;
  uint64_t steps_ = 0;
  uint64_t matches_ = 0;
  uint64_t result_bytes_ = 0;
  uint64_t Limits::*stopped_by_ = nullptr;
};

}  // namespace dquob::expr

#endif  // DQUOB_QUERY_EXPR_EVENT_BUDGET_H_
