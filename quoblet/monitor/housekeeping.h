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
#include "quoblet/monitor/observed.h"
#include "quoblet/monitor/reoptimiser.h"
#include "quoblet/monitor/system_channel.h"
#include "quoblet/protocol/request.h"

namespace dquob {

// A node's `sys.` channels and the rules that act on them. It observes each rule that is installed,
// and publishes what the windows of joins have seen. It sets no timer on a node without joins, or
// on one that lets no clock affect its answers. For the loop's thread only.
class Housekeeping final : private RuleObserver {
 public:
  Housekeeping(Engine& engine, Directory& directory, RuleCompiler& compiler, RuleBook& rules,
               const Observed& node);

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

  // Publishes, on every channel, the rows that are due at `now`.
  void Sample(Instant now);
  // For a node that sets no timers: publishes how things stand, and resizes no window.
  void Report();

  NodeStats Stats() const;
  Reoptimiser& reoptimiser() { return reoptimiser_; }

 private:
  struct Watched {
    std::weak_ptr<RunningRule> rule;
    std::unique_ptr<JoinSampler> sampler;
  };

  // A rule is forgotten once it is destroyed.
  void OnRuleCompiled(const std::string& name, CompiledRule& rule) override;
  void OnRuleInstalled(const std::string& name, const std::shared_ptr<RunningRule>& rule) override;
  void OnQueryCompiled(uint64_t id, std::span<CompiledRule> rules, bool carries_on) override;
  void OnQueryInstalled(uint64_t id, const RunningRules& rules) override;
  std::string ExplainCosts(const RunningRule& rule) override;

  // Gives the node all its channels, rules and actions.
  absl::Status AddToNode();
  absl::Status AddWindowChannels();
  void Watch(std::string name, const std::shared_ptr<RunningRule>& rule, bool carries_on);
  void ForgetDestroyed();
  void SampleWindows(Instant now);
  void WakeAt(Instant due);

  Engine& engine_;
  Directory& directory_;
  RuleCompiler& compiler_;
  RuleBook& rules_;
  const Observed node_;
  std::vector<std::shared_ptr<SystemChannel>> channels_;
  std::string rules_text_;
  Reoptimiser reoptimiser_{engine_};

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
