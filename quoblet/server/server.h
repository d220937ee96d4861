#ifndef DQUOB_QUOBLET_SERVER_SERVER_H_
#define DQUOB_QUOBLET_SERVER_SERVER_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "channels/session/listener.h"
#include "quoblet/catalog/directory.h"
#include "quoblet/server/key_quota.h"

namespace dquob {

class Core;

// Answers the nodes that connect to this one, and keeps them told of its channels. For the loop's
// thread only.
class Server final : public Listener::Handler, public std::enable_shared_from_this<Server> {
 public:
  static std::shared_ptr<Server> Start(Core& core, std::shared_ptr<Socket> socket);
  explicit Server(Core& core);

  void ChannelsChanged();
  Listener& listener() { return *listener_; }

  void OnHello(const std::shared_ptr<Client>& client) override;
  void OnRequest(const std::shared_ptr<Client>& client, const wire::RequestT& request) override;
  void OnStreamClosed(Client& client, uint32_t stream) override;
  void OnLeft(Client& client, const absl::Status& status) override;

 private:
  using Answer = Done<absl::StatusOr<wire::ReplyT>>;
  struct Peer {
    std::shared_ptr<Client> client;
    std::map<uint32_t, uint64_t> queries;  // By stream.
    // What each stream counts for against Limits::subscriptions, and the sum.
    std::map<uint32_t, size_t> weights;
    size_t weight = 0;
  };

  // Each either returns an error or sees that `answer` is called.
  absl::Status Serve(Peer& peer, const wire::RequestT& request, const Answer& answer);
  absl::Status Subscribe(Peer& peer, const wire::SubscribeT& request, const Answer& answer);
  absl::Status Revise(Peer& peer, const wire::ReviseT& request, const Answer& answer);
  absl::Status Push(Peer& peer, const wire::PushT& request, const Answer& answer);
  absl::Status Explain(const wire::StreamT& request, const Answer& answer);
  absl::Status Deploy(const Peer& peer, const wire::DeployT& request, const Answer& answer);
  absl::Status Command(const wire::RuleCommandT& request, const Answer& answer);

  // Holds the producers of a new channel, for the sake of the subscribers that have been waiting.
  void AcceptProducer(const std::string& channel, bool is_new, std::function<void()> accept);

  // In server_checks.cc.
  absl::Status CheckAllowed(const Peer& peer, const wire::RequestT& request) const;
  absl::Status CheckNewStream(const Peer& peer, uint32_t stream, uint64_t queue_bytes) const;
  absl::Status CheckRoomFor(const Peer& peer, size_t weight) const;

  void AnnounceChanges();

  Core& core_;
  std::shared_ptr<Listener> listener_;
  std::map<const Client*, Peer> peers_;
  KeyQuota deployed_;
  KeyQuota pushed_;
  std::map<std::string, std::vector<std::function<void()>>> held_producers_;  // By channel.
  Catalog announced_;
  bool has_changes_ = true;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SERVER_SERVER_H_
