#ifndef DQUOB_NODE_H_
#define DQUOB_NODE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "dquob/jetstream.h"
#include "dquob/limits.h"
#include "dquob/publisher.h"
#include "dquob/report.h"
#include "dquob/rule.h"
#include "dquob/schema.h"
#include "dquob/security.h"
#include "dquob/subscription.h"

namespace dquob {

struct Action;    // dquob/extension.h
struct Function;  // dquob/extension.h

// The order in which workers take waiting events.
enum class Scheduling : uint8_t { kEarliestJobFirst, kFirstComeFirstServed };

struct NodeOptions {
  // What peers, statistics and `_source` call this node. By default "host:pid".
  std::string name;

  // Endpoints to listen on: tcp://, ipc:// or inproc://. A TCP port of `*` takes any free one.
  std::vector<std::string> listen;
  // Lets `listen` name an address beyond loopback with no keys, where anyone can connect.
  bool insecure = false;
  // Endpoints whose channels this node offers as its own, which makes it a relay.
  std::vector<std::string> upstreams;
  // Channels that this node is about to advertise. Until it has, a subscriber that reads several
  // nodes does not start with only the other nodes' channels of those names.
  std::vector<std::string> upcoming;
  // Whether peers may deploy rules here, and may push channels here.
  bool accept_rules = false;
  bool accept_channels = false;
  Security security;
  Limits limits;

  // A folder in which deployed rules are kept, with their parameters and whether they are enabled,
  // for the next node that is given it. It is made if need be, and serves one node at a time.
  std::string state_dir;

  // The one folder from which action plug-ins are linked.
  std::string actions_dir;
  Scheduling scheduling = Scheduling::kEarliestJobFirst;
  // Threads that run rules; by default one for each core. With 0, rules run inside Publish and
  // Next, and the same calls always give the same results in the same order.
  std::optional<size_t> workers;

  // The bound on each queue that feeds a deployed rule.
  size_t queue_bytes = size_t{64} << 20;
  // The bound on what all of the node's queues hold. By default 512 MiB, or a quarter of the
  // process's memory limit if that is less.
  std::optional<size_t> memory_bytes;
  // How long a silent peer is waited for.
  absl::Duration lease = absl::Seconds(30);

  // The limit on what all joins and aggregates hold between events.
  size_t join_memory_bytes = size_t{1} << 30;
  // If set, a join input with no window of its own is treated as [AUTO window_horizon].
  std::optional<absl::Duration> window_horizon;
  // How long ASOF and NEAREST wait for an idle input. A node with neither workers nor a network
  // lets no clock affect its answers: it waits for progress alone, and sizes no windows.
  absl::Duration max_wait = absl::Seconds(1);

  // Told of what the node's operator should know, such as a horizon that is likely to miss matches.
  // It runs on the node's own thread, so it must neither wait nor call the node.
  std::function<void(std::string_view message)> on_warning;

  // For nats:// endpoints.
  NatsAccess nats;

  // Whether events cross in shared memory, to and from this user's other processes on this host.
  bool shared_memory = true;
};

// A quoblet: it hosts channels, runs queries and talks to other nodes. Safe to use from several
// threads. Its handles may outlive it; their calls then fail.
class Node {
 public:
  class Impl;

  static absl::StatusOr<Node> Create(const NodeOptions& options = {});

  Node(Node&&) noexcept;
  Node& operator=(Node&&) noexcept;
  // Stops at once. Call Shutdown first to let subscribers finish.
  ~Node();

  // The endpoints that it listens on, with the ports that were chosen.
  const std::vector<std::string>& endpoints() const;

  absl::StatusOr<Publisher> Advertise(std::string_view channel, const Schema& schema,
                                      const ChannelOptions& options = {});

  // Returns once the whole query is in place: whatever is published after that is seen. Of several
  // statements, the results are the last one's.
  absl::StatusOr<Subscription> Subscribe(std::string_view sql,
                                         const SubscribeOptions& options = {});
  absl::StatusOr<Subscription> Subscribe(std::string_view endpoint, std::string_view sql);

  // How Subscribe would run the query.
  absl::StatusOr<Plan> Explain(std::string_view sql, const SubscribeOptions& options = {});

  // Deploys every CREATE statement of `text`, or none. The handles are in the order of the text.
  absl::StatusOr<std::vector<Rule>> Deploy(std::string_view text,
                                           const DeployOptions& options = {});
  absl::StatusOr<Rule> FindRule(std::string_view name, const Target& target = {});

  // Runs the text over stored channels, and stores the results of its last statement, each once,
  // as a channel of that rule's name. It goes on from where the last such worker stopped, and waits
  // for servers and channels without limit. It returns only with an error: Cancelled at Shutdown.
  absl::Status Work(std::string_view text, const WorkOptions& options);

  // Makes a function or action available to the queries that run on this node.
  absl::Status Register(Function function);
  absl::Status Register(Action action);

  absl::StatusOr<std::vector<ChannelInfo>> Channels(const Target& target = {});
  absl::StatusOr<NodeStats> Stats(const Target& target = {});

  // Reads Security::allow_files again. By the time that it returns, a withdrawn key's sessions have
  // ended, and so have the streams that a narrowed key may no longer have. A file that has gone
  // grants nothing, and one that cannot be read grants what it did before. The error names those
  // files; the others have taken effect even so.
  absl::Status ReloadKeys();
  // Replaces Security::allow and Security::allow_files, with the same effect on peers. With no
  // grants, nobody may connect. After an error nothing has changed.
  //
  // Both calls give FailedPrecondition on a node that was started with no grants.
  absl::Status SetAllowed(std::vector<Grant> allow, const std::vector<GrantFile>& allow_files = {});

  // Waits until `count` subscribers, of any channels, have their whole query in place.
  absl::Status WaitForSubscribers(size_t count, absl::Duration timeout = absl::InfiniteDuration());

  // Waits until every remote subscriber whose stream has ended has acknowledged that, or has left.
  // Unavailable if one fell silent first.
  absl::Status Drain(absl::Duration timeout = absl::InfiniteDuration());

  // Ends the channels that are still open with an error, drains for at most `timeout`, and stops.
  // Calls that wait on other threads return Cancelled.
  absl::Status Shutdown(absl::Duration timeout = absl::Seconds(30));

 private:
  explicit Node(std::shared_ptr<Impl> impl);
  std::shared_ptr<Impl> impl_;
};

}  // namespace dquob

#endif  // DQUOB_NODE_H_
