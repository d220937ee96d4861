#include "quoblet/api/subscriber.h"

#include <algorithm>
#include <utility>

#include "base/names.h"
#include "base/status.h"
#include "quoblet/api/mover.h"
#include "quoblet/subscriptions/explain.h"
#include "schemas/compatible.h"

namespace dquob {
namespace {

// After a failure that no change of the catalogs explains.
constexpr Nanos kRetryPeriod = std::chrono::seconds(1);

std::optional<Overflow> OverflowFor(OnSlow on_slow) {
  if (on_slow == OnSlow::kDefault) return std::nullopt;
  if (on_slow == OnSlow::kBlock) return Overflow::kBlock;
  return on_slow == OnSlow::kDrop ? Overflow::kDrop : Overflow::kLatest;
}

absl::Status Unsubscribed() { return absl::AbortedError("unsubscribed"); }

}  // namespace

// The tries of one Open. A node that stops drops it.
class Subscriber::Opening : public std::enable_shared_from_this<Opening> {
 public:
  Opening(Group group, Occasion occasion, Instant deadline, Opened done)
      : node_(group.front()->node_),
        group_(std::move(group)),
        occasion_(occasion),
        deadline_(deadline),
        done_(std::move(done)) {
    for (const std::shared_ptr<Subscriber>& each : group_) goals_.push_back(GoalOf(*each));
  }

  void AwaitInputs() {
    const auto self = shared_from_this();
    node_.waits.Until([self] { return self->CanTry(); }, deadline_,
                      [self](bool /*held*/) { self->Try(); }, Channels());
  }

 private:
  std::vector<std::string> Channels() const {
    std::vector<std::string> names;
    for (const std::shared_ptr<Subscriber>& each : group_) {
      for (std::string& name : each->script_.Sources()) names.push_back(std::move(name));
    }
    return names;
  }

  bool IsClosed() const {
    return std::ranges::any_of(group_, [](const auto& each) { return each->is_closed_; });
  }

  bool IsRefused() const {
    return std::ranges::any_of(group_, [](const auto& each) {
      return std::ranges::any_of(each->watch_->from(), &Supplier::refuses);
    });
  }

  bool CanTry() {
    if (IsClosed() || node_.settings.is_stopping) return true;
    is_fed_ = true;
    // Each is polled, since a later one's channel may appear while an earlier one is still waiting.
    for (size_t i = 0; i < group_.size(); ++i) is_fed_ &= group_[i]->watch_->Poll(goals_[i]);
    if (occasion_ == Occasion::kNextRun) return is_fed_;
    return is_fed_ ||
           (occasion_ == Occasion::kFirst && (IsRefused() || !node_.settings.IsOpenToTheWorld()));
  }

  InputWatch::Goal GoalOf(const Subscriber& subscriber) const {
    if (occasion_ != Occasion::kNextRun)
      return {.needs_every_supplier = occasion_ == Occasion::kFirst};
    // A standing request that has ended is still of use, since its channel may retain it.
    InputWatch::Goal goal{.needs_new_run = true, .needs_every_supplier = true};
    const std::vector<std::string> standing = subscriber.script_.StandingSources();
    for (const std::string& name : subscriber.script_.Sources()) {
      if (!FindName(name, standing)) goal.needs_live.insert(name);
    }
    return goal;
  }

  void Try() {
    if (IsClosed()) return done_(Unsubscribed());
    if (node_.settings.is_stopping && occasion_ != Occasion::kFirst)
      return done_(absl::CancelledError("the node has stopped"));
    version_ = node_.directory.version();
    placed_.clear();
    PlaceNext();
  }

  void PlaceNext() {
    if (IsClosed()) return done_(Unsubscribed());
    if (placed_.size() == group_.size()) return Install();
    const Subscriber& next = *group_[placed_.size()];
    QueryRequest request = next.NewRequest();
    request.claims = next.watch_->claims();
    node_.placer.Place(std::move(request), /*only_explains=*/false,
                       [self = shared_from_this()](absl::StatusOr<PlacedRequest> placed) {
                         const absl::Status status =
                             placed.ok() ? self->Check(placed->request) : placed.status();
                         if (!status.ok()) return self->OnFailure(status);
                         self->placed_.push_back(*std::move(placed));
                         self->PlaceNext();
                       });
  }

  absl::Status Check(const QueryRequest& request) const {
    DQUOB_RETURN_IF_ERROR(group_[placed_.size()]->ForeseeType(request));
    if (placed_.empty()) return absl::OkStatus();
    // Install would ask for the streams before a faulty one, and so set their producer going.
    return PlanRoute(node_.compiler, node_.settings.optimisations, request, /*may_ship=*/true)
        .status();
  }

