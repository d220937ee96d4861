#ifndef DQUOB_CHANNELS_SESSION_LISTENER_H_
#define DQUOB_CHANNELS_SESSION_LISTENER_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "channels/session/session.h"

namespace dquob {

// A peer that has connected to a Listener. For the loop's thread only.
class Client {
 public:
  Client(Network& network, std::shared_ptr<Socket> socket, const std::string& address,
         Identity identity)
      : address_(address),
        identity_(identity),
        token_(network.env.RandomId()),
        session_(network, std::move(socket), address) {}

  Session& session() { return session_; }
  const std::string& name() const { return name_; }
  uint64_t token() const { return token_; }
  Identity identity() const { return identity_; }

  // Answers request `reply.id`, and keeps the answer in case the request is repeated.
  void Reply(wire::ReplyT reply);

 private:
  friend class Listener;
  using Replies = std::map<uint64_t, std::optional<Frame>>;

  Replies::iterator Discard(Replies::iterator reply);

  const std::string address_;
  const Identity identity_;
  const uint64_t token_;
  Session session_;
  std::string name_;
  bool greeted_ = false;
  uint64_t invitation_ = 0;  // The token with which it may knock, once.
  Instant next_ping_;
  uint64_t oldest_awaited_ = 0;
  Replies replies_;  // Empty while the request is being served.
  size_t unanswered_ = 0;
  size_t kept_bytes_ = 0;
  uint64_t newest_discarded_ = 0;  // For lack of room.
};

// The largest control message that a listener with these limits takes.
uint64_t MaxRequestBytes(const Limits& limits);

// The listening end of the protocol: handshakes, repeated requests and leases. For the loop's
// thread only.
class Listener : public std::enable_shared_from_this<Listener> {
 public:
  class Handler {
   public:
    virtual ~Handler() = default;

    // Whether that key may have a session now. Its connection can be older than the answer.
    virtual bool Admits(Identity /*identity*/) const { return true; }
    // After every handshake, the first and those that follow a cut link.
    virtual void OnHello(const std::shared_ptr<Client>& client) = 0;
    // Once for each request.
    virtual void OnRequest(const std::shared_ptr<Client>& client,
                           const wire::RequestT& request) = 0;
    virtual void OnStreamClosed(Client& client, uint32_t stream) = 0;
    // Each time that the client is pinged.
    virtual void OnPinged(Client& /*client*/) {}
    // A client was turned away for speaking another version.
    virtual void OnOtherVersion(const absl::Status& /*refusal*/) {}
    // `status` is OK if the client said goodbye.
    virtual void OnLeft(Client& client, const absl::Status& status) = 0;
  };

  Listener(Network& network, std::shared_ptr<Socket> socket, Handler& handler)
      : network_(network), socket_(std::move(socket)), handler_(handler) {}

  void Start();
  // Says goodbye to every client. `done` is called once those that are connected have answered: a
  // client may never see what arrives just before its connection closes.
  void Leave(std::function<void()> done);
  void Close();

  // Ends the client's session, and tells it `status`.
  void Dismiss(const std::shared_ptr<Client>& client, const absl::Status& status);
  // Ends the sessions of the keys that the handler no longer admits.
  void DismissUnadmitted();

 private:
  // A client's LocalLink. It outlasts the session while the listener leaves.
  struct Lane {
    std::shared_ptr<LocalLink> link;
    uint64_t token = 0;
    Identity identity = kAnonymous;
    bool is_read = false;  // Only once all that the client sent on the socket has been.
  };

  void Read();
  void OnArrival(Socket::Arrival arrival);
  void OnLastWord(const Socket::Arrival& arrival);
  void OnStranger(const Socket::Arrival& arrival);
  void TurnAway(const std::string& address, const absl::Status& refusal);
  // `connection` is the arrival's.
  void Welcome(Client& client, int connection, const absl::Status& refusal = absl::OkStatus());
  void OnHello(const std::shared_ptr<Client>& client, const wire::HelloT& hello, int connection);
  void OnRequest(const std::shared_ptr<Client>& client, const wire::RequestT& request);
  void CloseStream(Client& client, uint32_t stream);
  void SchedulePing(const std::shared_ptr<Client>& client);

  // In listener_links.cc.
  std::unique_ptr<wire::Invitation> Invite(Client& client, int connection);
  void AnswerKnock(Client& client, uint64_t token, int connection);
  void OnSwitch(const std::string& address, uint64_t token);
  void ReadLink(const std::string& address);
  void DropLink(const std::string& address);
  void OnAnswer(const std::string& address);

  Network& network_;
  const std::shared_ptr<Socket> socket_;
  Handler& handler_;
  std::map<std::string, std::shared_ptr<Client>> clients_;
  std::map<std::string, Lane> lanes_;  // By address, as the clients are.
  bool leaving_ = false;
  std::set<std::string> awaited_;
  std::function<void()> on_answered_;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SESSION_LISTENER_H_
