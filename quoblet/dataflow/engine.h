#ifndef DQUOB_QUOBLET_DATAFLOW_ENGINE_H_
#define DQUOB_QUOBLET_DATAFLOW_ENGINE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "base/env.h"
#include "query/compiler.h"
#include "quoblet/catalog/settings.h"
#include "quoblet/dataflow/ticker.h"
#include "scheduler/scheduler.h"

namespace dquob {

using RunningRules = std::map<std::string, std::shared_ptr<RunningRule>>;

// Told of each rule and subscription that is put in place. By default it does nothing.
class RuleObserver {
 public:
  virtual ~RuleObserver() = default;

  // Before and after each installation.
  virtual void OnRuleCompiled(const std::string& /*name*/, CompiledRule& /*rule*/) {}
  virtual void OnRuleInstalled(const std::string& /*name*/,
                               const std::shared_ptr<RunningRule>& /*rule*/) {}
  // With `carries_on`, only the subscription's parameters have changed.
  virtual void OnQueryCompiled(uint64_t /*id*/, std::span<CompiledRule> /*rules*/,
                               bool /*carries_on*/) {}
  virtual void OnQueryInstalled(uint64_t /*id*/, const RunningRules& /*rules*/) {}

  // Lines for the explanation of a deployed rule.
  virtual std::string ExplainCosts(const RunningRule& /*rule*/) { return ""; }
};

// What rules run on. It outlives them.
struct Engine {
  Env& env;
  const NodeSettings& settings;
  Scheduler& scheduler;
  Ticker ticker{env};
  RuleObserver unobserved{};
  RuleObserver* observer = &unobserved;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_DATAFLOW_ENGINE_H_
