// The server's peers and the catalog that they are sent. Requests are in server_requests.cc.
#include "quoblet/server/server.h"

#include <new>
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
      announcements_(node_.directory, node_.network.clock, node_.network.node_id,
                     node_.network.node_name, node_.settings.options.upcoming) {}

std::shared_ptr<Server> Server::Start(Services services, std::shared_ptr<Socket> socket) {
  auto server = std::make_shared<Server>(std::move(services));
  server->node_.directory.OnChange(IfAlive(std::weak_ptr(server), &Server::OnChannelsChanged));
  server->node_.rules.OnDropped(IfAlive(std::weak_ptr(server), &Server::OnRuleDropped));
  server->listener_ = std::make_shared<Listener>(server->node_.network, std::move(socket), *server);
  // Rules that were restored may read what their keys no longer may.
  if (server->node_.keys != nullptr) server->ReviewKeys();
  server->listener_->Start();
  return server;
}

void Server::OnChannelsChanged(const Directory::Change& change) {
  announcements_.Note(change);
  if (peers_.empty() || std::exchange(announcement_is_posted_, true)) return;
  node_.network.loop.Post(IfAlive(weak_from_this(), [](Server& self) {
    self.announcement_is_posted_ = false;
    self.AnnounceChanges();
  }));
}

void Server::AnnounceChanges() {
  wire::MessageT message;
  message.catalog = announcements_.TakeNews(node_.census.counting_hops());
  if (message.catalog == nullptr) return;
  for (auto& [token, peer] : peers_) SendCatalog(peer, message);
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
  wire::MessageT message;
  message.catalog = announcements_.Whole();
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
  absl::Status refusal;
  try {
    refusal = Serve(peers_.at(client->token()), request, answer);
  } catch (const std::bad_alloc&) {
    refusal = absl::ResourceExhaustedError("there is not enough memory for the request");
  }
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
    lost_subscriber_ =
        Prefixed(Cat(SubscriberNamed(client.name()), " did not get the whole stream"), status);
}

}  // namespace dquob
