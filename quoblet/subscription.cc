#include "dquob/subscription.h"

#include <atomic>
#include <optional>
#include <utility>

#include "quoblet/auto_placement.h"
#include "quoblet/core.h"
#include "quoblet/explain.h"
#include "quoblet/handles.h"
#include "quoblet/inlet.h"
#include "quoblet/query.h"
#include "quoblet/rejoin.h"
#include "schemas/names.h"
#include "schemas/status.h"

namespace dquob {

class Subscription::Impl {
 public:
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
  PlacementChoice placement;
  std::unique_ptr<Inlet> inlet;
  std::optional<End> end;
  std::atomic<bool> closed = false;
};

namespace {

std::optional<Overflow> OverflowFor(OnSlow on_slow) {
  if (on_slow == OnSlow::kDefault) return std::nullopt;
  if (on_slow == OnSlow::kBlock) return Overflow::kBlock;
  return on_slow == OnSlow::kDrop ? Overflow::kDrop : Overflow::kLatest;
}

void Overwrite(Parameters& values, const Parameters& changes) {
  std::vector<std::string> changed;
  for (const auto& [name, value] : changes) changed.push_back(name);
  std::erase_if(values, [&](const auto& old) { return FindName(old.first, changed).has_value(); });
  values.insert(changes.begin(), changes.end());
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
  for (const std::string& endpoint : options.from) {
    absl::StatusOr<std::shared_ptr<Upstream>> upstream = core.Connect(endpoint);
    if (!upstream.ok()) return then(upstream.status());
    request.from.push_back(*std::move(upstream));
  }
  std::vector<std::shared_ptr<void>> expectations;
  if (!only_explains) expectations = core.directory().ExpectSourcesOf(script, request.from);
  const auto on_placed = [expectations, then](absl::StatusOr<PlacedRequest> placed) {
    if (placed.ok()) placed->expectations = expectations;
    then(std::move(placed));
  };
  AwaitSources(core, script, request.from, deadline, [&core, request, only_explains, on_placed] {
    Place(core, request, only_explains, on_placed);
  });
}

// On the loop. Fills in `impl`.
void Start(Core& core, PlacedRequest placed, Instant deadline, Subscription::Impl& impl,
           const Done<>& done) {
  const auto make_queue = [&core, &impl](QueueLimits limits) {
    auto queue = std::make_shared<Queue>(limits);
    impl.inlet = Inlet::FromQueue(core, queue);
    return queue;
  };
  impl.query = core.NewId();
  core.queries()[impl.query] =
      std::make_shared<Query>(core, placed.request, make_queue, core.options().name, impl.query);
  const auto on_started = [&core, &impl, placed = std::move(placed), done](absl::Status status) {
    if (status.ok()) {
      const Query& query = *core.queries().at(impl.query);
      impl.schema = query.schema();
      impl.placement = Outcome(placed, query.is_shipped());
      if (query.direct() != nullptr) impl.inlet = Inlet::FromStream(core, *query.direct());
    }
    done(std::move(status));
  };
  Query::Start(core, {impl.query}, deadline, on_started);
}

// On the loop. As Reinstall.
void StartAgain(const std::weak_ptr<Subscription::Impl>& weak, const Script& script,
                Instant deadline, const Done<absl::StatusOr<Installed>>& done) {
  const std::shared_ptr<Subscription::Impl> impl = weak.lock();
  if (impl == nullptr || impl->closed) return done(absl::AbortedError("unsubscribed"));
  Core& core = *impl->core;
  core.queries().erase(std::exchange(impl->query, 0));
  const auto next = std::make_shared<Subscription::Impl>();
  const auto adopt = [&core, weak, next, done](absl::Status status) {
    const std::shared_ptr<Subscription::Impl> owner = weak.lock();
    if (owner == nullptr || owner->closed) status = absl::AbortedError("unsubscribed");
    if (status.ok()) status = CheckSameResults(next->schema, owner->schema);
    if (!status.ok()) {
      core.queries().erase(next->query);
      return done(status);
    }
    owner->query = next->query;
    done(Installed{next->schema, std::move(next->inlet)});
  };
  Prepare(core, script, impl->options, deadline, /*only_explains=*/false,
          [&core, promised = impl->schema, deadline, next, adopt](auto request) {
            absl::Status status = request.ok()
                                      ? ForeseeSameResults(core, request->request, promised)
                                      : request.status();
            if (!status.ok()) return adopt(std::move(status));
            Start(core, *std::move(request), deadline, *next, adopt);
          });
}

}  // namespace

absl::StatusOr<Subscription> OpenSubscription(const std::shared_ptr<Core>& core,
                                              std::string_view sql,
                                              const SubscribeOptions& options) {
  DQUOB_ASSIGN_OR_RETURN(const Script script,
                         Script::Parse(sql, options.origin, core->options().limits));
  const Instant deadline = DeadlineAfter(options.timeout);
  auto impl = std::make_shared<Subscription::Impl>();
  impl->core = core;
  absl::Status status;
  // A node that goes away in the middle of the handshake may be back before the deadline.
  constexpr int kMaxAttempts = 3;
  for (int attempt = 1; attempt <= kMaxAttempts; ++attempt) {
    status = core->Ask([&](const Done<>& done) {
      Prepare(*core, script, options, deadline, /*only_explains=*/false,
              [&, done](absl::StatusOr<PlacedRequest> request) {
                if (!request.ok()) return done(request.status());
                Start(*core, *std::move(request), deadline, *impl, done);
              });
    });
    if (!absl::IsUnavailable(status) || Now() >= deadline) break;
  }
  DQUOB_RETURN_IF_ERROR(status);
  if (options.rejoin > absl::ZeroDuration()) {
    impl->options = options;
    impl->inlet = Rejoining(*core, {impl->schema, std::move(impl->inlet)}, options.rejoin,
                            std::bind_front(StartAgain, std::weak_ptr(impl), script));
  }
  return Subscription(std::move(impl));
}

absl::StatusOr<Plan> ExplainSubscription(Core& core, std::string_view sql,
                                         const SubscribeOptions& options) {
  DQUOB_ASSIGN_OR_RETURN(const Script script,
                         Script::Parse(sql, options.origin, core.options().limits));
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
  absl::StatusOr<Item> item = is_open && !impl.end ? impl.inlet->Next(timeout) : impl.Afterwards();
  if (item.ok() && item->end() != nullptr) {
    impl.end = *item->end();
    if (impl.closed) item = impl.Afterwards();  // Closing is what ended the stream.
  }
  return item;
}

const Schema& Subscription::schema() const { return impl_->schema; }

const PlacementChoice& Subscription::placement() const { return impl_->placement; }

absl::Status Subscription::SetParameters(const Parameters& parameters) {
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

void Subscription::Close() {
  if (impl_->closed.exchange(true)) return;
  impl_->inlet->Cancel();
  // Not awaited: an action may close a subscription, and the loop may be running that action.
  Core& core = *impl_->core;
  core.loop().Post([&core, impl = impl_] {
    core.queries().erase(impl->query);
    core.RunInlineWork();
  });
}

}  // namespace dquob
