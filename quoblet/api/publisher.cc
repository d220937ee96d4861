#include "dquob/publisher.h"

#include <optional>
#include <utility>

#include "base/status.h"
#include "query/stamp.h"
#include "quoblet/api/handles.h"
#include "quoblet/api/node_root.h"
#include "quoblet/api/postponed_publishing.h"
#include "quoblet/api/publisher_blocks.h"
#include "quoblet/catalog/source_feed.h"
#include "quoblet/client/push.h"
#include "quoblet/dataflow/deferred_taps_job.h"
#include "quoblet/rules/rule_book.h"
#include "quoblet/stores/stored.h"
#include "quoblet/subscriptions/census.h"
#include "schemas/annex_mark.h"
#include "schemas/compatible.h"
#include "schemas/limit_table.h"
#include "schemas/model.h"
#include "schemas/record_draft.h"

namespace dquob {

class Publisher::Impl {
 public:
  static const Impl& Of(const Publisher& publisher) { return *publisher.impl_; }
  static Impl& Of(Publisher& publisher) { return *publisher.impl_; }
  static Publisher Handle(std::shared_ptr<Impl> impl) { return Publisher(std::move(impl)); }

  absl::Status Verify(Bytes bytes) const {
    absl::Status verdict = schema.Verify(bytes);
    if (!verdict.ok()) channel->CountRefused();
    return verdict;
  }

  [[gnu::always_inline]] absl::Status Publish(Offer& event, const PublishOptions& options,
                                              bool runs_rules = true) {
    if (options.time_ns.has_value() != takes_time) return WrongClock();
    if (const Limits& limits = root->settings.options.limits;
        event.bytes().size() > limits.event_bytes) {
      channel->CountRefused();
      return EventTooLarge(limits, event.bytes().size());
    }
    if (HasAnnexMark(event.bytes().data())) [[unlikely]] {
      channel->CountRefused();
      return AnnexRefused();
    }
    if (check_size) DQUOB_RETURN_IF_ERROR(check_size(event.bytes().size()));
    Stamps stamps{options.time_ns.value_or(0), options.step};
    if (time != nullptr || step != nullptr) DQUOB_RETURN_IF_ERROR(Evaluate(event.bytes(), stamps));
    if (runs_rules) root->scheduler.RunIfWorkerless();  // It may be what makes room.
    std::optional<BlockSource::Scope> scope;
    if (event.bytes().size() >= BlockSource::kLeastBytes) scope.emplace(root->network.blocks.get());
    absl::Status status = channel->Publish(event, stamps, options.timeout);
    RunIfInline(runs_rules);
    return status;
  }

  absl::StatusOr<bool> Wants(Bytes scalars, const PublishOptions& options) {
    DQUOB_RETURN_IF_ERROR(Verify(scalars));
    if (options.time_ns.has_value() != takes_time) return WrongClock();
    if ((time != nullptr && time->needs_vectors()) || (step != nullptr && step->needs_vectors()))
      return true;
    Stamps stamps{options.time_ns.value_or(0), options.step};
    DQUOB_RETURN_IF_ERROR(Evaluate(scalars, stamps));
    Offer event(schema, scalars);
    absl::StatusOr<bool> is_wanted = channel->Wants(event, stamps);
    RunIfInline();
    return is_wanted;
  }

  absl::Status CheckType(const Record& record) const {
    if (record.schema().fingerprint() == schema.fingerprint()) return absl::OkStatus();
    return Prefixed("the record is not of the channel's type",
                    CheckReadableAs(record.schema(), schema));
  }

  void Send(const Item& mark) const {
    channel->Forward(mark);
    root->scheduler.RunIfWorkerless();
  }

  std::shared_ptr<NodeRoot> root;
  std::shared_ptr<SourceFeed> feed;
  std::shared_ptr<Channel> channel;
  Schema schema;
  bool takes_time = false;
  size_t earlier_jobs = 0;  // Those that the node had before the channel, such as its housekeeping.
  std::shared_ptr<Delivery> delivery;  // For the loop. Null unless it goes to a hub or a store.
  SizeCheck check_size;
  std::unique_ptr<Stamp> time;
  std::unique_ptr<Stamp> step;

