#include "dquob/node.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "channels/zmq/system_env.h"
#include "dquob/extension.h"
#include "introspect/window_channels.h"
#include "quoblet/api/create_node.h"
#include "quoblet/api/handles.h"
#include "quoblet/api/node_root.h"
#include "quoblet/client/upstream.h"
#include "quoblet/monitor/housekeeping.h"
#include "quoblet/monitor/stats.h"
#include "quoblet/protocol/stats_messages.h"
#include "quoblet/server/key_list.h"
#include "quoblet/stores/stored.h"
#include "quoblet/subscriptions/census.h"

namespace dquob {

class Node::Impl : public NodeRoot {
 public:
  using NodeRoot::NodeRoot;

  static Node Wrap(std::shared_ptr<Impl> impl) { return Node(std::move(impl)); }
  static const std::shared_ptr<Impl>& Of(Node& node) { return node.impl_; }

  template <typename Extension>
  absl::Status Register(Extension extension) {
    Registry& registry = compiler.registry();
    const auto add = [&] { return registry.Add(std::move(extension)); };
    // The loop compiles queries, and a replacement must fall between two of them.
    const absl::Status added =
        extension.replaceable ? caller.Ask([&](const Done<>& done) { done(add()); }) : add();
    // A rule that was restored may be waiting for it.
    if (!settings.options.state_dir.empty())
      env->loop().Post([this] {
        directory.TouchAll();
        directory.Changed();
      });
    return added;
  }
};

namespace {

std::vector<ChannelInfo> Describe(const Catalog& catalog, size_t nodes_past_the_one_asked) {
  std::vector<ChannelInfo> channels;
  channels.reserve(catalog.size());
  for (const auto& [key, spec] : catalog) {
    channels.push_back({.name = key.first,
                        .schema = spec->type.schema,
                        .origin = spec->origin,
                        .hops = static_cast<uint32_t>(spec->path.size() - nodes_past_the_one_asked),
                        .allow_blocking = spec->allow_blocking,
                        .is_rule = spec->is_rule});
  }
  std::ranges::stable_partition(
      channels, [](const ChannelInfo& channel) { return !IsSystemName(channel.name); });
  return channels;
}

}  // namespace

absl::StatusOr<Node> CreateNode(const NodeOptions& options, const Optimisations& optimisations,
                                std::shared_ptr<Env> env) {
  Node node = Node::Impl::Wrap(std::make_shared<Node::Impl>(
      options, optimisations, env != nullptr ? std::move(env) : NewSystemEnv()));
  DQUOB_RETURN_IF_ERROR(Node::Impl::Of(node)->Start());
  return node;
}

NodeRoot& RootOf(Node& node) { return *Node::Impl::Of(node); }

absl::StatusOr<std::vector<Subscription>> SubscribeTogether(
    Node& node, const std::vector<SubscribeCall>& calls) {
  return OpenSubscriptions(Node::Impl::Of(node), calls);
}

absl::StatusOr<Publisher> AdvertiseWithNoTime(Node& node, std::string_view channel,
                                              const Schema& schema, const ChannelOptions& options,
                                              std::string_view no_time) {
  return OpenPublisher(Node::Impl::Of(node), channel, schema, options, no_time);
}

absl::StatusOr<Node> Node::Create(const NodeOptions& options) {
  return CreateNode(options, {}, nullptr);
}

Node::Node(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}

Node::Node(Node&&) noexcept = default;

Node& Node::operator=(Node&& other) noexcept {
  const Node abandoned(std::exchange(impl_, std::move(other.impl_)));
  return *this;
}

Node::~Node() {
  if (impl_ != nullptr) impl_->Stop();
}

const std::vector<std::string>& Node::endpoints() const { return impl_->settings.options.listen; }

absl::StatusOr<Publisher> Node::Advertise(std::string_view channel, const Schema& schema,
                                          const ChannelOptions& options) {
  return OpenPublisher(impl_, channel, schema, options);
}

absl::StatusOr<Subscription> Node::Subscribe(std::string_view sql,
                                             const SubscribeOptions& options) {
  return OpenSubscription(impl_, sql, options);
}

absl::StatusOr<Subscription> Node::Subscribe(std::string_view endpoint, std::string_view sql) {
  return Subscribe(sql, SubscribeOptions{.from = {std::string(endpoint)}});
}

absl::StatusOr<Plan> Node::Explain(std::string_view sql, const SubscribeOptions& options) {
  return ExplainSubscription(*impl_, sql, options);
}

absl::StatusOr<std::vector<Rule>> Node::Deploy(std::string_view text,
                                               const DeployOptions& options) {
  return DeployRules(impl_, text, options);
}

absl::StatusOr<Rule> Node::FindRule(std::string_view name, const Target& target) {
  return OpenRule(impl_, name, target);
}

absl::Status Node::Work(std::string_view text, const WorkOptions& options) {
  const std::shared_ptr<Impl> root = impl_;
  return WorkOnStored(root->stores, text, options);
}

absl::Status Node::Register(Function function) { return impl_->Register(std::move(function)); }

absl::Status Node::Register(Action action) { return impl_->Register(std::move(action)); }

absl::StatusOr<std::vector<ChannelInfo>> Node::Channels(const Target& target) {
  if (jetstream::IsNatsEndpoint(target.endpoint)) return ListStored(impl_->stores, target);
  return impl_->caller.Ask<absl::StatusOr<std::vector<ChannelInfo>>>([&](const auto& done) {
    if (target.endpoint.empty()) return done(Describe(impl_->directory.Offered(), 0));
    const absl::StatusOr<std::shared_ptr<Upstream>> node =
        impl_->upstreams.Connect(target.endpoint);
    if (!node.ok()) return done(node.status());
    wire::RequestT request;
    request.catalog = true;
    (*node)->Call(std::move(request), impl_->env->clock().After(target.timeout),
                  [node = *node, done](const auto& reply) {
                    if (!reply.ok()) return done(reply.status());
                    done(Describe(node->catalog(), 1));
                  });
  });
}

absl::StatusOr<NodeStats> Node::Stats(const Target& target) {
  return impl_->caller.Ask<absl::StatusOr<NodeStats>>([&](const auto& done) {
    if (target.endpoint.empty()) {
      if (!impl_->settings.IsOpenToTheWorld()) impl_->housekeeping.Report();
      return done(impl_->housekeeping.Stats());
    }
    const absl::StatusOr<std::shared_ptr<Upstream>> node =
        impl_->upstreams.Connect(target.endpoint);
    if (!node.ok()) return done(node.status());
    wire::RequestT request;
    request.stats = true;
    (*node)->Call(std::move(request), impl_->env->clock().After(target.timeout),
                  [done](const auto& reply) {
                    done(reply.ok() ? FromWire((*reply)->stats.get()) : reply.status());
                  });
  });
}

absl::Status Node::ReloadKeys() { return impl_->ChangeKeys(&KeyList::Reload); }

absl::Status Node::SetAllowed(std::vector<Grant> allow, const std::vector<GrantFile>& allow_files) {
  return impl_->ChangeKeys(
      [&](KeyList& keys) { return keys.Replace(std::move(allow), allow_files); });
}

absl::Status Node::WaitForSubscribers(size_t count, absl::Duration timeout) {
  return impl_->caller.Ask([&](const Done<>& done) {
    impl_->census.Await(nullptr, count, impl_->env->clock().After(timeout), done);
  });
}

absl::Status Node::Drain(absl::Duration timeout) {
  return impl_->caller.Ask(
      [&](const Done<>& done) { impl_->Drain(impl_->env->clock().After(timeout), done); });
}

absl::Status Node::Shutdown(absl::Duration timeout) {
  absl::Status drained = impl_->caller.Ask([&](const Done<>& done) {
    impl_->AbortChannels();
    impl_->Drain(impl_->env->clock().After(timeout), done);
  });
  impl_->Stop();
  return drained;
}

}  // namespace dquob
