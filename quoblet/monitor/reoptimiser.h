#ifndef DQUOB_QUOBLET_MONITOR_REOPTIMISER_H_
#define DQUOB_QUOBLET_MONITOR_REOPTIMISER_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "query/compiler.h"
#include "quoblet/dataflow/engine.h"

namespace dquob {

class Housekeeping;
class OrderingBoard;
class SystemChannel;

// Has a node's queries sampled, and reports on `sys.orders` what other orders would save. It
// changes none: that is up to the housekeeping rules. It sets a timer only once there are new
// samples, and never on a node that lets no clock affect it. For the loop's thread only.
class Reoptimiser {
 public:
  explicit Reoptimiser(Engine& engine);

  // Gives the node its channel, rule and action.
  absl::Status AddToNode(Housekeeping& housekeeping);

  // Call these before each Install.
  void WatchRule(const std::string& name, CompiledRule& rule);
  // With `carries_on`, the rules take up the orders of those that the subscription has now.
  void WatchSubscription(uint64_t id, std::span<CompiledRule> rules, bool carries_on);

  // Publishes a report on each ordering that has enough new samples.
  void Report();

  OrderingBoard& board() { return *board_; }

 private:
  void Watch(const std::string& name, CompiledRule& rule, bool every_ordering);
  void ReportSoon();

  Engine& engine_;
  // Null until AddToNode.
  const std::shared_ptr<std::unique_ptr<Doorbell>> doorbell_ =
      std::make_shared<std::unique_ptr<Doorbell>>();
  const std::shared_ptr<OrderingBoard> board_;
  std::shared_ptr<SystemChannel> channel_;
  bool was_rung_ = false;
  bool timer_is_set_ = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_MONITOR_REOPTIMISER_H_
