// How a listener comes to share memory with a client, and reads it.
#include <optional>
#include <utility>

#include "channels/session/listener.h"

namespace dquob {
namespace {

constexpr int kLinkFramesPerTurn = 256;

}  // namespace

std::unique_ptr<wire::Invitation> Listener::Invite(Client& client, int connection) {
  const std::optional<uint64_t> door =
      network_.port != nullptr ? network_.port->OpenDoor(connection) : std::nullopt;
  client.invitation_ = door ? network_.env.RandomId() : 0;
  return door ? std::make_unique<wire::Invitation>(*door, client.invitation_) : nullptr;
}

void Listener::AnswerKnock(Client& client, uint64_t token, int connection) {
  if (token == client.invitation_) {
    client.invitation_ = 0;
    const std::shared_ptr<LocalLink> link = network_.port->Admit(token, connection);
    if (link != nullptr && client.session_.SwitchTo(link, token)) {
      lanes_[client.address_] = {link, token, client.identity_};
      return;
    }
  }
  wire::MessageT message;
  message.switches = std::make_unique<wire::Switch>(token, /*accepted=*/false);
  client.session_.Send(message);
}

void Listener::OnSwitch(const std::string& address, uint64_t token) {
  const auto found = lanes_.find(address);
  if (found == lanes_.end() || found->second.token != token ||
      std::exchange(found->second.is_read, true))
    return;
  const auto read =
      IfAlive(weak_from_this(), [address](Listener& self) { self.ReadLink(address); });
  network_.loop.Watch(found->second.link->fd(), read);
  network_.loop.Post(read);
}

void Listener::ReadLink(const std::string& address) {
  for (int frames = 0; frames < kLinkFramesPerTurn; ++frames) {
    const auto found = lanes_.find(address);
    if (found == lanes_.end() || !found->second.is_read) return;
    LocalLink& link = *found->second.link;
    if (std::optional<Frame> frame = link.Receive()) {
      OnArrival({address, *std::move(frame), found->second.identity});
    } else if (link.Arm()) {
      if (!link.is_over()) return;
      // A client that is alive asks for a new Welcome.
      DropLink(address);
      return OnAnswer(address);
    }
  }
  network_.loop.Post(
      IfAlive(weak_from_this(), [address](Listener& self) { self.ReadLink(address); }));
}

void Listener::DropLink(const std::string& address) {
  const auto lane = lanes_.extract(address);
  if (lane.empty()) return;
  network_.loop.Unwatch(lane.mapped().link->fd());
  lane.mapped().link->Close();
  if (const auto client = clients_.find(address); client != clients_.end())
    client->second->session_.DropLink();
}

}  // namespace dquob
