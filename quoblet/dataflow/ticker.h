#ifndef DQUOB_QUOBLET_DATAFLOW_TICKER_H_
#define DQUOB_QUOBLET_DATAFLOW_TICKER_H_

#include <memory>
#include <set>

#include "base/loop.h"

namespace dquob {

class RunningRule;

// Gives rules that keep state their Filter::Tick. It sets no timer while there are none. For the
// loop's thread only, and it must last until the loop stops.
class Ticker {
 public:
  explicit Ticker(Loop& loop) : loop_(loop) {}

  // Ticks `running_rule` until it ends, goes or is replaced by a rule that keeps no state.
  void Add(const std::shared_ptr<RunningRule>& running_rule);

 private:
  void SetTimer();
  void Tick();

  Loop& loop_;
  std::set<std::weak_ptr<RunningRule>, std::owner_less<>> running_rules_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_DATAFLOW_TICKER_H_