 private:
  absl::Status WrongClock() const {
    return Invalid(takes_time ? "this channel has own_clock, so each event needs a time (time_ns)"
                              : "to give a time (time_ns) needs a channel with own_clock");
  }

  void RunIfInline(bool runs_rules = true) const {
    if (!root->settings.runs_inline()) return;
    channel->FlushProgress();
    if (runs_rules) root->scheduler.RunIfWorkerless();
  }

  absl::Status Evaluate(Bytes record, Stamps& stamps) {
    MutexLock lock(evaluating_);
    if (time != nullptr) {
      const std::optional<int64_t> value = time->Of(record.data());
      if (!value) return Invalid("the event's time is NULL");
      stamps.time_ns = *value;
    }
    if (step != nullptr) {
      stamps.step = step->Of(record.data());
      if (!stamps.step) return Invalid("the event's step is NULL");
    }
    return absl::OkStatus();
  }

  Mutex evaluating_;
};

namespace {

absl::StatusOr<std::unique_ptr<Stamp>> CompileStamp(const std::string& expression,
                                                    std::string_view origin, const Schema& schema,
                                                    std::string& field) {
  if (expression.empty()) return nullptr;
  DQUOB_ASSIGN_OR_RETURN(std::unique_ptr<Stamp> stamp, Stamp::Compile(expression, origin, schema));
  field = stamp->field();
  return stamp;
}

void Withdraw(NodeRoot& root, SourceFeed& feed, const absl::Status& why) {
  feed.channel()->Forward(End{why});
  if (root.directory.Local(feed.name()).get() == &feed) root.directory.Remove(feed.name());
  root.directory.Changed(feed.name());
}

void PushToHub(NodeRoot& root, Publisher::Impl& impl, const ChannelOptions& options,
               const Done<>& done) {
  const auto finish = [&root, &impl, done](absl::StatusOr<std::shared_ptr<Delivery>> delivery) {
    if (delivery.ok()) {
      impl.delivery = *delivery;
    } else {
      Withdraw(root, *impl.feed, delivery.status());
    }
    done(delivery.status());
  };
  const absl::StatusOr<std::shared_ptr<Upstream>> host = root.upstreams.Connect(options.to);
  if (!host.ok()) return finish(host.status());
  Push::Start(*host, root.waits, root.deliveries, impl.feed,
              {root.settings.options.queue_bytes, options.timeout, options.producers}, finish);
}

void AddToNode(NodeRoot& root, Publisher::Impl& impl, const ChannelOptions& options,
               const Done<>& done) {
  // The run before stays on offer until the readers that are on their way to it have come.
  const auto has_gone = [&root, name = impl.feed->name()] {
    const std::shared_ptr<Feed> known = root.directory.Local(name);
    return known == nullptr || !known->end() || !root.barrier.Holds(*known, /*only_peers=*/true);
  };
  root.waits.Until(has_gone, kNever, [&root, &impl, &options, done](bool /*held*/) {
    const std::string& name = impl.feed->name();
    const std::shared_ptr<Feed> known = root.directory.Local(name);
    // A rule that waits for its input has no channel, but keeps its name.
    if (root.rules.Has(name) || (known != nullptr && !known->end())) {
      return done(
          absl::AlreadyExistsError(Cat("there is already a channel or rule named '", name, "'")));
    }
    root.directory.Add(impl.feed);
    root.directory.Changed();
    if (options.to.empty() || jetstream::IsNatsEndpoint(options.to)) return done(absl::OkStatus());
    PushToHub(root, impl, options, done);
  });
}

}  // namespace

absl::StatusOr<Publisher> OpenPublisher(const std::shared_ptr<NodeRoot>& root,
                                        std::string_view channel, const Schema& schema,
                                        const ChannelOptions& options, std::string_view no_time) {
  DQUOB_RETURN_IF_ERROR(CheckChannelName(channel));
  if (!schema) return Invalid("the channel '", channel, "' needs a schema");
  DQUOB_RETURN_IF_ERROR(CheckSchemaLimits(root->settings.options.limits, schema));
  if (options.lateness < absl::ZeroDuration() || options.step_lateness < 0) {
    return Invalid("lateness cannot be negative");
  }
  if (options.inline_limit < absl::ZeroDuration()) {
    return Invalid("the inline limit cannot be negative");
  }
  const bool is_stored = jetstream::IsNatsEndpoint(options.to);
  if (!is_stored && options.store != StoreOptions()) {
    return Invalid("replicas, limits on storage and partitions need a nats:// endpoint to go to");
  }
  if (options.producers > 0 && (options.to.empty() || is_stored)) {
    return Invalid("a number of producers needs a hub to go to");
  }

  const std::string& node = root->settings.options.name;
  FeedSpec spec{
      .type = {.name = std::string(channel), .schema = schema, .no_time = std::string(no_time)},
      .allow_blocking = options.allow_blocking,
      .retain = options.retain || !options.retain_key.empty(),
      .retain_key = options.retain_key,
      .origin = node};
  auto impl = std::make_shared<Publisher::Impl>();
  DQUOB_ASSIGN_OR_RETURN(impl->time,
                         CompileStamp(options.time, "time", schema, spec.type.time_field));
  DQUOB_ASSIGN_OR_RETURN(impl->step,
                         CompileStamp(options.step, "step", schema, spec.type.step_field));
  const Stamping stamping{.producer = Producer(options.producer.empty() ? node : options.producer,
                                               root->env->RandomId()),
                          .from_clock = impl->time == nullptr && !options.own_clock,
                          .lateness_ns = absl::ToInt64Nanoseconds(options.lateness),
                          .step_lateness = options.step_lateness};
  spec.is_pushed = !options.to.empty() && !is_stored;
  DQUOB_ASSIGN_OR_RETURN(impl->channel, NewChannel(spec, root->env->clock(), stamping));
  if (!root->settings.optimisations.introspect) impl->channel->StopTiming();
  if (options.inline_limit != absl::InfiniteDuration() && !root->settings.runs_inline()) {
    impl->channel->LimitInlineTime(
        ToNanos(options.inline_limit),
        StartDeferredTaps(root->scheduler, root->settings.options.queue_bytes,
                          root->settings.memory));
  }
  impl->root = root;
  impl->feed = std::make_shared<SourceFeed>(*root->env, root->settings, root->scheduler,
                                            NewRun(std::move(spec), *root->env), impl->channel,
                                            stamping.from_clock);
  impl->schema = schema;
  impl->earlier_jobs = root->scheduler.job_count();
  impl->takes_time = impl->time == nullptr && options.own_clock;
  DQUOB_RETURN_IF_ERROR(
      root->caller.Ask([&](const Done<>& done) { AddToNode(*root, *impl, options, done); }));
  if (is_stored) {
    absl::StatusOr<Storing> stored = StoreFeed(root->stores, impl->feed, options);
    if (!stored.ok()) {
      return root->caller.Ask([&](const Done<>& done) {
        Withdraw(*root, *impl->feed, stored.status());
        done(stored.status());
      });
    }
    impl->check_size = std::move(stored->check_size);
    impl->delivery = std::move(stored->delivery);
  }
  return Publisher::Impl::Handle(std::move(impl));
}

PublisherParts PartsOf(const Publisher& publisher) {
  const Publisher::Impl& impl = Publisher::Impl::Of(publisher);
  return {*impl.root, *impl.channel, impl.feed->spec()->is_pushed};
}

const std::shared_ptr<BlockSource>& BlocksOf(const Publisher& publisher) {
  return Publisher::Impl::Of(publisher).root->network.blocks;
}

bool FeedsOneQueue(const Publisher& publisher) {
  const Publisher::Impl& impl = Publisher::Impl::Of(publisher);
  return impl.channel->tap_count() == 1 &&
         impl.root->scheduler.job_count() <= impl.earlier_jobs + 1;
}

absl::Status PublishPostponed(Publisher& publisher, Bytes bytes, const PublishOptions& options) {
  Publisher::Impl& impl = Publisher::Impl::Of(publisher);
  DQUOB_RETURN_IF_ERROR(impl.Verify(bytes));
  Offer event(impl.schema, bytes);
  return impl.Publish(event, options, /*runs_rules=*/false);
}

Publisher::Publisher(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}

Publisher::Publisher(Publisher&&) noexcept = default;

Publisher& Publisher::operator=(Publisher&& other) noexcept {
  const Publisher abandoned(std::exchange(impl_, std::move(other.impl_)));
  return *this;
}

Publisher::~Publisher() {
  if (impl_ == nullptr) return;
  impl_->Send(End{absl::UnavailableError(
      Cat("the producer of '", impl_->feed->name(), "' went away without closing it"))});
}

absl::Status Publisher::Publish(Bytes bytes, const PublishOptions& options) {
  DQUOB_RETURN_IF_ERROR(impl_->Verify(bytes));
  Offer event(impl_->schema, bytes);
  return impl_->Publish(event, options);
}

absl::Status Publisher::Publish(const Buffer& buffer, const PublishOptions& options) {
  DQUOB_RETURN_IF_ERROR(impl_->Verify(buffer.bytes()));
  Offer event(impl_->schema, buffer);
  return impl_->Publish(event, options);
}

absl::Status Publisher::Publish(const Record& record, const PublishOptions& options) {
  if (!record) return Invalid("the record is empty");
  // A fingerprint is a hash, so only the very same schema is excused from verification.
  if (&ModelOf(record.schema()) != &ModelOf(impl_->schema)) {
    DQUOB_RETURN_IF_ERROR(impl_->CheckType(record));
    return Publish(TrustedRecord::ToBuffer(record), options);
  }
  Offer event(record);
  return impl_->Publish(event, options);
}

RecordBuilder Publisher::NewBuilder() const {
  return RecordBuilder(std::make_unique<RecordDraft>(impl_->schema, BlocksOf(*this)));
}

Loan Publisher::Borrow(size_t bytes) const {
  Block block = impl_->root->network.blocks->Take(bytes);
  return {std::move(block.owner), {block.data, bytes}};
}

absl::StatusOr<bool> Publisher::Wants(Bytes scalars, const PublishOptions& options) {
  return impl_->Wants(scalars, options);
}

absl::StatusOr<bool> Publisher::Wants(RecordBuilder& scalars, const PublishOptions& options) {
  const auto ask = [&]() -> absl::StatusOr<bool> {
    DQUOB_ASSIGN_OR_RETURN(const Record record, scalars.draft_->WithoutVectors());
    DQUOB_RETURN_IF_ERROR(impl_->CheckType(record));
    return impl_->Wants(record.bytes(), options);
  };
  absl::StatusOr<bool> is_wanted = ask();
  if (!is_wanted.value_or(false)) scalars.draft_->Reset();
  return is_wanted;
}

absl::Status Publisher::Advance(Progress progress) {
  if (impl_->channel->ended()) return absl::FailedPreconditionError("the channel is closed");
  impl_->Send(progress);
  return absl::OkStatus();
}

absl::Status Publisher::WaitForSubscribers(size_t count, absl::Duration timeout) {
  return impl_->root->caller.Ask([&](const Done<>& done) {
    impl_->root->census.Await(impl_->feed, count, impl_->root->env->clock().After(timeout), done);
  });
}

absl::Status Publisher::Close(const absl::Status& status, absl::Duration timeout) {
  impl_->Send(End{status});
  if (impl_->delivery == nullptr) return absl::OkStatus();
  NodeRoot& root = *impl_->root;
  return root.caller.Ask([&](const Done<>& done) {
    const Delivery& delivery = *impl_->delivery;
    root.waits.Until(
        [&delivery] { return delivery.result.has_value(); }, root.env->clock().After(timeout),
        [&delivery, done](bool /*held*/) {
          done(delivery.result.value_or(
              absl::DeadlineExceededError("the hosting node has not yet received everything")));
        });
  });
}

const Schema& Publisher::schema() const { return impl_->schema; }

}  // namespace dquob
