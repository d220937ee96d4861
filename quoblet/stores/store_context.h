#ifndef DQUOB_QUOBLET_STORES_STORE_CONTEXT_H_
#define DQUOB_QUOBLET_STORES_STORE_CONTEXT_H_

#include "base/env.h"
#include "quoblet/catalog/deliveries.h"
#include "quoblet/catalog/directory.h"
#include "quoblet/catalog/loop_caller.h"
#include "quoblet/catalog/settings.h"
#include "quoblet/dataflow/rule_compiler.h"
#include "quoblet/stores/store_threads.h"

namespace dquob {

// What the adapters for nats:// endpoints use of their node. It outlives their threads.
struct StoreContext {
  Env& env;
  const NodeSettings& settings;
  LoopCaller& caller;
  StoreThreads threads{};
  // These are for the loop.
  Directory& directory;
  const RuleCompiler& compiler;
  Deliveries& deliveries;
  // Whether a deployed rule has that name, whether it runs or waits.
  std::function<bool(const std::string&)> is_rule;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_STORES_STORE_CONTEXT_H_
