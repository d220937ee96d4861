#ifndef DQUOB_TESTS_SIMULATOR_ENV_SIMULATED_LOOP_H_
#define DQUOB_TESTS_SIMULATOR_ENV_SIMULATED_LOOP_H_

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "base/loop.h"
#include "tests/simulator/env/dice.h"
#include "tests/simulator/env/processes.h"
#include "tests/simulator/env/timeline.h"

namespace dquob::sim {

// A node's loop, whose turns are steps of the timeline. Like a thread, it takes some microseconds
// to wake. It also owns the node's descriptors, which are only numbers.
class SimulatedLoop final : public Loop, public std::enable_shared_from_this<SimulatedLoop> {
 public:
  // `origin` is what the node's clock shows when the timeline begins.
  SimulatedLoop(Timeline& timeline, Processes& processes, Instant origin, Dice dice)
      : timeline_(timeline), processes_(processes), origin_(origin), dice_(dice) {}

  absl::Status Start(Work after_each_turn) override;
  void Stop() override;
  void Post(Work work) override;
  void At(Instant time, Work work) override;
  void Call(const std::function<void(Work release)>& work) override;
  void Watch(int fd, Work on_readable) override;
  void Unwatch(int fd) override { watched_.erase(fd); }

  int NewDescriptor() { return ++last_descriptor_; }
  void SetReadable(int fd, bool is_readable);

  // `observer` stands for an application's thread that waits in Next. It is called after each turn,
  // and whenever a descriptor has become readable, watched or not. It may be null.
  void Observe(Work observer) { observer_ = std::move(observer); }

 private:
  void PlanTurn();
  void Turn();
  void TellObserver();

  Timeline& timeline_;
  Processes& processes_;
  const Instant origin_;
  Dice dice_;

  enum class State : uint8_t { kNew, kIdle, kInTurn, kStopped };
  State state_ = State::kNew;
  Nanos next_turn_ = Nanos::max();
  Nanos time_to_wake_{1};
  Work after_each_turn_;
  Work observer_;

  std::vector<Work> posted_;
  std::multimap<Instant, Work> timers_;
  int last_descriptor_ = 0;
  std::map<int, Work> watched_;
  std::set<int> readable_;
};

}  // namespace dquob::sim

#endif  // DQUOB_TESTS_SIMULATOR_ENV_SIMULATED_LOOP_H_
