#include "quoblet/client/upstream.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "quoblet/api/core.h"
#include "quoblet/client/channel_copy.h"
#include "quoblet/protocol/messages.h"

namespace dquob {

Instant ReplyDeadline(Instant deadline) {
  constexpr Nanos kGrace = std::chrono::seconds(5);
  return deadline == kNever ? kNever : std::max(deadline, Now()) + kGrace;
}

absl::StatusOr<std::shared_ptr<Upstream>> Upstream::Open(Core& core, const std::string& endpoint) {
  auto upstream = std::make_shared<Upstream>(core);
  const std::weak_ptr<Upstream> weak = upstream;
  DQUOB_ASSIGN_OR_RETURN(upstream->connection_,
                         Connection::Open(core.network(), endpoint,
                                          {.on_catalog = IfAlive(weak, &Upstream::OnCatalog),
                                           .on_lost = IfAlive(weak, &Upstream::OnLost)}));
  return upstream;
}

absl::Status Upstream::Unreachable() const {
  if (!connection_->refusal().ok()) return connection_->refusal();
  return absl::UnavailableError(Cat("no node answers at ", connection_->endpoint()));
}

void Upstream::OnCatalog(const wire::CatalogT& changes) {
  if (changes.whole) catalog_.clear();
  for (const std::string& name : changes.removed) catalog_.erase(name);
  for (const std::unique_ptr<wire::ChannelEntryT>& entry : changes.added) {
    catalog_.erase(entry->name);
    absl::StatusOr<FeedSpec> spec = FromWire(*entry);
    if (!spec.ok()) {
      ++core_.network().malformed_frames;
    } else if (spec->path.size() == 1 ||
               std::ranges::count(spec->path, core_.network().node_id) == 0) {
      // Otherwise it is our own offer, come back round a ring of relays.
      catalog_[entry->name] = std::make_shared<const FeedSpec>(*std::move(spec));
    }
  }
  TellWhatIsAwaited();
  core_.ChannelsChanged();
}

std::shared_ptr<void> Upstream::Expect(std::vector<std::string> channels) {
  for (const std::string& name : channels) ++expected_[name];
  TellWhatIsAwaited();
  const auto withdraw = IfAlive(weak_from_this(), [channels = std::move(channels)](Upstream& self) {
    for (const std::string& name : channels) {
      if (--self.expected_[name] == 0) self.expected_.erase(name);
    }
    self.TellWhatIsAwaited();
  });
  // Posted, since whatever holds the result may be destroyed in the midst of a reply.
  return {nullptr, [&loop = core_.loop(), withdraw](void* /*unused*/) { loop.Post(withdraw); }};
}

void Upstream::TellWhatIsAwaited() {
  if (!ready()) return;
  std::vector<std::string> awaited;
  for (const auto& [name, count] : expected_) {
    // One that has appeared is awaited until the subscription to it is in place.
    if (!catalog_.contains(name) || std::ranges::binary_search(told_, name))
      awaited.push_back(name);
  }
  if (awaited == told_) return;
  wire::RequestT request;
  request.awaited = std::make_unique<wire::AwaitedT>();
  request.awaited->channels = told_ = std::move(awaited);
  connection_->Call(std::move(request), kNever, [](const auto& /*reply*/) {});
}

void Upstream::OnLost() {
  // Nobody waits for a relay's own upstream, and so nobody else would say.
  const absl::Status& refusal = connection_->refusal();
  if (!refusal.ok() && std::exchange(reported_refusal_, refusal) != refusal &&
      std::ranges::count(core_.options().upstreams, connection_->endpoint()) > 0) {
    core_.Warn(ToStd(refusal.message()));
  }
  catalog_.clear();
  told_.clear();
  shared_copies_.clear();
  core_.ChannelsChanged();
}

void Upstream::WhenReady(Instant deadline, const Done<>& done) {
  const std::shared_ptr<Upstream> self = shared_from_this();
  core_.waits().Until(
      [self] { return self->ready() || !self->connection_->refusal().ok(); }, deadline,
      [self, done](bool) { done(self->ready() ? absl::OkStatus() : self->Unreachable()); });
}

void Upstream::Call(wire::RequestT request, Instant deadline,
                    const Connection::ReplyHandler& handler) {
  WhenReady(deadline, [self = shared_from_this(), deadline, handler,
                       request = std::make_shared<wire::RequestT>(std::move(request))](
                          const absl::Status& status) {
    if (!status.ok()) return handler(status);
    if (request->deploy) {
      request->deploy->timeout_ms = absl::ToInt64Milliseconds(TimeLeft(deadline));
    }
    // `self` keeps the connection from being closed as idle.
    self->connection_->Call(std::move(*request), ReplyDeadline(deadline),
                            [self, handler](const auto& reply) { handler(reply); });
  });
}

absl::StatusOr<std::shared_ptr<Feed>> Upstream::SharedCopy(
    const std::shared_ptr<const FeedSpec>& spec) {
  std::weak_ptr<Feed>& entry = shared_copies_[spec->type.name];
  std::shared_ptr<Feed> copy = entry.lock();
  // The copy of an earlier run lasts until its slowest reader has had the end.
  if (copy != nullptr && !copy->channel()->ended() && copy->spec()->run == spec->run) {
    return copy;
  }
  const QueueLimits limits{spec->allow_blocking ? Overflow::kBlock : Overflow::kDrop,
                           core_.options().queue_bytes};
  DQUOB_ASSIGN_OR_RETURN(std::shared_ptr<Channel> channel, NewChannel(*spec));
  copy = std::make_shared<ChannelCopy>(core_, shared_from_this(), spec, channel,
                                       ChannelCopy::Options{limits});
  entry = copy;
  return copy;
}

void Upstream::AppendSharedCopies(std::vector<std::shared_ptr<Feed>>& feeds) const {
  for (const auto& [name, entry] : shared_copies_) {
    if (std::shared_ptr<Feed> copy = entry.lock()) feeds.push_back(std::move(copy));
  }
}

}  // namespace dquob
