#ifndef DQUOB_QUOBLET_MONITOR_OBSERVED_H_
#define DQUOB_QUOBLET_MONITOR_OBSERVED_H_

#include "channels/session/network.h"
#include "quoblet/catalog/directory.h"
#include "quoblet/dataflow/engine.h"
#include "quoblet/dataflow/rule_compiler.h"
#include "quoblet/placement/cost_collector.h"
#include "quoblet/rules/rule_book.h"
#include "quoblet/subscriptions/subscription_table.h"

namespace dquob {

// The parts of a node that its statistics describe. They outlive the monitor.
struct Observed {
  const NodeSettings& settings;
  Network& network;
  const Directory& directory;
  const RuleCompiler& compiler;
  const RuleBook& rules;
  const SubscriptionTable& subscriptions;
  CostCollector& costs;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_MONITOR_OBSERVED_H_
