// The server's peers and the catalog that they are sent. Requests are in server_requests.cc.
#include "quoblet/server/server.h"

#include <utility>

#include "base/status.h"
#include "quoblet/protocol/messages.h"

namespace dquob {
namespace {

// A live peer pings at least twice a second, however slow its link.
constexpr Nanos kSilenceOfAFrozenPeer = std::chrono::seconds(3);

}  // namespace

Server::Server(Services services)
    : node_(std::move(services)),
      deployed_([this](const std::string& name) { return node_.rules.Has(name); }),
      pushed_([this](const std::string& name) {
        const std::shared_ptr<Feed> feed = node_.directory.Local(name);
        return feed != nullptr && !feed->spec()->is_rule;
      }),
      upcoming_(node_.settings.options.upcoming) {}

std::shared_ptr<Server> Server::Start(Services services, std::shared_ptr<Socket> socket) {
  auto server = std::make_shared<Server>(std::move(services));
  server->node_.directory.OnChange(IfAlive(std::weak_ptr(server), &Server::OnChannelsChanged));
  // A hosted channel stays for as long as the node does, so only rules give room back.
  server->node_.rules.OnDropped(IfAlive(std::weak_ptr(server), &Server::OnRuleDropped));
  server->listener_ = std::make_shared<Listener>(server->node_.network, std::move(socket), *server);
  // Rules that were restored may read what their keys no longer may.
  if (server->node_.keys != nullptr) server->ReviewKeys();
  server->listener_->Start();
  return server;
}

void Server::OnChannelsChanged() {
  if (std::exchange(has_changes_, true) || peers_.empty()) return;
  node_.network.loop.Post(IfAlive(weak_from_this(), &Server::AnnounceChanges));
}

wire::MessageT Server::Difference(const Catalog& before, const Catalog& after) const {
  wire::MessageT message;
  message.catalog = std::make_unique<wire::CatalogT>();
  for (const auto& [key, spec] : before) {
    if (after.contains(key)) continue;
    wire::WithdrawnT& gone =
        *message.catalog->removed.emplace_back(std::make_unique<wire::WithdrawnT>());
    gone.name = key.first;
    gone.family = key.second;
  }
  const size_t upstreams = node_.directory.upstreams().size();
  for (const auto& [key, spec] : after) {
    const auto known = before.find(key);
    if (known != before.end() && known->second == spec) continue;
    wire::ChannelEntryT& entry =
        *message.catalog->added.emplace_back(ToWire(*spec, node_.network.node_id));
    const std::shared_ptr<Feed> own =
        spec->path.empty() ? node_.directory.Local(key.first) : nullptr;
    entry.may_merge |= own != nullptr ? own->SharesItsName() && upstreams > 0 : upstreams > 1;
  }
  message.catalog->upcoming = upcoming_;
  message.catalog->counting_hops = counting_hops_;
  return message;
}

void Server::AnnounceChanges() {
  if (!std::exchange(has_changes_, false)) return;
  Catalog offered = node_.directory.Offered();
  const auto has_come = [&](const std::string& name) {
    return node_.directory.Local(name) != nullptr;
  };
  const uint32_t hops = node_.census.counting_hops();
  const bool has_more = std::erase_if(upcoming_, has_come) > 0 || hops != counting_hops_;
  counting_hops_ = hops;
  if (!peers_.empty()) {
    const wire::MessageT message = Difference(announced_, offered);
    if (has_more || !message.catalog->added.empty() || !message.catalog->removed.empty()) {
      for (auto& [token, peer] : peers_) SendCatalog(peer, message);
    }
  }
  announced_ = std::move(offered);
}

void Server::OnHello(const std::shared_ptr<Client>& client) {
  AnnounceChanges();
  Peer& peer = peers_[client->token()];
  peer.client = client;
  if (peer.may == nullptr) {
    peer.may = PermissionsOf(client->identity());
    peer.interest = std::make_shared<PeerInterest>(node_.barrier, node_.network.node_id, peer.may);
    peer.link = client->session().link().id();
    owners_.links[peer.link] = client->identity();
  }
  SendWholeCatalog(peer);
}

void Server::SendWholeCatalog(Peer& peer) {
  wire::MessageT message = Difference({}, announced_);
  message.catalog->whole = true;
  SendCatalog(peer, message);
}

void Server::OnRequest(const std::shared_ptr<Client>& client, const wire::RequestT& request) {
  const Answer answer = IfAlive(
      weak_from_this(),
      [client, id = request.id](Server& self, absl::StatusOr<wire::ReplyT> result) {
        wire::ReplyT reply;
        if (result.ok()) {
          reply = *std::move(result);
        } else if (absl::IsResourceExhausted(result.status())) {
          // Each node has limits of its own.
          reply.error =
              ToWire(Prefixed(Cat("on '", self.node_.network.node_name, "'"), result.status()));
        } else {
          reply.error = ToWire(result.status());
        }
        reply.id = id;
        // A reply follows the catalog that explains it: the channel of a new rule, or a run's
        // going.
        self.AnnounceChanges();
        client->Reply(std::move(reply));
      });
  const absl::Status refusal = Serve(peers_.at(client->token()), request, answer);
  if (!refusal.ok()) answer(refusal);
}

void Server::OnStreamClosed(Client& client, uint32_t stream) {
  const auto found = peers_.find(client.token());
  if (found == peers_.end()) return;
  Peer& peer = found->second;
  peer.readings.erase(stream);
  if (const auto part = peer.parts.extract(stream)) {
    owners_.subscriptions.erase(part.mapped());
    node_.subscriptions.Erase(part.mapped());
  }
  if (const auto weight = peer.weights.extract(stream)) peer.weight -= weight.mapped();
  peer.pushes.erase(stream);
  client.session().Forget(stream);
}

void Server::OnPinged(Client& client) {
  const auto peer = peers_.find(client.token());
  if (peer == peers_.end()) return;
  peer->second.interest->SetSilent(client.session().silence() >= kSilenceOfAFrozenPeer);
  for (const auto& [stream, each] : peer->second.pushes) {
    if (const std::shared_ptr<HostedChannel> hosted = each.hosted.lock()) hosted->ReviewHeld();
  }
}

void Server::OnOtherVersion(const absl::Status& refusal) {
  if (std::exchange(last_version_refusal_, refusal) != refusal)
    node_.settings.Warn(ToStd(refusal.message()));
}

void Server::OnLeft(Client& client, const absl::Status& status) {
  const auto peer = peers_.extract(client.token());
  if (peer.empty()) return;
  bool was_reading = false;
  for (const auto& [stream, part] : peer.mapped().parts) {
    owners_.subscriptions.erase(part);
    was_reading |= node_.subscriptions.Erase(part);
  }
  owners_.links.erase(peer.mapped().link);
  // Its deployments may be waiting for channels.
  node_.waits.Changed();
  if (was_reading && !status.ok())
    lost_subscriber_ = Prefixed("a subscriber did not get the whole stream", status);
}

}  // namespace dquob
