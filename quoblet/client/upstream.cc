#include "quoblet/client/upstream.h"

#include <algorithm>
#include <utility>

#include "base/names.h"
#include "base/status.h"
#include "introspect/window_channels.h"
#include "quoblet/client/channel_copy.h"
#include "quoblet/protocol/messages.h"

namespace dquob {
namespace {

// Beyond this many, one doubt about every channel stands for them.
constexpr size_t kMostNamesInDoubt = 1024;

}  // namespace

absl::StatusOr<std::shared_ptr<Upstream>> Upstream::Open(Network& network,
                                                         const NodeSettings& settings, Waits& waits,
                                                         Directory& directory,
                                                         const std::string& endpoint) {
  auto upstream = std::make_shared<Upstream>(network, settings, waits, directory);
  const std::weak_ptr<Upstream> weak = upstream;
  DQUOB_ASSIGN_OR_RETURN(
      upstream->connection_,
      Connection::Open(network, endpoint,
                       {.on_catalog = IfAlive(weak, &Upstream::OnCatalog),
                        .on_lost = IfAlive(weak, &Upstream::OnLost),
                        .on_absent = IfAlive(weak, &Upstream::OnAbsent),
                        .on_holding_up = IfAlive(weak, &Upstream::OnHoldingUp)}));
  upstream->interest_ = std::make_shared<Interest>(upstream->connection_, network.node_id);
  return upstream;
}

Instant Upstream::ReplyDeadline(Instant deadline) const {
  constexpr Nanos kGrace = std::chrono::seconds(5);
  return deadline == kNever ? kNever : std::max(deadline, network_.Now()) + kGrace;
}

absl::Status Upstream::Unreachable() const {
  if (refuses()) return connection_->refusal();
  DQUOB_RETURN_IF_ERROR(connection_->Obstacle());
  return absl::UnavailableError(Cat("no node answers at ", connection_->endpoint()));
}

bool Upstream::IsRelayed() const {
  return std::ranges::count(settings_.options.upstreams, connection_->endpoint()) > 0;
}

std::vector<Doubt> Upstream::Doubts(Instant asked) const {
  if (ready()) return doubts_;
  std::vector<Doubt> doubts;
  if (!refuses() && absent_at_ && *absent_at_ >= asked) return doubts;
  const std::string why = Cat("an upstream of '", network_.node_name,
                              "' may have more of the channel: ", Unreachable().message());
  doubts.reserve(may_offer_.size());
  for (const std::string& name : may_offer_) doubts.push_back({name, why});
  return doubts;
}

void Upstream::OnAbsent(Instant when) {
  const bool was_in_doubt = IsRelayed() && !directory_.DoubtsOf(*this).empty();
  absent_at_ = when;
  if (!was_in_doubt || !directory_.DoubtsOf(*this).empty()) return;
  directory_.TouchAll();
  directory_.Changed();
}

void Upstream::TakeDoubts(const wire::CatalogT& changes) {
  std::vector<Doubt> doubts;
  for (const std::unique_ptr<wire::DoubtT>& doubt : changes.doubts) {
    if (std::ranges::count(doubt->path, network_.node_id) > 0) continue;
    doubts.push_back({doubt->channel, doubt->why, doubt->path});
  }
  if (doubts.size() > kMostNamesInDoubt) {
    doubts.resize(1);
    doubts.front().channel.clear();
  }
  if (doubts != doubts_) directory_.TouchAll();
  doubts_ = std::move(doubts);
}

void Upstream::OnCatalog(const wire::CatalogT& changes) {
  // What a node already offers when a subscriber connects may be far older than the subscriber.
  const bool is_news = std::exchange(has_catalog_, true) || IsRelayed();
  const Instant seen = is_news ? network_.Now() : Instant::min();
  std::set<Catalog::key_type> listed;
  for (const std::unique_ptr<wire::WithdrawnT>& gone : changes.removed) {
    const auto entry = catalog_.find({gone->name, gone->family});
    if (entry != catalog_.end()) Withdraw(entry);
  }
  for (const std::unique_ptr<wire::ChannelEntryT>& entry : changes.added) {
    absl::StatusOr<FeedSpec> spec = FromWire(*entry, network_.Now());
    if (!spec.ok()) ++network_.malformed_frames;
    // Otherwise it is our own offer, come back round a ring of relays.
    const bool is_usable = spec.ok() && (spec->path.size() == 1 ||
                                         std::ranges::count(spec->path, network_.node_id) == 0);
    if (is_usable) {
      if (changes.whole) listed.emplace(entry->name, entry->family);
      Put(*std::move(spec), seen);
    } else if (const auto old = catalog_.find({entry->name, entry->family});
               old != catalog_.end()) {
      Withdraw(old);
    }
  }
  for (auto entry = catalog_.begin(); changes.whole && entry != catalog_.end();) {
    entry = listed.contains(entry->first) ? std::next(entry) : Withdraw(entry);
  }
  if (changes.whole) directory_.TouchAll();
  TakeDoubts(changes);
  counting_hops_ = changes.counting_hops;
  directory_.Changed();
}

void Upstream::Put(FeedSpec spec, Instant seen) {
  const Catalog::key_type key(spec.type.name, spec.family);
  if (const auto old = catalog_.find(key); old != catalog_.end() && old->second->run != spec.run) {
    Withdraw(old);
  }
  if (first_seen_.try_emplace(spec.run, seen).second) {
    departures_.Remove(spec.run);
    if (IsRelayed()) directory_.NoteNewRun();
  }
  // Its producer may be about to push it to this very node.
  spec.may_merge |= spec.is_pushed && settings_.options.accept_channels && IsRelayed();
  directory_.Touch(key.first);
  catalog_[key] = std::make_shared<const FeedSpec>(std::move(spec));
}

Catalog::iterator Upstream::Withdraw(Catalog::iterator entry) {
  if (const auto seen = first_seen_.extract(entry->second->run)) {
    departures_.Add(*entry->second, {.latest_start = seen.mapped()});
  }
  directory_.Touch(entry->first.first);
  return catalog_.erase(entry);
}

void Upstream::OnLost() {
  // No caller waits for a relay's own upstream, so only a warning can tell of its refusal.
  const absl::Status& refusal = connection_->refusal();
  if (refuses() && std::exchange(reported_refusal_, refusal) != refusal && IsRelayed()) {
    settings_.Warn(ToStd(refusal.message()));
  }
  // A node that comes back is taken to have the channels that it had.
  std::set<std::string> names;
  for (const auto& [key, spec] : catalog_) {
    if (!IsSystemName(key.first)) names.insert(key.first);
  }
  if (!names.empty())
    may_offer_ = names.size() <= kMostNamesInDoubt ? names : std::set<std::string>{""};
  absent_at_.reset();
  while (!catalog_.empty()) Withdraw(catalog_.begin());
  doubts_.clear();
  directory_.TouchAll();
  counting_hops_ = 0;
  shared_copies_.clear();
  interest_->OnSessionLost();
  directory_.Changed();
}

std::shared_ptr<const Instant> Upstream::FollowHoldUps(uint32_t stream) {
  return {&(hold_ups_[stream] = Instant::min()),
          [self = shared_from_this(), stream](const Instant* /*time*/) {
            self->hold_ups_.erase(stream);
          }};
}

void Upstream::OnHoldingUp(uint32_t stream) {
  if (const auto found = hold_ups_.find(stream); found != hold_ups_.end())
    found->second = network_.Now();
}

void Upstream::Confirm(std::function<void()> done) {
  if (!ready()) return network_.loop.Post(std::move(done));
  wire::RequestT request;
  request.catalog = true;
  connection_->Call(std::move(request), kNever,
                    [done = std::move(done)](const auto& /*reply*/) { done(); });
}

void Upstream::WhenReady(Instant deadline, const Done<>& done) {
  const std::shared_ptr<Upstream> self = shared_from_this();
  waits_.Until(
      [self] { return self->ready() || self->refuses(); }, deadline,
      [self, done](bool) { done(self->ready() ? absl::OkStatus() : self->Unreachable()); });
}

void Upstream::Call(wire::RequestT request, Instant deadline,
                    const Connection::ReplyHandler& handler) {
  WhenReady(deadline, [self = shared_from_this(), deadline, handler,
                       request = std::make_shared<wire::RequestT>(std::move(request))](
                          const absl::Status& status) {
    if (!status.ok()) return handler(status);
    if (request->deploy) {
      request->deploy->timeout_ms = absl::ToInt64Milliseconds(self->network_.clock.Until(deadline));
    }
    // `self` keeps the connection from being closed as idle.
    self->connection_->Call(std::move(*request), self->ReplyDeadline(deadline),
                            [self, handler](const auto& reply) { handler(reply); });
  });
}

absl::StatusOr<std::shared_ptr<Feed>> Upstream::Copy(const std::shared_ptr<const FeedSpec>& spec,
                                                     const CopyOptions& options) {
  CopyOptions own = options;
  own.narrows &= settings_.optimisations.push_back;
  if (!options.is_shared) {
    return std::make_shared<ChannelCopy>(shared_from_this(), waits_, spec,
                                         std::make_shared<Channel>(network_.clock), own);
  }
  const Catalog::key_type key(spec->type.name, spec->family);
  if (const auto known = shared_copies_.find(key); known != shared_copies_.end()) {
    // The copy of an earlier run or type lasts until its slowest reader has gone.
    std::shared_ptr<Feed> copy = known->second.lock();
    if (copy != nullptr && !copy->end() && copy->spec()->run == spec->run &&
        std::ranges::equal(copy->spec()->type.schema.binary(), spec->type.schema.binary())) {
      return copy;
    }
  }
  if (shared_copies_.size() > 2 * catalog_.size()) {
    std::erase_if(shared_copies_, [](const auto& entry) { return entry.second.expired(); });
  }
  own.limits = QueueFor(*spec, settings_.options.queue_bytes);
  own.narrows = settings_.optimisations.push_back;
  DQUOB_ASSIGN_OR_RETURN(std::shared_ptr<Channel> channel, NewChannel(*spec, network_.clock));
  auto copy = std::make_shared<ChannelCopy>(shared_from_this(), waits_, spec, channel, own);
  shared_copies_[key] = copy;
  return copy;
}

void Upstream::AppendSharedCopies(std::vector<std::shared_ptr<Feed>>& feeds) const {
  for (const auto& [key, entry] : shared_copies_) {
    if (std::shared_ptr<Feed> copy = entry.lock()) feeds.push_back(std::move(copy));
  }
}

}  // namespace dquob
