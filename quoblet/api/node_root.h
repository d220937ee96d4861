#ifndef DQUOB_QUOBLET_API_NODE_ROOT_H_
#define DQUOB_QUOBLET_API_NODE_ROOT_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "quoblet/catalog/deliveries.h"
#include "quoblet/catalog/loop_caller.h"
#include "quoblet/client/upstream_pool.h"
#include "quoblet/monitor/housekeeping.h"
#include "quoblet/placement/auto_placement.h"
#include "quoblet/stores/store_context.h"
#include "quoblet/subscriptions/census.h"
#include "quoblet/subscriptions/stall_watch.h"

namespace dquob {

class KeyList;
class Server;

// Owns the parts of a node, and wires them together. Only the public handles know it.
//
// Channels, rules and connections change only on the loop's thread, so they need no lock; the API's
// threads reach them through `caller`. Events never wait for that thread.
class NodeRoot {
 public:
  NodeRoot(NodeOptions options, const Optimisations& optimisations, std::shared_ptr<Env> own_env);
  NodeRoot(const NodeRoot&) = delete;
  NodeRoot& operator=(const NodeRoot&) = delete;
  ~NodeRoot();

  // For any thread but the loop's.
  absl::Status Start();
  void Stop();
  // Makes `change` to the keys, and then holds the peers to them, even if it gave an error.
  absl::Status ChangeKeys(const std::function<absl::Status(KeyList&)>& change);

  // For the loop. Ends, with an error, every channel that is fed from outside and has not ended.
  void AbortChannels();
  void Drain(Instant deadline, const Done<>& done);

  // For any thread.
  const std::shared_ptr<Env> env;
  NodeSettings settings;
  Network network;
  Scheduler scheduler;
  LoopCaller caller{env->loop(), scheduler};

  // For the loop, lowest first.
  Waits waits{env->loop()};
  Directory directory{*env};
  StartBarrier barrier{*env, settings, directory};
  Deliveries deliveries{waits};
  Engine engine{*env, settings, scheduler};
  RuleCompiler compiler{settings, directory};
  UpstreamPool upstreams{network, settings, waits, directory};
  StoreContext stores;
  RuleBook rules{engine, waits, directory, barrier, compiler};
  SubscriptionTable subscriptions{engine, waits, directory, compiler};
  Census census{network, waits, directory, subscriptions};
  StallWatch stalls{*env, settings, subscriptions, deliveries};
  CostCollector costs{engine, network, compiler, subscriptions};
  Placer placer{settings, directory, costs};
  Housekeeping housekeeping{engine,
                            directory,
                            compiler,
                            rules,
                            {settings, network, directory, compiler, rules, subscriptions, costs}};

 private:
  absl::Status CheckOptions() const;
  void RelieveQueues() const;
  absl::Status OpenSockets();
  bool IsDrained();
  void TearDown(const Done<>& done);

  std::shared_ptr<KeyList> keys_;    // Set by Start, if only some keys may connect.
  std::shared_ptr<LocalPort> port_;  // It tends the node's blocks, shared or not.
  std::shared_ptr<Server> server_;
  Mutex stopping_;
  bool started_ = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_API_NODE_ROOT_H_
