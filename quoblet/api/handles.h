// What the public handles are made by. Each runs on the caller's thread, and waits for the loop.
#ifndef DQUOB_QUOBLET_API_HANDLES_H_
#define DQUOB_QUOBLET_API_HANDLES_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "dquob/node.h"

namespace dquob {

class Channel;
class NodeRoot;

absl::StatusOr<Publisher> OpenPublisher(const std::shared_ptr<NodeRoot>& root,
                                        std::string_view channel, const Schema& schema,
                                        const ChannelOptions& options,
                                        std::string_view no_time = {});
// As Node::Advertise, for a channel whose `_time` only numbers its events. `no_time` ends the error
// of a query on `node` that goes by that time.
absl::StatusOr<Publisher> AdvertiseWithNoTime(Node& node, std::string_view channel,
                                              const Schema& schema, const ChannelOptions& options,
                                              std::string_view no_time);

struct PublisherParts {
  NodeRoot& root;
  Channel& channel;
  bool is_pushed;  // To a hub.
};
PublisherParts PartsOf(const Publisher& publisher);

absl::StatusOr<Subscription> OpenSubscription(const std::shared_ptr<NodeRoot>& root,
                                              std::string_view sql,
                                              const SubscribeOptions& options);

struct SubscribeCall {
  std::string sql;
  SubscribeOptions options;
};
// All or none. A producer counts them as one subscriber, so that none misses its first events.
absl::StatusOr<std::vector<Subscription>> OpenSubscriptions(
    const std::shared_ptr<NodeRoot>& root, const std::vector<SubscribeCall>& calls);
absl::StatusOr<std::vector<Subscription>> SubscribeTogether(
    Node& node, const std::vector<SubscribeCall>& calls);

// Begins to move an `auto` query, whatever the cost model says, if it is safe to move. The move is
// made once Next has come to its seam, or may be called off.
absl::Status BeginMove(const Subscription& subscription, Placement place);

absl::StatusOr<Plan> ExplainSubscription(NodeRoot& root, std::string_view sql,
                                         const SubscribeOptions& options);

absl::StatusOr<std::vector<Rule>> DeployRules(const std::shared_ptr<NodeRoot>& root,
                                              std::string_view text, const DeployOptions& options);
absl::StatusOr<Rule> OpenRule(const std::shared_ptr<NodeRoot>& root, std::string_view name,
                              const Target& target);

}  // namespace dquob

#endif  // DQUOB_QUOBLET_API_HANDLES_H_
