// The server's peers and the catalog that they are sent. Requests are in server_requests.cc.
#include "quoblet/server/server.h"

#include <utility>

#include "base/status.h"
#include "quoblet/api/core.h"
#include "quoblet/protocol/messages.h"
#include "quoblet/rules/rule_book.h"
#include "quoblet/subscriptions/subscription_part.h"

namespace dquob {
namespace {

wire::MessageT Difference(const Catalog& before, const Catalog& after, uint64_t sender) {
  wire::MessageT message;
  message.catalog = std::make_unique<wire::CatalogT>();
  for (const auto& [name, spec] : before) {
    if (!after.contains(name)) message.catalog->removed.push_back(name);
  }
  for (const auto& [name, spec] : after) {
    const auto known = before.find(name);
    if (known == before.end() || known->second != spec) {
      message.catalog->added.push_back(ToWire(*spec, sender));
    }
  }
  return message;
}

std::function<bool(const std::string&)> IsLocal(Core& core, bool as_rule) {
  return [&core, as_rule](const std::string& name) {
    if (as_rule) return core.rules().Has(name);
    const std::shared_ptr<Feed> feed = core.directory().Local(name);
    return feed != nullptr && !feed->spec()->is_rule;
  };
}

}  // namespace

Server::Server(Core& core)
    : core_(core),
      deployed_(IsLocal(core, /*as_rule=*/true)),
      pushed_(IsLocal(core, /*as_rule=*/false)) {}

std::shared_ptr<Server> Server::Start(Core& core, std::shared_ptr<Socket> socket) {
  auto server = std::make_shared<Server>(core);
  server->listener_ = std::make_shared<Listener>(core.network(), std::move(socket), *server);
  server->listener_->Start();
  return server;
}

void Server::ChannelsChanged() {
  if (std::exchange(has_changes_, true) || peers_.empty()) return;
  core_.loop().Post(IfAlive(weak_from_this(), &Server::AnnounceChanges));
}

void Server::AnnounceChanges() {
  if (!std::exchange(has_changes_, false)) return;
  Catalog offered = core_.directory().Offered();
  if (!peers_.empty()) {
    const wire::MessageT message = Difference(announced_, offered, core_.network().node_id);
    if (!message.catalog->added.empty() || !message.catalog->removed.empty()) {
      for (const auto& [key, peer] : peers_) peer.client->session().Send(message);
    }
  }
  announced_ = std::move(offered);
}

void Server::OnHello(const std::shared_ptr<Client>& client) {
  AnnounceChanges();
  peers_[client.get()].client = client;
  wire::MessageT message = Difference({}, announced_, core_.network().node_id);
  message.catalog->whole = true;
  client->session().Send(message);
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
              ToWire(Prefixed(Cat("on '", self.core_.options().name, "'"), result.status()));
        } else {
          reply.error = ToWire(result.status());
        }
        reply.id = id;
        // Whoever has deployed a rule expects to find its channel.
        self.AnnounceChanges();
        client->Reply(std::move(reply));
      });
  const absl::Status refusal = Serve(peers_.at(client.get()), request, answer);
  if (!refusal.ok()) answer(refusal);
}

void Server::OnStreamClosed(Client& client, uint32_t stream) {
  const auto peer = peers_.find(&client);
  if (peer == peers_.end()) return;
  const auto query = peer->second.queries.extract(stream);
  if (!query.empty()) core_.queries().erase(query.mapped());
  if (const auto weight = peer->second.weights.extract(stream)) {
    peer->second.weight -= weight.mapped();
  }
  client.session().Forget(stream);
}

void Server::OnLeft(Client& client, const absl::Status& status) {
  const auto peer = peers_.extract(&client);
  if (peer.empty()) return;
  core_.awaited().Set(&client, {});
  size_t unfinished = 0;
  for (const auto& [stream, query] : peer.mapped().queries) {
    unfinished += core_.queries().erase(query);
  }
  if (unfinished > 0 && !status.ok()) {
    core_.NoteLostSubscriber(Prefixed("a subscriber did not get the whole stream", status));
  }
}

}  // namespace dquob
