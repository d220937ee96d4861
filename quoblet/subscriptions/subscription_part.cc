#include "quoblet/subscriptions/subscription_part.h"

#include <algorithm>
#include <utility>

#include "absl/strings/escaping.h"
#include "base/names.h"
#include "base/status.h"
#include "introspect/window_channels.h"
#include "query/plan/wide_inputs.h"
#include "query/push/trim.h"
#include "quoblet/client/fetch.h"

namespace dquob {
namespace {

// Each has its own compiled query, and may hold an event.
constexpr size_t kMostChangesInWaiting = 1024;

constexpr int kMostSeamsAtOnce = 256;
constexpr Nanos kTimeForASeam = std::chrono::milliseconds(10);

// Stands for the results of a query that another node runs.
class ShippedResults final : public Feed {
 public:
  ShippedResults(const std::shared_ptr<RemoteStream>& stream, const TimeSource& clock)
      : Feed(std::make_shared<const FeedSpec>(FeedSpec{.type = {.schema = stream->schema()}}),
             std::make_shared<Channel>(clock)),
        stream_(stream) {}

  Instant IdleAt(Instant /*now*/) const override { return stream_->IdleAt(); }

 private:
  const std::shared_ptr<RemoteStream> stream_;
};

}  // namespace

std::string SubscriberNamed(std::string_view peer) {
  constexpr size_t kMostNameBytes = 200;
  return Cat("the subscriber '", absl::Utf8SafeCEscape(ToAbsl(peer.substr(0, kMostNameBytes))),
             "'");
}

SubscriptionPart::SubscriptionPart(Engine& engine, const RuleCompiler& compiler,
                                   SharedQueries& shared_queries, QueryRequest request,
                                   Reader reader)
    : engine_(engine),
      compiler_(compiler),
      shared_queries_(shared_queries),
      request_(std::move(request)),
      reader_(std::move(reader)),
      source_names_(request_.text.script.Sources()),
      only_watches_(std::ranges::all_of(source_names_, IsSystemName)) {}

SubscriptionPart::~SubscriptionPart() = default;

absl::Status SubscriptionPart::Install(bool may_ship, const std::vector<SubscriptionPart*>& earlier,
                                       StreamBatch& batch) {
  if (!may_ship && lifecycle_.On(Input::kCannotShip).drop_shipped) shipped_.reset();
  if (lifecycle_.state() != State::kPlacing) return absl::OkStatus();
  DQUOB_ASSIGN_OR_RETURN(Route route,
                         PlanRoute(compiler_, engine_.settings.optimisations, request_, may_ship));
  limits_ = route.limits;
  for (const CompiledRule& rule : route.rules) {
    if (!rule.is_last) continue;
    time_field_ = rule.output.time_field;
    step_field_ = rule.output.step_field;
  }
  missed_.clear();
  for (const auto& [name, source] : route.sources) {
    if (source.missed) missed_.push_back(*source.missed);
  }
  if (reader_.watch != nullptr) {
    if (const std::optional<Gap>& unanswered = reader_.watch->unanswered())
      missed_.push_back(*unanswered);
    reader_.watch->Trying(route.sources);
  }
  if (route.ship_to == nullptr) return RunHere(std::move(route), earlier, batch);
  lifecycle_.On(Input::kShip);
  shipped_ = std::make_shared<RemoteStream>(route.ship_to, ShippedRequest(request_, route));
  batch.Need(shipped_);
  return absl::OkStatus();
}

void SubscriptionPart::MakeSink() {
  sink_ = reader_.make_sink(limits_);
  for (const Gap& gap : std::exchange(missed_, {})) sink_->PutMark(gap);
}

absl::Status SubscriptionPart::RunHere(Route route, const std::vector<SubscriptionPart*>& earlier,
                                       StreamBatch& batch) {
  Feeds feeds;
  std::map<std::string, Wait> waits;
  for (auto& [name, source] : route.sources) {
    // A fetch is of just one run. The node that makes it merges that with any others.
    source.may_grow &= reader_.watch != nullptr;
    DQUOB_ASSIGN_OR_RETURN(feeds[name],
                           OpenSupply(source, route.copies, /*for_rule=*/false, engine_.env));
    if (!request_.continues) waits[name] = source.wait;
  }
  lifecycle_.On(Input::kRunHere);
  schema_ = std::ranges::find_if(route.rules, &CompiledRule::is_last)->output.schema;
  MakeSink();
  local_ =
      std::make_unique<LocalQuery>(engine_, std::move(feeds), std::move(waits), limits_, sink_);
  edition_ = compiler_.registry().EditionOf(request_.text.script.Calls());
  const std::optional<std::string> key =
      engine_.settings.optimisations.share_work
          ? SharedQueries::KeyOf(request_.text.script, route.rules, local_->sources(), limits_,
                                 compiler_.registry())
          : std::nullopt;
  if (key && local_->Join(shared_queries_.Find(*key), request_.progress, batch))
    return absl::OkStatus();
  engine_.observer->OnQueryCompiled(reader_.subscriber, route.rules, /*carries_on=*/false);
  local_->Install(std::move(route.rules), request_.progress, batch, TakeOverFrom(earlier));
  engine_.observer->OnQueryInstalled(reader_.subscriber, local_->running_rules());
  if (key) local_->Offer(shared_queries_, *key);
  return absl::OkStatus();
}

std::vector<LocalQuery*> SubscriptionPart::TakeOverFrom(
    const std::vector<SubscriptionPart*>& earlier) {
  std::vector<LocalQuery*> queries;
  // Each earlier stream then comes to the channel's end by itself.
  const auto has_ended = [](const auto& source) { return source.second->channel()->ended(); };
  if (std::ranges::all_of(local_->sources(), has_ended)) return queries;
  // If one has gone, the client has had its End, and will read only the stream that catches it up.
  // That must then run on to its own.
  const bool all_are_here = std::ranges::count(earlier, nullptr) == 0;
  for (SubscriptionPart* part : earlier) {
    if (!all_are_here || part == this || part->reader_.watch != nullptr) continue;
    if (!part->request_.text.script.SelectAllCondition()) continue;
    if (part->lifecycle_.On(Input::kSucceeded).hand_over) queries.push_back(part->local_.get());
  }
  // Only within one channel does the change fall between two events.
  const auto reads_another = [&](const LocalQuery* query) {
    return query->sources() != local_->sources();
  };
  if (queries.size() < earlier.size() || std::ranges::any_of(queries, reads_another)) {
    sink_->PutMark(
        Gap{.reason = Gap::Reason::kProducerLost,
            .detail = Cat("the stream from '", engine_.settings.options.name, "' was broken off")});
  }
  return queries;
}

void SubscriptionPart::OnAccepted() {
  request_.claims.clear();  // They may hold feeds.
  if (lifecycle_.On(Input::kAccepted).start_forwarding) StartForwarding();
  if (reader_.watch == nullptr) return;
  Review();
  reader_.watch->Attached();
}

void SubscriptionPart::StartForwarding() {
  schema_ = shipped_->schema();
  // `latest` needs its events taken as they come, to keep the newest.
  is_direct_ = !request_.for_peer && limits_.overflow != Overflow::kLatest;
  if (is_direct_) return;
  const auto results = std::make_shared<ShippedResults>(shipped_, engine_.env.clock());
  MakeSink();
  local_ = std::make_unique<LocalQuery>(engine_, Feeds{{"", results}},
                                        std::map<std::string, Wait>(), limits_, sink_);
  std::vector<CompiledRule> forward(1);
  forward[0].inputs.resize(1);
  StreamBatch nothing_to_ask;
  local_->Install(std::move(forward), request_.progress, nothing_to_ask);
  shipped_->PumpInto(results->channel(), schema_);
}

void SubscriptionPart::Review() {
  const State state = lifecycle_.state();
  if (reader_.watch == nullptr || (state != State::kRunning && state != State::kForwarding)) return;
  const InputWatch::News news = is_shipped() ? reader_.watch->Review({}, shipped_->upstream())
                                             : reader_.watch->Review(local_->sources());
  if (news.has_grown) {
    successors_fault_ =
        absl::UnavailableError(Cat("another node began to offer '", source_names_.front(),
                                   "' while the query was being moved"));
  }
  if (!news.fault.ok()) return BreakOff(news.fault);
  if (request_.follows && OutlivesAnInput(news)) {
    BreakOff(absl::UnavailableError(Cat("'", *news.restarted.begin(), "' has started again")));
  }
}

// Whether the query would go on, with no End, although one of its channels has a new run.
bool SubscriptionPart::OutlivesAnInput(const InputWatch::News& news) const {
  if (news.restarted.empty() || news.over.size() == source_names_.size()) return false;
  const std::vector<std::string> standing = request_.text.script.StandingSources();
  return std::ranges::any_of(source_names_, [&](const std::string& name) {
    return !news.over.contains(name) && !FindName(name, standing);
  });
}

void SubscriptionPart::BreakOff(const absl::Status& why) {
  if (!lifecycle_.On(Input::kBreakOff).end_results) return;
  successors_fault_ = why;
  if (reader_.watch != nullptr) reader_.watch->NoteRunsFollowed();
  if (shipped_ != nullptr) return shipped_->Fail(why);
  sink_->EndAtSeal(why);
  local_.reset();
}

void SubscriptionPart::SetParameters(const Parameters& changes, const Done<>& done) {
  const Script& script = request_.text.script;
  if (absl::Status known = CheckParameterNames(script, changes); !known.ok()) return done(known);
  if (changes.empty()) return done(absl::OkStatus());
  if (shipped_ != nullptr) return shipped_->SetParameters(changes, done);
  if (lifecycle_.state() != State::kRunning)
    return done(absl::FailedPreconditionError("the stream has ended"));

  if (local_->changes_in_waiting() >= kMostChangesInWaiting) {
    return done(absl::ResourceExhaustedError(
        Cat("the subscriber has yet to read the results from before its last ",
            kMostChangesInWaiting, " changes")));
  }

  if (compiler_.registry().EditionOf(script.Calls()) != edition_) {
    return done(absl::FailedPreconditionError(
        "a function or action that the query calls has been replaced; subscribe again"));
  }

  Parameters values = request_.text.parameters;
  Overwrite(values, changes);
  // The channels are those that it already reads, whatever now goes by their names.
  std::vector<std::string> names;
  for (const auto& [name, feed] : local_->sources()) names.push_back(name);
  CompileOptions options = compiler_.NewOptions(request_.from);
  options.has_private_views = true;
  options.parameters = values;
  options.find_channel = [&](std::string_view name) -> absl::StatusOr<ChannelType> {
    const std::optional<size_t> match = FindName(name, names);
    if (!match) return absl::NotFoundError(Cat("there is no channel '", name, "'"));
    return local_->sources().at(names[*match])->spec()->type;
  };
  absl::StatusOr<std::vector<CompiledRule>> rules = Compile(script, options);
  if (!rules.ok()) return done(rules.status());
  std::ranges::for_each(*rules, MergeWideInputs);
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
  engine_.observer->OnQueryCompiled(reader_.subscriber, *rules, /*carries_on=*/true);
  local_->Install(*std::move(rules), request_.progress, batch);
  engine_.observer->OnQueryInstalled(reader_.subscriber, local_->running_rules());
  std::move(batch).Send(engine_.env.clock().After(engine_.settings.options.lease), done);
}

void SubscriptionPart::PutSeam(Seam seam, const Done<>& done) {
  if (seam_key() == 0 || (seam_key() != seam.key && seam_key() != kEverySeam))
    return done(absl::FailedPreconditionError("the stream does not carry that seam"));
  // A seam takes room in the queues that other readers share.
  const Instant now = engine_.env.Now();
  if (seams_paid_off_at_ > now + kMostSeamsAtOnce * kTimeForASeam)
    return done(absl::ResourceExhaustedError("the stream has asked for too many seams"));
  seams_paid_off_at_ = std::max(seams_paid_off_at_, now) + kTimeForASeam;
  if (shipped_ != nullptr) return shipped_->PutSeam(seam, done);
  if (local_ == nullptr) return done(absl::FailedPreconditionError("the stream has ended"));
  local_->sources().begin()->second->PutSeam(seam, done);
}

void SubscriptionPart::TakePlaceOf(const SubscriptionPart& earlier) {
  reader_.watch = earlier.reader_.watch;
  reader_.give_way = nullptr;
  // The watch gives each piece of news only once.
  if (!earlier.successors_fault_.ok()) return BreakOff(earlier.successors_fault_);
  Review();
}

void SubscriptionPart::Yield() {
  if (sink_ != nullptr) sink_->Yield();
}

void SubscriptionPart::WantProgress() {
  request_.progress = true;
  if (local_ != nullptr) local_->WantProgress();
  if (shipped_ != nullptr) shipped_->WantProgress();
}

bool SubscriptionPart::AwaitsAcknowledgement() const {
  return request_.for_peer && local_ != nullptr && local_->result().Finishing();
}

void SubscriptionPart::AbortStreams(const Item& end) {
  if (local_ == nullptr) return;
  for (const Feed* feed : local_->result().Lineage()) {
    if (!feed->Inputs()) feed->channel()->Forward(end);
  }
}

SubscriberStats SubscriptionPart::Stats() const {
  return {.peer = reader_.peer,
          .text = request_.text.script.Canonical(),
          .on_slow = NameOf(sink_ != nullptr ? sink_->overflow() : limits_.overflow),
          .counters = local_ != nullptr ? local_->counters() : Counters(),
          .moved = request_.moved};
}

}  // namespace dquob
