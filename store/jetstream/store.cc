#include "store/jetstream/store.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/names.h"
#include "base/random.h"
#include "base/status.h"
#include "query/script.h"
#include "schemas/common_type.h"
#include "schemas/compatible.h"
#include "store/jetstream/ensure_stream.h"

namespace dquob::jetstream {
namespace {

constexpr char kDescriptionKey[] = "channel";
constexpr uint32_t kDefaultPartitions = 12;
constexpr uint32_t kMaxReplicas = 5;
constexpr Nanos kDuplicateWindow = std::chrono::minutes(5);
constexpr Nanos kMinAge = std::chrono::seconds(1);
constexpr uint64_t kMinBytes = uint64_t{64} << 10;
constexpr size_t kMaxNamesListed = 20;

std::string TailKey(uint32_t lane) { return Cat("lane.", lane); }

absl::Status CheckOptions(const StoreOptions& options) {
  if (options.replicas > kMaxReplicas) return Invalid("the limit is ", kMaxReplicas, " replicas");
  if (ToNanos(options.max_age) < kMinAge) return Invalid("the maximum age must be at least 1s");
  if (options.max_bytes != 0 && (options.max_bytes < kMinBytes || options.max_bytes > INT64_MAX)) {
    return Invalid("the maximum size must be at least 64KiB, and less than 2^63");
  }
  return absl::OkStatus();
}

StreamConfig EventConfig(const Names& names, const StoreOptions& options, Nanos lease) {
  StreamConfig config{.name = names.EventStream(),
                      .subjects = names.Events(">"),
                      .replicas = std::max(options.replicas, 1U),
                      .max_bytes = options.max_bytes,
                      .duplicate_window = std::max(kDuplicateWindow, 2 * lease)};
  if (options.max_age != absl::InfiniteDuration()) {
    config.max_age = ToNanos(options.max_age);
    config.duplicate_window = std::min(config.duplicate_window, config.max_age);
  }
  return config;
}

absl::Status CheckSameStorage(const StreamConfig& is, const StreamConfig& wanted,
                              const StoreOptions& options) {
  std::string differs;
  if (options.replicas != 0 && is.replicas != wanted.replicas) {
    differs = Cat("number of replicas, which is ", is.replicas);
  } else if (wanted.max_age != Nanos() && is.max_age != wanted.max_age) {
    differs = "maximum age";
  } else if (wanted.max_bytes != 0 && is.max_bytes != wanted.max_bytes) {
    differs = "maximum size";
  } else {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(Cat("the stream ", is.name, " has another ", differs,
                                           "; leave the option out, or edit the stream"));
}

std::string WrittenBy(const Description& about) {
  if (about.writers == Writers::kProducer) return "a producer";
  if (about.writers == Writers::kGroup) return Cat("the group '", about.group, "'");
  return about.lanes == 1 ? "one worker" : Cat(about.lanes, " workers that split its keys");
}

std::string PartitionedBy(const Description& about) {
  if (about.key.empty()) return "not partitioned";
  return Cat("partitioned by ", about.key, " in ", about.lanes, " partitions");
}

absl::Status Missing(std::string_view name, std::vector<std::string> known) {
  const std::string hint = Suggestion(name, known);
  const size_t more = known.size() - std::min(known.size(), kMaxNamesListed);
  known.resize(known.size() - more);
  return absl::NotFoundError(Cat(
      "there is no channel '", name, "'", hint, hint.empty() ? ". " : " ",
      known.empty() ? "There are no channels" : "The channels are: ", absl::StrJoin(known, ", "),
      more > 0 ? Cat(" and ", more, " more") : ""));
}

absl::StatusOr<Store> FindStore(const std::vector<std::shared_ptr<Link>>& links,
                                const std::string& name, Instant deadline) {
  std::vector<std::string> all;
  for (const std::shared_ptr<Link>& link : links) {
    absl::StatusOr<Store> store = Store::Open(link, name, deadline);
    if (!absl::IsNotFound(store.status())) return store;
    DQUOB_ASSIGN_OR_RETURN(const std::vector<std::string> known, Store::List(*link, deadline));
    if (const std::optional<size_t> match = FindName(name, known)) {
      store = Store::Open(link, known[*match], deadline);
      if (!absl::IsNotFound(store.status())) return store;
    }
    all.insert(all.end(), known.begin(), known.end());
  }
  return Missing(name, std::move(all));
}

}  // namespace

absl::StatusOr<Store> Store::Open(const std::shared_ptr<Link>& link, std::string_view name,
                                  std::optional<Instant> deadline) {
  Store store;
  store.link_ = link;
  DQUOB_ASSIGN_OR_RETURN(store.names_, Names::Of(name));
  const auto read = [&](Client& client) -> absl::StatusOr<std::optional<Message>> {
    // nats-server 2.9.10 crashes if it is asked for a message of a stream that it is still making.
    DQUOB_ASSIGN_OR_RETURN(const StreamState notes, client.Stream(store.names_.NoteStream()));
    if (notes.last == 0) return std::nullopt;
    return client.GetLast(store.names_.NoteStream(), store.names_.Note(kDescriptionKey));
  };
  DQUOB_ASSIGN_OR_RETURN(const std::optional<Message> note, link->Retry(read, deadline));
  if (!note) return absl::NotFoundError(Cat("there is no channel '", name, "'"));
  absl::StatusOr<Description> about = DecodeDescription(note->body.bytes(), link->host().limits);
  if (!about.ok()) return Prefixed(Cat(link->name(), ": channel '", name, "'"), about.status());
  store.about_ = *std::move(about);
  store.about_.type.name = name;
  return store;
}

absl::StatusOr<Store> Store::Create(const std::shared_ptr<Link>& link, const Description& wanted,
                                    const StoreOptions& options, Instant deadline) {
  DQUOB_RETURN_IF_ERROR(CheckOptions(options));
  DQUOB_ASSIGN_OR_RETURN(const Names names, Names::Of(wanted.type.name));
  const StreamConfig config = EventConfig(names, options, link->host().lease);
  DQUOB_ASSIGN_OR_RETURN(const StreamState events, EnsureStream(*link, config, deadline));
  const std::string cannot = Cat(link->name(), ": cannot write to '", wanted.type.name, "'");
  DQUOB_RETURN_IF_ERROR(Prefixed(cannot, CheckSameStorage(events.config, config, options)));
  const StreamConfig notes{.name = names.NoteStream(),
                           .subjects = names.Note(">"),
                           .replicas = events.config.replicas,
                           .keeps_only_last = true};
  DQUOB_RETURN_IF_ERROR(EnsureStream(*link, notes, deadline).status());

  absl::StatusOr<Store> store = Open(link, wanted.type.name);
  if (absl::IsNotFound(store.status())) {
    Description first = wanted;
    if (first.lanes == 0) first.lanes = kDefaultPartitions;
    first.identity = RandomId();
    const Encoded note = Encode(first);
    const auto write = [&](Client& client) {
      return client.Publish(names.Note(kDescriptionKey), note, "", /*after=*/0);
    };
    const absl::Status written = link->Retry(write).status();
    // Whoever came first decides.
    if (!absl::IsAborted(written)) DQUOB_RETURN_IF_ERROR(Prefixed("storing the schema", written));
    store = Open(link, wanted.type.name);
    // The refusal came from a stream that is not the one that was made here.
    if (!written.ok() && absl::IsNotFound(store.status())) {
      return absl::FailedPreconditionError(
          Cat(cannot, ": another domain of the account has a channel of the same name"));
    }
  }
  if (!store.ok()) return store;
  store->max_bytes_ = events.config.max_bytes;
  store->duplicate_window_ = events.config.duplicate_window;
  DQUOB_RETURN_IF_ERROR(Prefixed(cannot, store->Admit(wanted)));
  return store;
}

absl::Status Store::Admit(const Description& wanted) {
  const bool same_lanes = wanted.lanes == 0 || wanted.lanes == about_.lanes;
  if (wanted.writers != about_.writers || wanted.group != about_.group ||
      (wanted.writers == Writers::kPartitions && !same_lanes)) {
    return absl::FailedPreconditionError(Cat("it is written by ", WrittenBy(about_)));
  }
  if (about_.query != 0 && wanted.query != about_.query) {
    return absl::FailedPreconditionError(
        "it holds the results of another query: the text or parameters differ, or a channel that "
        "it reads has been deleted and made again; give these results another name");
  }
  if (StoredSpelling(wanted.key) != StoredSpelling(about_.key) || !same_lanes) {
    return absl::FailedPreconditionError(
        Cat("it is ", PartitionedBy(about_), ", and every producer must say the same"));
  }
  const ChannelType& type = wanted.type;
  // The results of one query have the same times, whichever columns are known to hold those.
  if (about_.query == 0 &&
      (type.time_field != about_.type.time_field || type.step_field != about_.type.step_field)) {
    return absl::FailedPreconditionError("it takes its time or step from another field");
  }
  DQUOB_RETURN_IF_ERROR(CheckFeeds(type.schema, about_.type.schema));
  // New fields at the end are announced, so long as the stored events can still be read.
  if (CheckExtends(about_.type.schema, type.schema).ok() ||
      !CheckExtends(type.schema, about_.type.schema).ok()) {
    return absl::OkStatus();
  }
  // An inferred field that the stored events lack becomes one that may be NULL.
  DQUOB_ASSIGN_OR_RETURN(const Schema common, CommonType(about_.type.schema, type.schema));
  if (std::ranges::equal(common.binary(), about_.type.schema.binary())) return absl::OkStatus();
  DQUOB_RETURN_IF_ERROR(Prefixed("its stored events could not be read with the new fields",
                                 CheckFeeds(about_.type.schema, common)));
  about_.type.schema = common;
  return WriteNote(kDescriptionKey, Encode(about_));
}

absl::StatusOr<std::vector<std::string>> Store::List(const Link& link,
                                                     std::optional<Instant> deadline) {
  DQUOB_ASSIGN_OR_RETURN(const std::vector<std::string> streams,
                         link.Retry([](Client& client) { return client.StreamNames(); }, deadline));
  std::vector<std::string> channels;
  for (const std::string& stream : streams) {
    if (std::optional<std::string> name = Names::ChannelOf(stream)) channels.push_back(*name);
  }
  std::ranges::sort(channels);
  return channels;
}

std::string Store::Where(uint64_t sequence) const {
  return Cat("message ", sequence, " of ", names_.EventStream());
}

absl::StatusOr<StreamState> Store::State() const {
  return link_->Retry([&](Client& client) { return client.Stream(names_.EventStream()); });
}

absl::StatusOr<std::optional<Message>> Store::MessageAt(uint64_t sequence) const {
  return link_->Retry([&](Client& client) { return client.Get(names_.EventStream(), sequence); });
}

absl::StatusOr<Tail> Store::TailOf(uint32_t lane) const {
  const auto read = [&](Client& client) {
    return client.GetLast(names_.EventStream(), names_.Lane(lane, about_.lanes));
  };
  DQUOB_ASSIGN_OR_RETURN(const std::optional<Message> last, link_->Retry(read));
  Tail tail{.head = {.lane = lane}, .has_expired = !last};
  const auto adopt = [&](Head head, uint64_t sequence) {
    tail.head = std::move(head);
    tail.head.lane = lane;
    tail.sequence = sequence;
  };
  absl::Status fault;
  if (last) {
    absl::StatusOr<Head> head = DecodeHead(last->body.bytes());
    fault = Prefixed(Where(last->sequence), head.status());
    if (absl::IsUnimplemented(fault)) return fault;
    if (head.ok()) adopt(*std::move(head), last->sequence);
    if (fault.ok() && (about_.is_ordered() || tail.head.state.end)) return tail;
  }
  // A foreign message can follow the End, as can a straggler's progress in a group's lane. Only the
  // note of an End is sure to be up to date.
  DQUOB_ASSIGN_OR_RETURN(const std::optional<Message> note, ReadNote(TailKey(lane)));
  if (note) {
    DQUOB_ASSIGN_OR_RETURN(const Head noted, DecodeHead(note->body.bytes()));
    if (!last || (noted.state.end && noted.state.run >= tail.head.state.run)) {
      adopt(noted, fault.ok() ? noted.copy_of : last->sequence);
      return tail;
    }
  }
  DQUOB_RETURN_IF_ERROR(fault);
  return tail;
}

absl::StatusOr<std::optional<Message>> Store::ReadNote(std::string_view key) const {
  return link_->Retry(
      [&](Client& client) { return client.GetLast(names_.NoteStream(), names_.Note(key)); });
}

absl::Status Store::WriteNote(std::string_view key, Bytes body) const {
  const auto write = [&](Client& client) {
    return client.Publish(names_.Note(key), body, "", std::nullopt);
  };
  return link_->Retry(write).status();
}

absl::Status Store::NoteTail(Head head, uint64_t sequence) const {
  head.copy_of = sequence;
  return WriteNote(TailKey(head.lane), Packer().Finish(head));
}

size_t Store::Room(size_t place_bytes) const {
  size_t most = link_->client().max_payload();
  if (max_bytes_ != 0) most = std::min<uint64_t>(most, max_bytes_);
  return most - std::min(most, Packer::kOverhead + place_bytes);
}

absl::Status Store::TooLarge(size_t event_bytes, size_t room) const {
  const bool by_stream = max_bytes_ != 0 && max_bytes_ < link_->client().max_payload();
  return absl::ResourceExhaustedError(
      Cat("an event of ", event_bytes, " bytes is too large for ", link_->name(), ", which takes ",
          room, " at most; raise ",
          by_stream ? "the stream's maximum size" : "max_payload in the servers' configuration"));
}

Gap Expired(std::string_view channel, std::optional<uint64_t> count) {
  return {Gap::Reason::kExpired, count, Cat("in '", channel, "'")};
}

absl::StatusOr<std::vector<Store>> FindStores(const std::vector<std::shared_ptr<Link>>& links,
                                              const std::vector<std::string>& names,
                                              Instant deadline) {
  std::vector<Store> stores;
  for (const std::string& name : names) {
    const Host& host = links.front()->host();
    Instant warn_at = deadline == kNever ? Now() + host.lease : kNever;
    absl::StatusOr<Store> store;
    while (absl::IsNotFound((store = FindStore(links, name, deadline)).status()) &&
           Now() < deadline) {
      if (host.is_stopping()) return Stopped();
      if (Now() >= warn_at) {
        host.warn(Cat("still waiting, as ", store.status().message()));
        warn_at = kNever;
      }
      std::this_thread::sleep_for(kGlance);
    }
    if (!store.ok()) return store.status();
    if (std::ranges::count(stores, store->name(), &Store::name) == 0) stores.push_back(*store);
  }
  std::ranges::sort(stores, {}, &Store::name);
  return stores;
}

}  // namespace dquob::jetstream
