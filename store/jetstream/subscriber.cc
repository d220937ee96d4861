#include "store/jetstream/subscriber.h"

#include <algorithm>
#include <utility>

#include "base/status.h"

namespace dquob::jetstream {

absl::StatusOr<std::unique_ptr<StoredSubscriber>> StoredSubscriber::Open(StoredQuery query,
                                                                         Options options) {
  DQUOB_RETURN_IF_ERROR(query.Prepare(options.share, !options.durable.empty()));
  std::unique_ptr<StoredSubscriber> self(
      new StoredSubscriber(std::move(query), std::move(options)));
  DQUOB_ASSIGN_OR_RETURN(Place place, self->FindPlace());
  if (place.finished) {
    DQUOB_ASSIGN_OR_RETURN(const bool has_more, self->HasMoreFor(place));
    if (!has_more) return self;
  }
  DQUOB_ASSIGN_OR_RETURN(self->execution_, StoredExecution::Start(self->query_, std::move(place),
                                                                  self->options_.ends));
  // So that `now` is not settled again by the next subscriber.
  if (self->role_ != nullptr) DQUOB_RETURN_IF_ERROR(self->Commit());
  return self;
}

StoredSubscriber::StoredSubscriber(StoredQuery query, Options options)
    : query_(std::move(query)), options_(std::move(options)) {}

absl::StatusOr<Place> StoredSubscriber::FindPlace() {
  if (options_.durable.empty()) return query_.FirstPlace(options_.start);
  DQUOB_ASSIGN_OR_RETURN(const std::string token, ToToken(options_.durable, "a subscriber"));
  note_key_ = Cat("place.", token);
  const Store& store = query_.stores.front();
  const std::string whose = Cat("the durable name '", options_.durable, "'");
  DQUOB_ASSIGN_OR_RETURN(role_,
                         store.link().Claim(store.names().Role(note_key_), whose + " is in use"));
  DQUOB_ASSIGN_OR_RETURN(const std::optional<Message> note, store.ReadNote(note_key_));
  if (!note) return query_.FirstPlace(options_.start);
  committed_.assign(note->body.bytes().begin(), note->body.bytes().end());
  return query_.ReadPlace(committed_, whose);
}

absl::StatusOr<bool> StoredSubscriber::HasMoreFor(const Place& place) const {
  for (size_t i = 0; i < query_.stores.size(); ++i) {
    const Cursor& cursor = place.cursors[i];
    DQUOB_ASSIGN_OR_RETURN(const std::optional<Landmark> shared,
                           FindRollback(query_.stores[i], {cursor.position, cursor.stored_at}));
    if (shared) return true;
  }
  for (size_t i = 0; i < query_.stores.size(); ++i) {
    const Store& store = query_.stores[i];
    if (query_.traits.standing.contains(store.name())) continue;
    bool has_begun = false;
    const std::vector<LaneState>& lanes = place.cursors[i].lanes;
    for (size_t lane = 0; lane < lanes.size() && !has_begun; ++lane) {
      DQUOB_ASSIGN_OR_RETURN(const Tail tail,
                             store.TailOf(query_.share.index + lane * query_.share.count));
      has_begun = tail.head.state.run >= lanes[lane].run;
    }
    if (!has_begun) return false;
  }
  return true;
}

std::optional<Item> StoredSubscriber::Next(Instant deadline) {
  if (execution_ == nullptr) return End{};
  const Host& host = query_.stores.front().link().host();
  for (bool has_looked = false;; has_looked = true) {
    while (given_ < execution_->results().size()) {
      Item& item = execution_->results()[given_++];
      if (item.progress() == nullptr || options_.wants_progress) return std::move(item);
    }
    if (host.is_stopping()) return End{Stopped()};
    if (has_looked && Now() >= deadline) return std::nullopt;
    const auto adopt_replacement = [this] {
      MutexLock lock(mutex_);
      if (!replacement_.empty()) execution_->pipeline().Replace(std::exchange(replacement_, {}));
    };
    const absl::StatusOr<bool> stepped =
        execution_->Step(std::clamp<Nanos>(deadline - Now(), Nanos(), kGlance), adopt_replacement);
    if (!stepped.ok()) return End{stepped.status()};
    if (*stepped) given_ = 0;
  }
}

absl::Status StoredSubscriber::Commit() {
  if (role_ == nullptr)
    return absl::FailedPreconditionError("the subscription has no durable name");
  if (execution_ == nullptr) return absl::OkStatus();
  Encoded place = Encode(execution_->PlaceAfter(given_));
  if (place == committed_) return absl::OkStatus();
  DQUOB_RETURN_IF_ERROR(query_.stores.front().WriteNote(note_key_, place));
  committed_ = std::move(place);
  return absl::OkStatus();
}

absl::Status StoredSubscriber::SetParameters(Parameters parameters) {
  if (!options_.durable.empty()) {
    return absl::FailedPreconditionError("a durable subscription cannot change its parameters");
  }
  CompileOptions options = query_.options;
  options.parameters = std::move(parameters);
  DQUOB_ASSIGN_OR_RETURN(std::vector<CompiledRule> rules, Compile(query_.script, options));
  const Schema& results = std::ranges::find_if(rules, &CompiledRule::is_last)->output.schema;
  if (results.fingerprint() != schema().fingerprint()) {
    return absl::FailedPreconditionError("these values would change the results' type");
  }
  MutexLock lock(mutex_);
  replacement_ = std::move(rules);
  return absl::OkStatus();
}

}  // namespace dquob::jetstream
