#include "quoblet/subscriptions/subscription_part.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "base/names.h"
#include "base/status.h"
#include "introspect/window_channels.h"
#include "query/push/trim.h"
#include "quoblet/api/core.h"
#include "quoblet/client/channel_copy.h"
#include "quoblet/client/fetch.h"
#include "quoblet/monitor/housekeeping.h"
#include "quoblet/stores/stored_relay.h"

namespace dquob {
namespace {

// Empty if one has been erased meanwhile.
std::vector<SubscriptionPart*> FindAll(Core& core, const std::vector<uint64_t>& ids) {
  std::vector<SubscriptionPart*> queries;
  for (const uint64_t id : ids) {
    const auto found = core.queries().find(id);
    if (found == core.queries().end()) return {};
    queries.push_back(found->second.get());
  }
  return queries;
}

}  // namespace

SubscriptionPart::SubscriptionPart(Core& core, QueryRequest request, SinkMaker make_sink,
                                   std::string peer, uint64_t subscriber)
    : core_(core),
      request_(std::move(request)),
      make_sink_(std::move(make_sink)),
      peer_(std::move(peer)),
      subscriber_(subscriber),
      only_watches_(std::ranges::all_of(request_.text.script.Sources(), IsSystemName)) {}

SubscriptionPart::~SubscriptionPart() { core_.waits().Changed(); }

void SubscriptionPart::Start(Core& core, const std::vector<uint64_t>& ids, Instant deadline,
                             const Done<>& done) {
  Attempt(core, ids, /*may_ship=*/true, deadline, [&core, ids, done](const absl::Status& status) {
    if (!status.ok()) {
      for (const uint64_t id : ids) core.queries().erase(id);
    }
    done(status);
  });
}

void SubscriptionPart::Attempt(Core& core, const std::vector<uint64_t>& ids, bool may_ship,
                               Instant deadline, const Done<>& done) {
  StreamBatch batch;
  for (SubscriptionPart* query : FindAll(core, ids)) {
    const absl::Status status = query->Install(may_ship, batch);
    if (status.ok()) continue;
    // What the others have begun is answered first, as a relay's other readers may wait for it.
    return std::move(batch).Send(deadline, [done, status](const absl::Status&) { done(status); });
  }
  std::move(batch).Send(deadline,
                        [&core, ids, may_ship, deadline, done](const absl::Status& status) {
                          const std::vector<SubscriptionPart*> queries = FindAll(core, ids);
                          if (queries.empty()) return done(absl::CancelledError("unsubscribed"));
                          // The other node lacks a function or action, which this one may have.
                          if (absl::IsUnimplemented(status) && may_ship)
                            return Attempt(core, ids, false, deadline, done);
                          if (status.ok())
                            std::ranges::for_each(queries, &SubscriptionPart::Complete);
                          done(status);
                        });
}

absl::Status SubscriptionPart::Install(bool may_ship, StreamBatch& batch) {
  if (local_ != nullptr) return absl::OkStatus();
  shipped_.reset();
  DQUOB_ASSIGN_OR_RETURN(Route route, PlanRoute(core_, request_, may_ship));
  limits_ = route.limits;
  for (const CompiledRule& rule : route.rules) {
    if (!rule.is_last) continue;
    time_field_ = rule.output.time_field;
    step_field_ = rule.output.step_field;
  }
  if (route.ship_to == nullptr) return RunHere(std::move(route), batch);
  shipped_ = std::make_shared<RemoteStream>(core_.network(), route.ship_to,
                                            ShippedRequest(request_, route));
  batch.Need(shipped_);
  return absl::OkStatus();
}

absl::Status SubscriptionPart::RunHere(Route route, StreamBatch& batch) {
  Feeds feeds;
  for (const auto& [name, source] : route.sources) {
    if (source.local != nullptr) {
      feeds[name] = LocalFeed(source.local);
    } else if (route.shares_copies) {
      DQUOB_ASSIGN_OR_RETURN(feeds[name], source.upstream->SharedCopy(source.spec));
    } else {
      private_channels_.push_back(std::make_shared<Channel>());
      feeds[name] = std::make_shared<ChannelCopy>(core_, source.upstream, source.spec,
                                                  private_channels_.back(),
                                                  ChannelCopy::Options{limits_, route.narrows});
    }
  }
  schema_ = std::ranges::find_if(route.rules, &CompiledRule::is_last)->output.schema;
  const std::shared_ptr<Sink> sink = make_sink_(limits_);
  local_ = std::make_unique<LocalQuery>(core_.scheduler(), std::move(feeds), limits_, sink);
  const std::optional<std::string> key =
      core_.optimisations().share_work
          ? SharedQueries::KeyOf(request_.text.script, route.rules, local_->sources(), limits_,
                                 core_.registry())
          : std::nullopt;
  if (key && local_->Join(core_.shared_queries().Find(*key), request_.progress, batch)) {
    return absl::OkStatus();
  }
  core_.housekeeping().reoptimiser().WatchSubscription(subscriber_, route.rules,
                                                       /*carries_on=*/false);
  local_->Install(std::move(route.rules), request_.progress, batch, Predecessors(*sink));
  core_.housekeeping().WatchSubscription(subscriber_, local_->running_rules());
  if (key) local_->Offer(core_.shared_queries(), *key);
  return absl::OkStatus();
}

std::shared_ptr<Feed> SubscriptionPart::LocalFeed(const std::shared_ptr<Feed>& listed) const {
  // A stream that takes another's place goes on in that one's copy of a stored channel.
  for (const uint64_t id : request_.succeeds) {
    const auto earlier = core_.queries().find(id);
    if (earlier == core_.queries().end() || earlier->second->local_ == nullptr) continue;
    for (const auto& [name, feed] : earlier->second->local_->sources()) {
      if (feed->spec() == listed->spec()) return feed;
    }
  }
  return FeedForSubscriber(listed);
}

std::vector<LocalQuery*> SubscriptionPart::Predecessors(Sink& sink) {
  std::vector<LocalQuery*> runs;
  for (const uint64_t id : request_.succeeds) {
    const auto found = core_.queries().find(id);
    SubscriptionPart* const earlier =
        found == core_.queries().end() ? nullptr : found->second.get();
    if (earlier == nullptr || earlier == this || earlier->local_ == nullptr) continue;
    if (!IsPlainSelectAll(earlier->request_.text.script)) continue;
    if (!std::exchange(earlier->superseded_, true)) runs.push_back(earlier->local_.get());
  }
  // Only within one channel does the change fall between two events.
  const auto reads_another = [&](const LocalQuery* run) {
    return run->sources() != local_->sources();
  };
  if (runs.size() < request_.succeeds.size() || std::ranges::any_of(runs, reads_another)) {
    sink.PutMark(Gap{.reason = Gap::Reason::kProducerLost,
                     .detail = Cat("the stream from '", core_.options().name, "' was broken off")});
  }
  return runs;
}

void SubscriptionPart::Complete() {
  in_place_ = true;
  core_.waits().Changed();
  if (shipped_ == nullptr) return;
  schema_ = shipped_->schema();
  // `latest` needs its events taken as they come, to keep the newest.
  if (!request_.for_peer && limits_.overflow != Overflow::kLatest) return;

  const auto spec = std::make_shared<const FeedSpec>(FeedSpec{.type = {.schema = schema_}});
  const auto channel = private_channels_.emplace_back(std::make_shared<Channel>());
  local_ = std::make_unique<LocalQuery>(core_.scheduler(),
                                        Feeds{{"", std::make_shared<Feed>(spec, channel)}}, limits_,
                                        make_sink_(limits_));
  std::vector<CompiledRule> forward(1);
  forward[0].inputs.resize(1);
  StreamBatch nothing_to_ask;
  local_->Install(std::move(forward), request_.progress, nothing_to_ask);
  shipped_->PumpInto(channel, schema_);
}

void SubscriptionPart::SetParameters(const Parameters& changes, const Done<>& done) {
  const Script& script = request_.text.script;
  if (absl::Status known = CheckParameterNames(script, changes); !known.ok()) return done(known);
  if (changes.empty()) return done(absl::OkStatus());
  if (shipped_ != nullptr) return shipped_->SetParameters(changes, done);
  if (superseded_) return done(absl::FailedPreconditionError("the stream has ended"));

  Parameters values = request_.text.parameters;
  Overwrite(values, changes);
  // The channels are those that it already reads, whatever now goes by their names.
  std::vector<std::string> names;
  for (const auto& [name, feed] : local_->sources()) names.push_back(name);
  CompileOptions options = core_.NewCompileOptions();
  options.parameters = values;
  options.find_channel = [&](std::string_view name) -> absl::StatusOr<ChannelType> {
    const std::optional<size_t> match = FindName(name, names);
    if (!match) return absl::NotFoundError(Cat("there is no channel '", name, "'"));
    return local_->sources().at(names[*match])->spec()->type;
  };
  absl::StatusOr<std::vector<CompiledRule>> rules = Compile(script, options);
  if (!rules.ok()) return done(rules.status());
  // An action is bound with its arguments, and may choose its type by them.
  for (const CompiledRule& rule : *rules) {
    if (rule.is_last && rule.output.schema.fingerprint() != schema_.fingerprint()) {
      return done(absl::FailedPreconditionError("these values would change the results' type"));
    }
  }
  if (request_.stays_here) {
    for (const auto& [name, feed] : local_->sources()) SpareWorkers(feed->spec()->type, *rules);
  }
  request_.text.parameters = std::move(values);
  KeepWorkAtRelay(request_, *rules);
  StreamBatch batch;
  core_.housekeeping().reoptimiser().WatchSubscription(subscriber_, *rules, /*carries_on=*/true);
  local_->Install(*std::move(rules), request_.progress, batch);
  core_.housekeeping().WatchSubscription(subscriber_, local_->running_rules());
  std::move(batch).Send(Now() + core_.network().lease, done);
}

void SubscriptionPart::WantProgress() {
  request_.progress = true;
  if (local_ != nullptr) local_->WantProgress();
  if (shipped_ != nullptr) shipped_->WantProgress();
}

bool SubscriptionPart::Reads(const Feed& feed) const {
  return local_ != nullptr && std::ranges::any_of(local_->sources(), [&](const auto& source) {
           return std::ranges::count(source.second->Lineage(), &feed) > 0;
         });
}

bool SubscriptionPart::AwaitsAcknowledgement() const {
  return request_.for_peer && local_ != nullptr && local_->result().Finishing();
}

void SubscriptionPart::AbortStreams(const Item& end) {
  for (const std::shared_ptr<Channel>& channel : private_channels_) channel->Forward(end);
}

SubscriberStats SubscriptionPart::Stats() const {
  return {.peer = peer_,
          .text = request_.text.script.Canonical(),
          .on_slow = NameOf(limits_.overflow),
          .counters = local_ != nullptr ? local_->counters() : Counters()};
}

void AwaitSubscribers(Core& core, std::shared_ptr<Feed> feed, size_t count, Instant deadline,
                      const Done<>& done) {
  const auto enough = [&core, feed = std::move(feed), count] {
    if (core.queries().size() < count) return false;
    absl::flat_hash_set<uint64_t> subscribers;
    for (const auto& [id, query] : core.queries()) {
      // What this node reads from others does not wait for its own channels.
      if (!query->in_place() || query->direct() != nullptr || query->OnlyWatches()) continue;
      if (feed == nullptr || query->Reads(*feed)) subscribers.insert(query->subscriber());
    }
    return subscribers.size() >= count;
  };
  core.waits().Until(enough, deadline, [done, count](bool held) {
    done(held ? absl::OkStatus()
              : absl::DeadlineExceededError(Cat("there are fewer than ", count, " subscribers")));
  });
}

}  // namespace dquob
