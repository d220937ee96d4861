#include "quoblet/stores/stored.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <set>
#include <utility>

#include "base/names.h"
#include "base/option_names.h"
#include "base/status.h"
#include "quoblet/catalog/source_feed.h"
#include "quoblet/dataflow/rule_compiler.h"
#include "quoblet/stores/store_context.h"
#include "quoblet/stores/store_threads.h"
#include "quoblet/stores/worker_stats.h"
#include "store/jetstream/producer.h"
#include "store/jetstream/subscriber.h"
#include "store/jetstream/workers.h"

namespace dquob {
namespace {

using jetstream::IsNatsEndpoint;
using jetstream::StoredQuery;

absl::Status CheckPartition(Partition share) {
  if (share.index < share.count) return absl::OkStatus();
  return Invalid("there is no partition ", share.index, "/", share.count, "; they count from 0");
}

absl::StatusOr<StoredQuery> OpenQuery(StoreContext& context, const jetstream::Host& host,
                                      const Script& script, const std::vector<std::string>& from,
                                      const Parameters& parameters, Instant deadline) {
  DQUOB_RETURN_IF_ERROR(CheckParameterNames(script, parameters));
  DQUOB_ASSIGN_OR_RETURN(CompileOptions options,
                         context.caller.Ask<absl::StatusOr<CompileOptions>>(
                             [&](const auto& done) { done(context.compiler.NewOptions()); }));
  options.parameters = parameters;
  options.reads_other_nodes = false;
  return StoredQuery::Open(host, from, script, std::move(options), deadline);
}

absl::StatusOr<StoredQuery> OpenQuery(StoreContext& context, const Script& script,
                                      const SubscribeOptions& options) {
  return OpenQuery(context, HostOf(context), script, options.from, options.parameters,
                   context.env.clock().After(options.timeout));
}

class SubscriberSource final : public StoredSource {
 public:
  SubscriberSource(const TimeSource& clock, std::unique_ptr<jetstream::StoredSubscriber> subscriber,
                   const StoredQuery& query)
      : clock_(clock),
        subscriber_(std::move(subscriber)),
        script_(query.script),
        type_(query.results),
        parameters_(query.options.parameters) {}

  absl::StatusOr<Item> Next(absl::Duration timeout) override {
    const Instant deadline = clock_.After(timeout);
    do {
      if (cancelled_) return absl::CancelledError("the subscription is closed");
      std::optional<Item> item =
          subscriber_->Next(std::min(deadline, clock_.Now() + jetstream::kGlance));
      if (item) return *std::move(item);
    } while (clock_.Now() < deadline);
    return absl::DeadlineExceededError("");
  }

  void Cancel() override { cancelled_ = true; }
  const ChannelType& type() const override { return type_; }
  absl::Status Commit() override { return subscriber_->Commit(); }

  absl::Status SetParameters(const Parameters& changes) override {
    if (cancelled_) return absl::CancelledError("the subscription is closed");
    DQUOB_RETURN_IF_ERROR(CheckParameterNames(script_, changes));
    MutexLock lock(mutex_);
    Parameters values = changes;
    for (const auto& old : parameters_) {
      const auto is_changed = [&](const auto& one) {
        return CompareLetters(one.first, old.first) == 0;
      };
      if (std::ranges::none_of(changes, is_changed)) values.insert(old);
    }
    DQUOB_RETURN_IF_ERROR(subscriber_->SetParameters(values));
    parameters_ = std::move(values);
    return absl::OkStatus();
  }

