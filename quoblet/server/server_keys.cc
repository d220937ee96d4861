// Keeping each peer to what its key may see, as the keys change too.
#include <algorithm>
#include <array>
#include <utility>

#include "base/status.h"
#include "quoblet/catalog/lookup.h"
#include "quoblet/server/screened_channel.h"
#include "quoblet/server/server.h"

namespace dquob {
namespace {

std::shared_ptr<const Permissions> EveryPermission() {
  auto all = std::make_shared<Permissions>();
  all->Add(Role::kAdmin, std::array<std::string, 1>{"*"});
  return all;
}

// Whether the channel's Gaps and End can only be its own producers'.
bool SpeaksOnlyOfItself(const absl::StatusOr<Supply>& supply) {
  return supply.ok() && !supply->may_grow &&
         std::ranges::none_of(supply->runs, [](const Offering& run) { return run.spec->is_rule; });
}

}  // namespace

bool Server::Admits(Identity identity) const {
  return node_.keys == nullptr || node_.keys->Find(identity) != nullptr;
}

std::shared_ptr<const Permissions> Server::PermissionsOf(Identity identity) const {
  if (node_.keys == nullptr) return EveryPermission();
  std::shared_ptr<const Permissions> may = node_.keys->Find(identity);
  if (may == nullptr) return std::make_shared<const Permissions>();
  const auto lessened = withheld_.find(identity);
  return lessened != withheld_.end() ? lessened->second : may;
}

StatsScreen Server::ScreenFor(const Peer& peer) const {
  return {peer.client->identity(), *peer.may, owners_, node_.rules, node_.subscriptions};
}

void Server::SendCatalog(Peer& peer, const wire::MessageT& message) {
  if (peer.may->reads_all()) {
    peer.client->session().Send(message);
    return;
  }
  wire::MessageT screened;
  screened.catalog = peer.catalog.Pass(*message.catalog, *peer.may);
  if (screened.catalog != nullptr) peer.client->session().Send(screened);
}

Server::Answer Server::Discreetly(const Peer& peer, RequestNames names, const Answer& answer) {
  if (node_.keys == nullptr) return answer;
  return IfAlive(weak_from_this(), [key = peer.client->identity(), names = std::move(names),
                                    answer](Server& self, absl::StatusOr<wire::ReplyT> result) {
    const std::shared_ptr<const Permissions> may = self.PermissionsOf(key);
    if (may->reads_all() || !absl::IsNotFound(result.status())) return answer(std::move(result));
    answer(NotFoundAmong(names, *may, self.node_.directory, self.node_.rules));
  });
}

std::shared_ptr<Feed> Server::ScreenedCopy(const Peer& peer, std::shared_ptr<Feed> original) {
  auto screen = [server = weak_from_this(), token = peer.client->token(),
                 name = original->name()](const Record& row) -> std::optional<Record> {
    const std::shared_ptr<Server> self = server.lock();
    if (self == nullptr || !self->peers_.contains(token)) return std::nullopt;
    return self->ScreenFor(self->peers_.at(token)).Pass(name, row);
  };
  return std::make_shared<ScreenedChannel>(node_.engine, std::move(original), std::move(screen));
}

Server::Reading Server::Confine(const Peer& peer, QueryRequest& query,
                                const std::shared_ptr<Sink>& sink) {
  if (peer.may->administers_all()) return {sink, /*is_screened=*/false};
  Feeds copies;
  for (const std::string& name : query.text.script.Sources()) {
    if (!peer.may->reads_all() &&
        !SpeaksOnlyOfItself(node_.directory.Find(name, {}, Lookup(query.claims, name)))) {
      sink->HideTexts(true);
    }
    if (!IsScreenedChannel(name)) continue;
    for (const Offering& run : node_.directory.Offerings(name)) {
      std::shared_ptr<Feed>& copy = copies[run.local->name()];
      if (copy == nullptr) copy = ScreenedCopy(peer, run.local);
      query.claims[name] = {.runs = {run.spec->run}, .held = {copy}};
    }
  }
  return {sink, /*is_screened=*/true};
}

void Server::EndForbiddenStreams(Peer& peer) {
  for (const auto& [stream, reading] : peer.readings) {
    const uint64_t id = peer.parts.at(stream);
    const SubscriptionPart* part = node_.subscriptions.Find(id);
    const std::shared_ptr<Sink> sink = reading.sink.lock();
    if (part == nullptr || sink == nullptr) continue;
    sink->HideTexts(!peer.may->reads_all());
    const bool sees_too_much = !reading.is_screened && !peer.may->administers_all();
    const auto forbidden = std::ranges::find_if(part->source_names(), [&](const std::string& name) {
      return !peer.may->May(Role::kSubscribe, name) || (sees_too_much && IsScreenedChannel(name));
    });
    if (forbidden == part->source_names().end()) continue;
    sink->EndAtSeal(Refusal("has withdrawn our key's access to '", *forbidden, "'"));
    node_.subscriptions.Erase(id);
  }
}

bool Server::IsWithheld(const std::string& rule) const {
  return std::ranges::any_of(withheld_,
                             [&](const auto& each) { return each.second->Withholds(rule); });
}

void Server::OnRuleDropped(const std::string& rule) {
  deployed_.Release(rule);
  // Posted, since the rule book is in the midst of the change.
  if (IsWithheld(rule)) node_.network.loop.Post(IfAlive(weak_from_this(), &Server::ReviewKeys));
}

void Server::ReviewKeys() {
  withheld_ = WithholdOwnRules(node_.rules.deployed(), *node_.keys);
  AnnounceChanges();
  std::vector<std::shared_ptr<Client>> pushing_too_much;
  for (auto& [token, peer] : peers_) {
    std::shared_ptr<const Permissions> may = PermissionsOf(peer.client->identity());
    if (*may == *peer.may) continue;
    peer.may = std::move(may);
    EndForbiddenStreams(peer);
    peer.interest->SetPermissions(peer.may);
    if (!Admits(peer.client->identity())) continue;
    SendWholeCatalog(peer);
    const auto is_allowed = [&may = *peer.may](const auto& push) {
      return may.May(Role::kPublish, push.second.name);
    };
    if (!std::ranges::all_of(peer.pushes, is_allowed)) pushing_too_much.push_back(peer.client);
  }
  // A listener cannot end just one stream that comes from a client. The client pushes its channels
  // again in a new session, and is then told which are refused.
  for (const std::shared_ptr<Client>& client : pushing_too_much) {
    listener_->Dismiss(client, Refusal("has withdrawn a channel from the producer's key"));
  }
  listener_->DismissUnadmitted();
  node_.waits.Changed();
}

}  // namespace dquob
