#ifndef DQUOB_QUOBLET_HOUSEKEEPING_H_
#define DQUOB_QUOBLET_HOUSEKEEPING_H_

#include <cstdint>
#include <memory>
#include <string>

#include "quoblet/stage.h"
#include "quoblet/ticker.h"

namespace dquob {

class Core;

// Looks after a node's rules that keep state. For the loop's thread only.
class Housekeeping {
 public:
  explicit Housekeeping(Core& core);

  // Call these after each Install. A stage is forgotten once it is destroyed.
  void WatchRule(const std::string& name, const std::shared_ptr<Stage>& stage);
  void WatchSubscription(uint64_t id, const Stages& stages);

 private:
  Core& core_;
  Ticker ticker_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_HOUSEKEEPING_H_
