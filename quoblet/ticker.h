#ifndef DQUOB_QUOBLET_TICKER_H_
#define DQUOB_QUOBLET_TICKER_H_

#include <memory>
#include <set>

#include "channels/net/loop.h"

namespace dquob {

class Stage;

// Gives rules that keep state their Filter::Tick. It sets no timer while there are none. For the
// loop's thread only, and it must last until the loop stops.
class Ticker {
 public:
  explicit Ticker(Loop& loop) : loop_(loop) {}

  // Ticks `stage` until it ends, goes or is replaced by a rule that keeps no state.
  void Add(const std::shared_ptr<Stage>& stage);

 private:
  void SetTimer();
  void Tick();

  Loop& loop_;
  std::set<std::weak_ptr<Stage>, std::owner_less<>> stages_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_TICKER_H_
