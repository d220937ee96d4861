#ifndef DQUOB_QUOBLET_DATAFLOW_TICKER_H_
#define DQUOB_QUOBLET_DATAFLOW_TICKER_H_

#include <memory>
#include <vector>

#include "base/env.h"

namespace dquob {

class RunningRule;

// Gives rules that keep state their Filter::Tick. It sets no timer while there are none. For the
// loop's thread only, and it must last until the loop stops.
class Ticker {
 public:
  explicit Ticker(Env& env) : env_(env) {}

  // Ticks `rule` until it ends, goes or is replaced by a rule that keeps no state. It must
  // not be ticking already.
  void Add(const std::shared_ptr<RunningRule>& rule);

 private:
  void SetTimer();
  void Tick();

  Env& env_;
  std::vector<std::weak_ptr<RunningRule>> rules_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_DATAFLOW_TICKER_H_