  void Install() {
    const auto installed = std::make_shared<std::vector<Installed>>(group_.size());
    std::vector<uint64_t> ids;
    for (size_t i = 0; i < group_.size(); ++i) {
      const auto make_queue = group_[i]->QueueMaker({installed, &(*installed)[i]}, nullptr);
      const uint64_t id = group_[i]->part_ = ids.emplace_back(node_.subscriptions.NewId());
      node_.subscriptions.Add(id, placed_[i].request,
                              {node_.settings.options.name, id, make_queue, group_[i]->watch_});
    }
    node_.subscriptions.Start(ids, deadline_,
                              [self = shared_from_this(), installed](absl::Status status) {
                                for (size_t i = 0; status.ok() && i < installed->size(); ++i)
                                  status = self->Accept(i, (*installed)[i]);
                                if (!status.ok()) return self->OnFailure(status);
                                self->done_(std::move(*installed));
                              });
  }

  absl::Status Accept(size_t position, Installed& installed) {
    Subscriber& subscriber = *group_[position];
    const SubscriptionPart* part = node_.subscriptions.Find(subscriber.part_);
    if (part == nullptr) return Unsubscribed();
    DQUOB_RETURN_IF_ERROR(subscriber.CheckType(part->schema()));
    if (!subscriber.promised_) subscriber.promised_ = part->schema();
    Describe(*part, placed_[position], installed);
    if (part->seam_key() != 0) {
      subscriber.mover_ =
          std::make_shared<Mover>(subscriber, placed_[position], installed.placement.placement);
      subscriber.mover_->Start();
    }
    return absl::OkStatus();
  }

  // A run or node that went away under the try may be back before the deadline.
  void OnFailure(const absl::Status& status) {
    for (const std::shared_ptr<Subscriber>& each : group_) each->Uninstall();
    if (IsClosed()) return done_(Unsubscribed());
    const Instant now = node_.env->Now();
    const bool may_pass = IsLoss(status) || (absl::IsNotFound(status) && is_fed_);
    if (!may_pass || now >= deadline_ || node_.settings.is_stopping ||
        !node_.settings.IsOpenToTheWorld() || (occasion_ == Occasion::kFirst && IsRefused())) {
      return done_(status);
    }
    const auto self = shared_from_this();
    node_.waits.Until(
        [self] { return self->IsClosed() || self->node_.directory.version() != self->version_; },
        std::min(deadline_, now + kRetryPeriod), [self](bool /*held*/) { self->AwaitInputs(); });
  }

