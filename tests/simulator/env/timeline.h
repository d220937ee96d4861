#ifndef DQUOB_TESTS_SIMULATOR_ENV_TIMELINE_H_
#define DQUOB_TESTS_SIMULATOR_ENV_TIMELINE_H_

#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "base/clock.h"

namespace dquob::sim {

// Simulated time, which begins at zero, and all that is due in it.
class Timeline {
 public:
  using Step = std::function<void()>;

  Nanos now() const { return now_; }

  // Steps that are due together run in the order in which they were given.
  void At(Nanos time, Step step);
  void After(Nanos delay, Step step) { At(now_ + delay, std::move(step)); }

  // Takes steps until `done` holds, and says whether it did within `patience`. Not for a step.
  bool RunUntil(const std::function<bool()>& done, Nanos patience);
  void RunFor(Nanos duration);

  bool is_in_step() const { return is_in_step_; }
  // Whether so many steps were taken that something must be spinning. No more are taken then.
  bool is_exhausted() const { return steps_ >= kMaxSteps; }
  uint64_t steps() const { return steps_; }

 private:
  static constexpr uint64_t kMaxSteps = 3'000'000;

  struct Due {
    Nanos time;
    uint64_t order;
    Step step;
  };

  Nanos now_{0};
  std::vector<Due> heap_;
  uint64_t last_order_ = 0;
  uint64_t steps_ = 0;
  bool is_in_step_ = false;
};

}  // namespace dquob::sim

#endif  // DQUOB_TESTS_SIMULATOR_ENV_TIMELINE_H_