 private:
  const TimeSource& clock_;
  const std::unique_ptr<jetstream::StoredSubscriber> subscriber_;
  const Script script_;
  const ChannelType type_;
  std::atomic<bool> cancelled_ = false;
  Mutex mutex_;
  Parameters parameters_ ABSL_GUARDED_BY(mutex_);
};

// Only the last statement's results are stored, so any other must lead to it.
absl::Status CheckWorkerText(const Script& script) {
  const std::vector<Script::Statement>& statements = script.statements();
  const Script::Statement& last = statements.back();
  if (last.name.empty()) {
    return script.source().Error(
        last.span,
        "the results need a name to be stored under; write CREATE VIEW name "
        "AS SELECT ...");
  }
  DQUOB_RETURN_IF_ERROR(CheckChannelName(last.name));
  std::set<size_t> read;
  for (const Script::Statement& statement : statements) {
    for (const auto& source : statement.reads) {
      if (source.statement) read.insert(*source.statement);
    }
  }
  for (size_t i = 0; i < statements.size(); ++i) {
    const Script::Statement& statement = statements[i];
    if (statement.disabled)
      return script.source().Error(statement.span, "nothing could enable this");
    if (&statement == &last || read.contains(i)) continue;
    return script.source().Error(
        statement.span,
        "nothing reads this, and a worker stores only the results of its last "
        "statement; give it a worker of its own");
  }
  return absl::OkStatus();
}

// On the loop. Has `producer` take the feed's items from a queue, on a thread of its own.
absl::StatusOr<std::shared_ptr<Delivery>> DrainOnThread(
    StoreContext& context, const std::shared_ptr<SourceFeed>& feed,
    const std::shared_ptr<jetstream::StoringProducer>& producer) {
  const auto queue =
      std::make_shared<Queue>(QueueFor(*feed->spec(), context.settings.options.queue_bytes));
  Sink::Enlist(queue, context.settings.memory, Cat("the store of '", feed->name(), "'"));
  const auto tap = std::make_shared<Tap>(nullptr, queue, TapMode{.wants_progress = true});
  std::shared_ptr<Delivery> delivery = context.deliveries.Begin(feed);
  const auto finish = [&context, delivery, tap](const absl::Status& status) {
    context.deliveries.Finish(delivery, status);
    delivery->feed->channel()->Detach(tap);
  };
  absl::Status started =
      context.threads.Start([&loop = context.env.loop(), producer, queue, finish] {
        loop.Post([finish, status = producer->Drain(*queue)] { finish(status); });
      });
  if (!started.ok()) {
    finish(started);
    return started;
  }
  feed->channel()->Attach(tap);
  feed->WantProgress();
  return delivery;
}

}  // namespace

jetstream::Host HostOf(StoreContext& context) {
  const NodeOptions& options = context.settings.options;
  return {.name = options.name,
          .access = options.nats,
          .limits = options.limits,
          .lease = ToNanos(options.lease),
          .is_stopping = [&context] { return context.settings.is_stopping.load(); },
          .warn =
              [&context](const std::string& text) {
                context.env.loop().Post([&context, text] { context.settings.Warn(text); });
              }};
}

absl::StatusOr<bool> ReadsStored(const SubscribeOptions& options) {
  if (std::ranges::none_of(options.from, IsNatsEndpoint)) {
    if (options.start == StartAt() && options.durable.empty() && options.partition == Partition()) {
      return false;
    }
    return Invalid("a start, a durable name or a partition needs a nats:// endpoint");
  }
  if (!std::ranges::all_of(options.from, IsNatsEndpoint)) {
    return Invalid(
        "a subscription cannot mix nats:// with other endpoints; let a relay offer the "
        "stored channels, by naming the server in its ",
        OptionName(OptionId::kUpstreams));
  }
  if (options.on_slow == OnSlow::kDrop || options.on_slow == OnSlow::kLatest) {
    return Invalid(
        "a slow subscriber of a stored channel only falls behind, so it cannot ask for "
        "drop or latest");
  }
  if (options.follow) {
    return Invalid(
        "follow is for live channels; to read on past a stored channel's end, subscribe again with "
        "a durable name");
  }
  DQUOB_RETURN_IF_ERROR(CheckPartition(options.partition));
  return true;
}

absl::StatusOr<std::unique_ptr<StoredSource>> StoredSource::Open(StoreContext& context,
                                                                 const Script& script,
                                                                 const SubscribeOptions& options) {
  DQUOB_ASSIGN_OR_RETURN(const StoredQuery query, OpenQuery(context, script, options));
  DQUOB_ASSIGN_OR_RETURN(auto subscriber, jetstream::StoredSubscriber::Open(
                                              query, {.start = options.start,
                                                      .durable = options.durable,
                                                      .share = options.partition,
                                                      .wants_progress = options.progress}));
  return std::make_unique<SubscriberSource>(context.env.clock(), std::move(subscriber), query);
}

absl::StatusOr<Plan> ExplainStored(StoreContext& context, const Script& script,
                                   const SubscribeOptions& options) {
  DQUOB_ASSIGN_OR_RETURN(StoredQuery query, OpenQuery(context, script, options));
  DQUOB_RETURN_IF_ERROR(query.Prepare(options.partition, !options.durable.empty()));
  DQUOB_ASSIGN_OR_RETURN(const std::vector<CompiledRule> rules, query.Compile());
  Plan plan{.schema = query.results.schema,
            .notes = {"it runs here, since JetStream runs no query"}};
  std::map<std::string, uint32_t> last_step;
  const auto add = [&](std::string text, std::vector<uint32_t> inputs) {
    plan.steps.push_back(
        {context.settings.options.name, "sink", std::move(text), std::move(inputs)});
    return static_cast<uint32_t>(plan.steps.size() - 1);
  };
  for (const jetstream::Store& store : query.stores) {
    const std::string& key = store.about().key;
    last_step[store.name()] = plan.steps.size();
    plan.steps.push_back(
        {store.link().name(), "source",
         Cat("stored channel ", store.name(), key.empty() ? "" : Cat(", partitioned by ", key))});
  }
  for (const CompiledRule& rule : rules) {
    std::vector<uint32_t> inputs;
    for (size_t i = 0; i < rule.inputs.size(); ++i) {
      inputs.push_back(last_step.at(rule.inputs[i].channel));
      const std::string& terms = rule.predicate_text[i];
      if (!terms.empty()) inputs.back() = add(Cat("select ", terms), {inputs.back()});
    }
    for (const std::string& step : rule.steps) inputs = {add(step, inputs)};
    last_step[rule.output.name] = inputs.front();
    plan.warnings.insert(plan.warnings.end(), rule.warnings.begin(), rule.warnings.end());
  }
  return plan;
}

absl::StatusOr<Storing> StoreFeed(StoreContext& context, const std::shared_ptr<SourceFeed>& feed,
                                  const ChannelOptions& options) {
  if (feed->spec()->retain) {
    return Invalid("a stored channel keeps every event, so it cannot retain only the latest");
  }
  // It goes on after a shutdown has begun, to store the End.
  jetstream::Host host = HostOf(context);
  const auto is_open = std::make_shared<std::atomic<bool>>(false);
  host.is_stopping = [&context, is_open] {
    return *is_open ? context.threads.stopping() : context.settings.is_stopping.load();
  };
  DQUOB_ASSIGN_OR_RETURN(
      const std::shared_ptr<jetstream::StoringProducer> producer,
      jetstream::StoringProducer::Open(host, options.to, feed->spec()->type, options.store,
                                       context.env.clock().After(options.timeout)));
  *is_open = true;
  feed->channel()->CountStepsFrom(producer->first_step());
  feed->channel()->Forward(producer->promised());
  DQUOB_ASSIGN_OR_RETURN(
      std::shared_ptr<Delivery> delivery,
      context.caller.Ask<absl::StatusOr<std::shared_ptr<Delivery>>>(
          [&](const auto& done) { done(DrainOnThread(context, feed, producer)); }));
  const size_t room = producer->store().Room();
  return Storing{[room, store = producer->store()](size_t bytes) {
                   return bytes <= room ? absl::OkStatus() : store.TooLarge(bytes, room);
                 },
                 std::move(delivery)};
}

absl::StatusOr<std::vector<ChannelInfo>> ListStored(StoreContext& context, const Target& target) {
  const Instant deadline = context.env.clock().After(target.timeout);
  DQUOB_ASSIGN_OR_RETURN(const auto link,
                         jetstream::Link::Open(HostOf(context), target.endpoint, deadline));
  DQUOB_ASSIGN_OR_RETURN(const auto names, jetstream::Store::List(*link, deadline));
  std::vector<ChannelInfo> channels;
  for (const std::string& name : names) {
    const absl::StatusOr<jetstream::Store> store = jetstream::Store::Open(link, name, deadline);
    if (absl::IsUnavailable(store.status()) || absl::IsCancelled(store.status())) {
      return store.status();
    }
    if (store.ok()) {
      channels.push_back({.name = name,
                          .schema = store->about().type.schema,
                          .origin = store->about().origin,
                          .allow_blocking = true,
                          .is_rule = store->about().writers != jetstream::Writers::kProducer});
    } else if (!absl::IsNotFound(store.status())) {
      link->host().warn(std::string(store.status().message()));
    }
  }
  return channels;
}

absl::Status WorkOnStored(StoreContext& context, std::string_view text,
                          const WorkOptions& options) {
  if (options.from.empty() || !std::ranges::all_of(options.from, IsNatsEndpoint) ||
      !(options.to.empty() || IsNatsEndpoint(options.to))) {
    return Invalid("a worker reads and writes stored channels, so it needs nats:// endpoints");
  }
  DQUOB_RETURN_IF_ERROR(CheckPartition(options.partition));
  if (!options.group.empty() && options.partition != Partition()) {
    return Invalid("a worker is in a group or has a partition, and not both");
  }
  if (!options.store.partition_by.empty() || options.store.partitions != 0) {
    return Invalid("a worker's results are partitioned as its channels are");
  }
  DQUOB_ASSIGN_OR_RETURN(const Script script,
                         Script::Parse(text, options.text_name, context.settings.options.limits));
  DQUOB_RETURN_IF_ERROR(CheckWorkerText(script));
  const auto meter = std::make_shared<jetstream::WorkMeter>();
  meter->SetWaiting("its servers or channels are not there yet");
  DQUOB_ASSIGN_OR_RETURN(const auto listed, ListWorker(context, script, options, meter));
  jetstream::Host host = HostOf(context);
  host.is_tireless = true;
  DQUOB_ASSIGN_OR_RETURN(
      const auto to,
      jetstream::Link::Open(host, options.to.empty() ? options.from.front() : options.to, kNever));
  DQUOB_ASSIGN_OR_RETURN(StoredQuery query, OpenQuery(context, host, script, options.from,
                                                      options.parameters, kNever));
  query.meter = meter;
  if (!options.group.empty()) return WorkInGroup(query, options.group, to, options.store);
  return WorkOnShare(std::move(query), options.partition, to, options.store);
}

}  // namespace dquob