  NodeRoot& node_;
  const Group group_;
  const Occasion occasion_;
  const Instant deadline_;
  const Opened done_;
  std::vector<InputWatch::Goal> goals_;  // For each of the group.
  // Of the present try.
  bool is_fed_ = false;
  uint64_t version_ = 0;
  std::vector<PlacedRequest> placed_;
};

absl::Status Subscriber::Connect() {
  if (watch_ != nullptr) return absl::OkStatus();
  InputWatch::Options watch{.names = script_.Sources(),
                            .urgency = UrgencyOf(OverflowFor(options_.on_slow)),
                            .queue_bytes = options_.queue_bytes,
                            .stays = options_.follow || options_.rejoin > absl::ZeroDuration(),
                            .stays_after_end = options_.follow,
                            .patience = options_.timeout,
                            .since = asked_at_};
  for (const std::string& endpoint : options_.from) {
    DQUOB_ASSIGN_OR_RETURN(const std::shared_ptr<Supplier> node, node_.upstreams.Connect(endpoint));
    if (std::ranges::count(watch.from, node) == 0) watch.from.push_back(node);
  }
  watch_ =
      std::make_shared<InputWatch>(*node_.env, node_.directory, node_.barrier, std::move(watch));
  return absl::OkStatus();
}

QueryRequest Subscriber::NewRequest() const {
  return {.text = {script_, options_.parameters},
          .placement = options_.placement,
          .overflow = OverflowFor(options_.on_slow),
          .queue_bytes = options_.queue_bytes,
          .progress = options_.progress,
          .from = watch_->from(),
          .follows = options_.follow,
          .seam_key = seam_key_};
}

std::function<std::shared_ptr<Sink>(QueueLimits)> Subscriber::QueueMaker(
    std::shared_ptr<Installed> installed, Queue::Listener listener) const {
  return [&node = node_, installed = std::move(installed),
          listener = std::move(listener)](QueueLimits limits) {
    auto queue = std::make_shared<Queue>(limits, listener, node.env->clock());
    Sink::Enlist(queue, node.settings.memory, SubscriberNamed(node.settings.options.name));
    installed->items = ItemSource::FromQueue(node.network, node.scheduler, queue);
    return queue;
  };
}

void Subscriber::Describe(const SubscriptionPart& part, const PlacedRequest& placed,
                          Installed& installed) {
  installed.schema = part.schema();
  installed.time_field = part.time_field();
  installed.step_field = part.step_field();
  installed.placement = Outcome(placed, part.is_shipped());
  installed.missed = part.missed();
  installed.is_direct = part.direct() != nullptr;
  if (installed.is_direct) installed.items = part.direct()->ReadDirectly();
}

void Subscriber::Open(const Group& group, Occasion occasion, Instant deadline, const Opened& done) {
  const Opened finish = [group, done](absl::StatusOr<std::vector<Installed>> installed) {
    if (!installed.ok()) std::ranges::for_each(group, &Subscriber::Close);
    done(std::move(installed));
  };
  for (const std::shared_ptr<Subscriber>& each : group) {
    if (each->is_closed_) return finish(Unsubscribed());
    each->Uninstall();
    // A producer counts subscribers by their keys, and a group is to count as one.
    if (group.size() == 1 && each->options_.placement == Placement::kAuto)
      each->seam_key_ = each->node_.env->RandomId();
    if (absl::Status connected = each->Connect(); !connected.ok())
      return finish(std::move(connected));
  }
  std::make_shared<Opening>(group, occasion, deadline, finish)->AwaitInputs();
}

void Subscriber::Explain(const std::shared_ptr<Subscriber>& subscriber, Instant deadline,
                         const Done<absl::StatusOr<Plan>>& done) {
  if (absl::Status connected = subscriber->Connect(); !connected.ok())
    return done(std::move(connected));
  NodeRoot& node = subscriber->node_;
  const QueryRequest request = subscriber->NewRequest();
  subscriber->Close();
  std::vector<std::shared_ptr<void>> watches;
  watches.reserve(request.from.size());
  for (const std::shared_ptr<Supplier>& supplier : request.from)
    watches.push_back(supplier->Watch());
  const auto can_try = [&node, request, watches] {
    const auto is_offered = [&](const std::string& name) {
      return !node.directory.Offerings(name, request.from).empty();
    };
    return !node.settings.IsOpenToTheWorld() ||
           std::ranges::any_of(request.from, &Supplier::refuses) ||
           (std::ranges::all_of(request.from, &Supplier::ready) &&
            std::ranges::all_of(request.text.script.Sources(), is_offered));
  };
  const auto explain = [&node, deadline, done](const absl::StatusOr<PlacedRequest>& placed) {
    if (!placed.ok()) return done(placed.status());
    ExplainQuery(node.compiler, node.settings, placed->request, deadline,
                 [done, notes = placed->notes](absl::StatusOr<Plan> plan) {
                   if (plan.ok()) plan->notes = notes;
                   done(std::move(plan));
                 });
  };
  node.waits.Until(can_try, deadline, [&node, request, explain](bool /*held*/) {
    node.placer.Place(request, /*only_explains=*/true, explain);
  });
}

absl::Status Subscriber::CheckType(const Schema& now) const {
  if (!promised_) return absl::OkStatus();
  return Prefixed("the type of its results has changed", CheckFeeds(now, promised_));
}

absl::Status Subscriber::ForeseeType(const QueryRequest& request) const {
  if (!promised_) return absl::OkStatus();
  Sources sources;
  const absl::StatusOr<std::vector<CompiledRule>> rules =
      node_.compiler.Compile(request.text, request.from, request.claims, nullptr, sources);
  if (!rules.ok()) return absl::OkStatus();
  return CheckType(std::ranges::find_if(*rules, &CompiledRule::is_last)->output.schema);
}

void Subscriber::SetParameters(const Parameters& parameters, const Done<>& done) {
  // Two streams could not both change between the same two events.
  if (mover_ != nullptr) mover_->Hold();
  const auto finish = [this, parameters, done,
                       held = std::weak_ptr(mover_)](const absl::Status& status) {
    if (status.ok()) Overwrite(options_.parameters, parameters);
    if (const std::shared_ptr<Mover> mover = held.lock()) mover->Release();
    done(status);
  };
  SubscriptionPart* const part = node_.subscriptions.Find(part_);
  if (part == nullptr || !part->in_place()) {
    return finish(absl::UnavailableError("the subscription is waiting for its producer"));
  }
  part->SetParameters(parameters, finish);
}

absl::Status Subscriber::MoveTo(Placement place) {
  if (mover_ == nullptr || place == Placement::kAuto)
    return absl::FailedPreconditionError("the subscription cannot be moved");
  return mover_->MoveTo({place, "it was told to move"});
}

void Subscriber::StopAwaiting() {
  StopMoving();
  if (watch_ != nullptr) watch_->Stop();
}

void Subscriber::StopMoving() {
  if (const std::shared_ptr<Mover> mover = std::exchange(mover_, nullptr)) mover->Stop();
}

void Subscriber::Uninstall() {
  StopMoving();
  node_.subscriptions.Erase(std::exchange(part_, 0));
}

void Subscriber::Close() {
  is_closed_ = true;
  Uninstall();
  watch_.reset();
  for (const std::string& name : script_.Sources()) node_.waits.Changed(name);
  node_.waits.Changed();
}

}  // namespace dquob
