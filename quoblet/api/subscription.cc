#include "dquob/subscription.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

#include "base/status.h"
#include "dquob/replay.h"
#include "quoblet/api/core.h"
#include "quoblet/api/handles.h"
#include "quoblet/api/item_source.h"
#include "quoblet/api/rejoin.h"
#include "quoblet/placement/auto_placement.h"
#include "quoblet/stores/stored.h"
#include "quoblet/subscriptions/explain.h"
#include "quoblet/subscriptions/route.h"
#include "quoblet/subscriptions/subscription_part.h"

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

  std::shared_ptr<Core> core;
  // These two are for the loop, once it is open.
  uint64_t query = 0;  // 0 while it waits to rejoin.
  SubscribeOptions options;
  Schema schema;
  std::string time_field;
  std::string step_field;
  PlacementChoice placement;
  std::unique_ptr<ItemSource> items;
  StoredSource* stored = nullptr;  // `items`, if it reads stored channels.
  std::optional<End> end;
  std::atomic<bool> closed = false;
};

namespace {

std::optional<Overflow> OverflowFor(OnSlow on_slow) {
  if (on_slow == OnSlow::kDefault) return std::nullopt;
  if (on_slow == OnSlow::kBlock) return Overflow::kBlock;
  return on_slow == OnSlow::kDrop ? Overflow::kDrop : Overflow::kLatest;
}

absl::StatusOr<Upstreams> ConnectToAll(Core& core, const std::vector<std::string>& endpoints) {
  Upstreams upstreams;
  for (const std::string& endpoint : endpoints) {
    DQUOB_ASSIGN_OR_RETURN(upstreams.emplace_back(), core.Connect(endpoint));
  }
  return upstreams;
}

// On the loop. Connects, waits for the query's channels, and hands the request to `then` once it
// has been placed.
void Prepare(Core& core, const Script& script, const SubscribeOptions& options, Instant deadline,
             bool only_explains, const Done<absl::StatusOr<PlacedRequest>>& then) {
  QueryRequest request{.text = {script, options.parameters},
                       .placement = options.placement,
                       .overflow = OverflowFor(options.on_slow),
                       .queue_bytes = options.queue_bytes,
                       .progress = options.progress};
  absl::StatusOr<Upstreams> from = ConnectToAll(core, options.from);
  if (!from.ok()) return then(from.status());
  request.from = *std::move(from);
  AwaitSources(core, script, request.from, deadline, [&core, request, only_explains, then] {
    Place(core, request, only_explains, then);
  });
}

// On the loop. Has other nodes hold the first events of the channels that the query still lacks,
// for as long as the result lives. Calling that calls `done`.
Done<> Expecting(Core& core, const Script& script, const SubscribeOptions& options, Done<> done) {
  const absl::StatusOr<Upstreams> from = ConnectToAll(core, options.from);
  if (!from.ok()) return done;  // Prepare reports it.
  return [done = std::move(done), expectations = core.directory().ExpectSourcesOf(script, *from)](
             absl::Status status) { done(std::move(status)); };
}

struct Starting {
  PlacedRequest placed;
  Subscription::Impl* impl;
};

// On the loop. Fills in each `impl`.
void Start(Core& core, std::vector<Starting> all, Instant deadline, const Done<>& done) {
  std::vector<uint64_t> ids;
  for (const auto& [placed, impl] : all) {
    const auto make_queue = [&core, impl = impl](QueueLimits limits) {
      auto queue = std::make_shared<Queue>(limits);
      impl->items = ItemSource::FromQueue(core, queue);
      return queue;
    };
    impl->query = ids.emplace_back(core.NewId());
    core.queries()[impl->query] = std::make_shared<SubscriptionPart>(
        core, placed.request, make_queue, core.options().name, impl->query);
  }
  const auto on_started = [&core, all = std::move(all), done](absl::Status status) {
    if (!status.ok()) return done(std::move(status));
    for (const auto& [placed, impl] : all) {
      const SubscriptionPart& query = *core.queries().at(impl->query);
      impl->schema = query.schema();
      impl->time_field = query.time_field();
      impl->step_field = query.step_field();
      impl->placement = Outcome(placed, query.is_shipped());
      if (query.direct() != nullptr) impl->items = ItemSource::FromStream(core, *query.direct());
    }
    done(absl::OkStatus());
  };
  SubscriptionPart::Start(core, ids, deadline, on_started);
}

// On the loop. As Reinstall.
void StartAgain(const std::weak_ptr<Subscription::Impl>& weak, const Script& script,
                Instant deadline, const Done<absl::StatusOr<Installed>>& done) {
  const std::shared_ptr<Subscription::Impl> impl = weak.lock();
  if (impl == nullptr || impl->closed) return done(absl::AbortedError("unsubscribed"));
  Core& core = *impl->core;
  core.queries().erase(std::exchange(impl->query, 0));
  const auto next = std::make_shared<Subscription::Impl>();
  Done<> adopt = [&core, weak, next, done](absl::Status status) {
    const std::shared_ptr<Subscription::Impl> owner = weak.lock();
    if (owner == nullptr || owner->closed) status = absl::AbortedError("unsubscribed");
    if (status.ok()) status = CheckSameResults(next->schema, owner->schema);
    if (!status.ok()) {
      core.queries().erase(next->query);
      return done(status);
    }
    owner->query = next->query;
    done(Installed{next->schema, std::move(next->items)});
  };
  adopt = Expecting(core, script, impl->options, std::move(adopt));
  Prepare(core, script, impl->options, deadline, /*only_explains=*/false,
          [&core, promised = impl->schema, deadline, next, adopt](auto request) {
            absl::Status status = request.ok()
                                      ? ForeseeSameResults(core, request->request, promised)
                                      : request.status();
            if (!status.ok()) return adopt(std::move(status));
            Start(core, {{*std::move(request), next.get()}}, deadline, adopt);
          });
}

struct Opening {
  Script script;
  const SubscribeOptions& options;
  std::shared_ptr<Subscription::Impl> impl;
};

// On the loop. Places those that are not yet in `placed`, one after another, and starts them all.
void PlaceRest(Core& core, const std::vector<Opening>& all, std::vector<Starting> placed,
               Instant deadline, const Done<>& done) {
  if (placed.size() == all.size()) return Start(core, std::move(placed), deadline, done);
  const Opening& next = all[placed.size()];
  Prepare(core, next.script, next.options, deadline, /*only_explains=*/false,
          [&, placed, deadline, done](absl::StatusOr<PlacedRequest> request) mutable {
            if (!request.ok()) return done(request.status());
            // Start would ask for the streams before a faulty one, and so set their producer going.
            if (!placed.empty()) {
              const absl::Status planned =
                  PlanRoute(core, request->request, /*may_ship=*/true).status();
              if (!planned.ok()) return done(planned);
            }
            placed.push_back({*std::move(request), next.impl.get()});
            PlaceRest(core, all, std::move(placed), deadline, done);
          });
}

void PlaceAndStart(Core& core, const std::vector<Opening>& all, Instant deadline, Done<> done) {
  // All at once, since a later one's channel may appear while an earlier one is still waiting.
  for (const Opening& each : all)
    done = Expecting(core, each.script, each.options, std::move(done));
  PlaceRest(core, all, {}, deadline, done);
}

absl::Status OpenStored(const Script& script, const SubscribeOptions& options,
                        Subscription::Impl& impl) {
  DQUOB_ASSIGN_OR_RETURN(std::unique_ptr<StoredSource> items,
                         StoredSource::Open(*impl.core, script, options));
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
    const std::shared_ptr<Core>& core, const std::vector<SubscribeCall>& calls) {
  std::vector<std::shared_ptr<Subscription::Impl>> impls;
  std::vector<Opening> all;  // Of those that read live channels.
  absl::Duration timeout;
  for (const auto& [sql, options] : calls) {
    DQUOB_ASSIGN_OR_RETURN(const Script script,
                           Script::Parse(sql, options.text_name, core->options().limits));
    const auto impl = impls.emplace_back(std::make_shared<Subscription::Impl>());
    impl->core = core;
    DQUOB_ASSIGN_OR_RETURN(const bool is_stored, ReadsStored(options));
    if (is_stored) {
      DQUOB_RETURN_IF_ERROR(OpenStored(script, options, *impl));
    } else {
      all.push_back({script, options, impl});
    }
    timeout = std::max(timeout, options.timeout);
  }
  const Instant deadline = DeadlineAfter(timeout);
  absl::Status status;
  // A node that goes away in the middle of the handshake may be back before the deadline.
  constexpr int kMaxAttempts = 3;
  for (int attempt = 1; attempt <= kMaxAttempts && !all.empty(); ++attempt) {
    status = core->Ask([&](const Done<>& done) { PlaceAndStart(*core, all, deadline, done); });
    if (!absl::IsUnavailable(status) || Now() >= deadline) break;
  }
  DQUOB_RETURN_IF_ERROR(status);
  for (auto& [script, options, impl] : all) {
    if (options.rejoin > absl::ZeroDuration()) {
      impl->options = options;
      impl->items = Rejoining(*core, {impl->schema, std::move(impl->items)}, options.rejoin,
                              std::bind_front(StartAgain, std::weak_ptr(impl), script));
    }
  }
  std::vector<Subscription> opened;
  opened.reserve(impls.size());
  for (auto& impl : impls) opened.push_back(Subscription::Impl::Handle(std::move(impl)));
  return opened;
}

absl::StatusOr<Subscription> OpenSubscription(const std::shared_ptr<Core>& core,
                                              std::string_view sql,
                                              const SubscribeOptions& options) {
  DQUOB_ASSIGN_OR_RETURN(auto opened, OpenSubscriptions(core, {{std::string(sql), options}}));
  return std::move(opened.front());
}

Topic TopicOf(const Subscription& subscription, std::string_view name) {
  const Subscription::Impl& impl = Subscription::Impl::Of(subscription);
  return {std::string(name), subscription.schema(), impl.time_field, impl.step_field};
}

absl::StatusOr<Plan> ExplainSubscription(Core& core, std::string_view sql,
                                         const SubscribeOptions& options) {
  DQUOB_ASSIGN_OR_RETURN(const Script script,
                         Script::Parse(sql, options.text_name, core.options().limits));
  DQUOB_ASSIGN_OR_RETURN(const bool is_stored, ReadsStored(options));
  if (is_stored) return ExplainStored(core, script, options);
  const Instant deadline = DeadlineAfter(options.timeout);
  return core.Ask<absl::StatusOr<Plan>>([&](const auto& done) {
    const auto explain = [&, done](const absl::StatusOr<PlacedRequest>& placed) {
      if (!placed.ok()) return done(placed.status());
      ExplainQuery(core, placed->request, deadline,
                   [done, notes = placed->notes](absl::StatusOr<Plan> plan) {
                     if (plan.ok()) plan->notes = notes;
                     done(std::move(plan));
                   });
    };
    Prepare(core, script, options, deadline, /*only_explains=*/true, explain);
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
    impl.end = *item->end();
    if (impl.closed) item = impl.Afterwards();  // Closing is what ended the stream.
  }
  return item;
}

const Schema& Subscription::schema() const { return impl_->schema; }

const PlacementChoice& Subscription::placement() const { return impl_->placement; }

absl::Status Subscription::SetParameters(const Parameters& parameters) {
  if (impl_->stored != nullptr) return impl_->stored->SetParameters(parameters);
  Core& core = *impl_->core;
  return core.Ask([&](const Done<>& done) {
    const auto query = core.queries().find(impl_->query);
    if (query == core.queries().end()) {
      return done(impl_->closed ? absl::CancelledError("the subscription is closed")
                                : absl::UnavailableError("the subscription has lost its producer"));
    }
    query->second->SetParameters(parameters, [&, done](const absl::Status& status) {
      if (status.ok()) Overwrite(impl_->options.parameters, parameters);
      done(status);
    });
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
  Core& core = *impl_->core;
  core.loop().Post([&core, impl = impl_] {
    core.queries().erase(impl->query);
    core.RunInlineWork();
  });
}

}  // namespace dquob
