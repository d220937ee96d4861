#include "dquob/subscription.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

#include "base/status.h"
#include "dquob/replay.h"
#include "query/cautions.h"
#include "query/list_parameters.h"
#include "quoblet/api/handles.h"
#include "quoblet/api/result_stream.h"
#include "quoblet/api/subscriber.h"
#include "quoblet/stores/stored.h"

namespace dquob {

class Subscription::Impl {
 public:
  static const Impl& Of(const Subscription& subscription) { return *subscription.impl_; }
  static Subscription Handle(std::shared_ptr<Impl> impl) { return Subscription(std::move(impl)); }

  // What Next gives once the stream is over.
  absl::StatusOr<Item> Afterwards() const {
    if (closed || !end) return absl::CancelledError("the subscription is closed");
    return *end;
  }

  std::shared_ptr<NodeRoot> node;
  std::shared_ptr<Subscriber> subscriber;  // For the loop. Null if it reads stored channels.
  Schema schema;
  std::string time_field;
  std::string step_field;
  PlacementChoice placement;  // If it reads stored channels.
  std::unique_ptr<ItemSource> items;
  StoredSource* stored = nullptr;  // `items`, if it reads stored channels.
  ResultStream* live = nullptr;    // `items`, if not.
  std::optional<End> end;
  std::atomic<bool> closed = false;
};

namespace {

absl::Status OpenStored(const Script& script, const SubscribeOptions& options,
                        Subscription::Impl& impl) {
  DQUOB_ASSIGN_OR_RETURN(std::unique_ptr<StoredSource> items,
                         StoredSource::Open(impl.node->stores, script, options));
  impl.schema = items->type().schema;
  impl.time_field = items->type().time_field;
  impl.step_field = items->type().step_field;
  impl.placement = {Placement::kSink, "JetStream runs no query"};
  impl.stored = items.get();
  impl.items = std::move(items);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Subscription>> OpenSubscriptions(
    const std::shared_ptr<NodeRoot>& node, const std::vector<SubscribeCall>& calls) {
  std::vector<std::shared_ptr<Subscription::Impl>> impls;
  Subscriber::Group live;
  absl::Duration timeout;
  for (const auto& [sql, options] : calls) {
    DQUOB_ASSIGN_OR_RETURN(const Script script,
                           Script::Parse(sql, options.text_name, node->settings.options.limits));
    DQUOB_RETURN_IF_ERROR(CheckLists(script, options.parameters));
    for (const std::string& caution : CautionsOf(script)) {
      DQUOB_RETURN_IF_ERROR(node->caller.Ask<absl::Status>([&](const auto& done) {
        node->settings.Warn(caution);
        done(absl::OkStatus());
      }));
    }
    const auto impl = impls.emplace_back(std::make_shared<Subscription::Impl>());
    impl->node = node;
    DQUOB_ASSIGN_OR_RETURN(const bool is_stored, ReadsStored(options));
    if (is_stored) {
      DQUOB_RETURN_IF_ERROR(OpenStored(script, options, *impl));
    } else {
      impl->subscriber = live.emplace_back(std::make_shared<Subscriber>(*node, script, options));
    }
    timeout = std::max(timeout, options.timeout);
  }
  std::vector<Installed> installed;
  if (!live.empty()) {
    const Instant deadline = node->env->clock().After(timeout);
    DQUOB_ASSIGN_OR_RETURN(
        installed, node->caller.Ask<absl::StatusOr<std::vector<Installed>>>([&](const auto& done) {
          Subscriber::Open(live, Subscriber::Occasion::kFirst, deadline, done);
        }));
  }

  std::vector<Subscription> opened;
  opened.reserve(impls.size());
  auto next = installed.begin();
  for (size_t i = 0; i < impls.size(); ++i) {
    Subscription::Impl& impl = *impls[i];
    if (impl.subscriber != nullptr) {
      impl.schema = next->schema;
      impl.time_field = next->time_field;
      impl.step_field = next->step_field;
      auto items = std::make_unique<ResultStream>(*node, impl.subscriber, calls[i].options,
                                                  std::move(*next++));
      impl.live = items.get();
      impl.items = std::move(items);
    }
    opened.push_back(Subscription::Impl::Handle(std::move(impls[i])));
  }
  return opened;
}

absl::StatusOr<Subscription> OpenSubscription(const std::shared_ptr<NodeRoot>& node,
                                              std::string_view sql,
                                              const SubscribeOptions& options) {
  DQUOB_ASSIGN_OR_RETURN(auto opened, OpenSubscriptions(node, {{std::string(sql), options}}));
  return std::move(opened.front());
}

absl::Status BeginMove(const Subscription& subscription, Placement place) {
  const Subscription::Impl& impl = Subscription::Impl::Of(subscription);
  if (impl.subscriber == nullptr) return absl::FailedPreconditionError("JetStream runs no query");
  return impl.node->caller.Ask([&](const Done<>& done) { done(impl.subscriber->MoveTo(place)); });
}

Topic TopicOf(const Subscription& subscription, std::string_view name) {
  const Subscription::Impl& impl = Subscription::Impl::Of(subscription);
  return {std::string(name), subscription.schema(), impl.time_field, impl.step_field};
}

absl::StatusOr<Plan> ExplainSubscription(NodeRoot& node, std::string_view sql,
                                         const SubscribeOptions& options) {
  DQUOB_ASSIGN_OR_RETURN(const Script script,
                         Script::Parse(sql, options.text_name, node.settings.options.limits));
  DQUOB_ASSIGN_OR_RETURN(const bool is_stored, ReadsStored(options));
  if (is_stored) return ExplainStored(node.stores, script, options);
  const Instant deadline = node.env->clock().After(options.timeout);
  return node.caller.Ask<absl::StatusOr<Plan>>([&](const auto& done) {
    Subscriber::Explain(std::make_shared<Subscriber>(node, script, options), deadline, done);
  });
}

Subscription::Subscription(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}

Subscription::Subscription(Subscription&&) noexcept = default;

Subscription& Subscription::operator=(Subscription&& other) noexcept {
  const Subscription abandoned(std::exchange(impl_, std::move(other.impl_)));
  return *this;
}

Subscription::~Subscription() {
  if (impl_ != nullptr) Close();
}

absl::StatusOr<Item> Subscription::Next(absl::Duration timeout) {
  Impl& impl = *impl_;
  const bool is_open = !impl.closed.load(std::memory_order_relaxed);
  absl::StatusOr<Item> item = is_open && !impl.end ? impl.items->Next(timeout) : impl.Afterwards();
  if (item.ok() && item->end() != nullptr) {
    if (!impl.end && impl.subscriber != nullptr) {
      impl.node->env->loop().Post([subscriber = impl.subscriber] { subscriber->StopAwaiting(); });
    }
    impl.end = *item->end();
    if (impl.closed) item = impl.Afterwards();  // Closing is what ended the stream.
  }
  return item;
}

const Schema& Subscription::schema() const { return impl_->schema; }

const PlacementChoice& Subscription::placement() const {
  return impl_->live != nullptr ? impl_->live->placement() : impl_->placement;
}

absl::Status Subscription::SetParameters(const Parameters& parameters) {
  if (impl_->stored != nullptr) return impl_->stored->SetParameters(parameters);
  return impl_->node->caller.Ask([&](const Done<>& done) {
    if (impl_->closed) return done(absl::CancelledError("the subscription is closed"));
    impl_->subscriber->SetParameters(parameters, done);
  });
}

absl::Status Subscription::Commit() {
  if (impl_->stored != nullptr) return impl_->stored->Commit();
  return absl::FailedPreconditionError("the subscription has no durable name");
}

void Subscription::Close() {
  if (impl_->closed.exchange(true)) return;
  impl_->items->Cancel();
  if (impl_->stored != nullptr) return;
  // Not awaited: an action may close a subscription, and the loop may be running that action.
  NodeRoot& node = *impl_->node;
  node.env->loop().Post([&node, subscriber = impl_->subscriber] {
    subscriber->Close();
    node.scheduler.RunIfWorkerless();
  });
}

}  // namespace dquob
