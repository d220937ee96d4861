#ifndef DQUOB_QUOBLET_MONITOR_HOUSEKEEPING_H_
#define DQUOB_QUOBLET_MONITOR_HOUSEKEEPING_H_

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "dquob/extension.h"
#include "dquob/report.h"
#include "introspect/join_sampler.h"
#include "introspect/window_table.h"
#include "quoblet/dataflow/running_rule.h"
#include "quoblet/dataflow/ticker.h"
#include "quoblet/monitor/reoptimiser.h"
#include "quoblet/monitor/system_channel.h"
#include "quoblet/protocol/request.h"

namespace dquob {

class Core;
class CostCollector;

// A node's `sys.` channels and the rules that act on them. It also looks after the rules that keep
// state: it ticks them, and publishes what their windows have seen. It sets no timer on a node
// without joins, or on one that lets no clock affect its answers. For the loop's thread only.
class Housekeeping {
 public:
  explicit Housekeeping(Core& core);
  ~Housekeeping();

  // Opens the `sys.` channels and deploys the rules that read them, unless the node has
  // introspection off.
  void Start(const Done<>& done);
  // Ends those channels.
  void Close();

  // These three are for the parts that AddToNode calls.
  absl::StatusOr<std::shared_ptr<SystemChannel>> AddChannel(SystemChannelSpec spec);
  // Rules whose names begin with `sys.`, each ending in `;`. Users may replace or drop them.
  void AddRules(std::string_view text) { rules_text_ += text; }
  // An action that changes the node itself, and so is for deployed rules alone.
  absl::Status AddAction(Action action);

  // Whether AddRules was given a rule of that name, in any case.
  bool IsOwnRule(std::string_view name) const;
  // Refuses a subscription that calls one of AddAction's actions.
  absl::Status CheckSubscription(const Script& script) const;

  // Call these after each Install. A running_rule is forgotten once it is destroyed.
  void WatchRule(const std::string& name, const std::shared_ptr<RunningRule>& running_rule);
  void WatchSubscription(uint64_t id, const RunningRules& running_rules);

  // Publishes, on every channel, the rows that are due at `now`.
  void Sample(Instant now);
  // For a node that sets no timers: publishes how things stand, and resizes no window.
  void Report();

  std::vector<WindowStats> Stats() const;
  Reoptimiser& reoptimiser() { return reoptimiser_; }
  CostCollector& cost_collector() { return *cost_collector_; }

 private:
  struct Watched {
    std::weak_ptr<RunningRule> running_rule;
    std::unique_ptr<JoinSampler> sampler;
  };

  // Gives the node all its channels, rules and actions.
  absl::Status AddToNode();
  absl::Status AddWindowChannels();
  void Watch(std::string name, const std::shared_ptr<RunningRule>& running_rule, bool carries_on);
  void ForgetDestroyed();
  void SampleWindows(Instant now);
  void WakeAt(Instant due);

  Core& core_;
  std::vector<std::shared_ptr<SystemChannel>> channels_;
  std::string rules_text_;
  std::vector<std::string> rule_names_;
  std::vector<std::string> action_names_;
  Reoptimiser reoptimiser_{core_};

  const std::unique_ptr<CostCollector> cost_collector_;
  Ticker ticker_;
  const std::shared_ptr<WindowTable> windows_ = std::make_shared<WindowTable>();
  std::list<Watched> watched_;  // In the order in which they came.
  std::map<std::weak_ptr<RunningRule>, std::list<Watched>::iterator, std::owner_less<>> by_rule_;
  size_t watched_at_last_sweep_ = 0;
  std::shared_ptr<SystemChannel> samples_;
  std::shared_ptr<SystemChannel> reports_;
  Instant wakes_at_ = kNever;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_MONITOR_HOUSEKEEPING_H_
