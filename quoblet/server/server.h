#ifndef DQUOB_QUOBLET_SERVER_SERVER_H_
#define DQUOB_QUOBLET_SERVER_SERVER_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "channels/session/listener.h"
#include "quoblet/placement/auto_placement.h"
#include "quoblet/rules/rule_book.h"
#include "quoblet/server/announcements.h"
#include "quoblet/server/hosted_channel.h"
#include "quoblet/server/key_quota.h"
#include "quoblet/server/peer_interest.h"
#include "quoblet/subscriptions/census.h"
#include "quoblet/subscriptions/stall_watch.h"
#include "quoblet/subscriptions/subscription_table.h"

namespace dquob {

// Answers the nodes that connect to this one, and keeps them told of its channels. For the loop's
// thread only.
class Server final : public Listener::Handler, public std::enable_shared_from_this<Server> {
 public:
  // What requests are served with. They outlive the server.
  struct Services {
    const NodeSettings& settings;
    Network& network;
    Waits& waits;
    Directory& directory;
    StartBarrier& barrier;
    const RuleCompiler& compiler;
    RuleBook& rules;
    SubscriptionTable& subscriptions;
    Census& census;
    StallWatch& stalls;
    Placer& placer;
    std::function<NodeStats()> stats;
  };

  static std::shared_ptr<Server> Start(Services services, std::shared_ptr<Socket> socket);
  explicit Server(Services services);

  Listener& listener() { return *listener_; }
  // Not OK if a subscriber has been lost in mid-stream since the last call.
  absl::Status TakeLostSubscriber() { return std::exchange(lost_subscriber_, absl::OkStatus()); }

  void OnHello(const std::shared_ptr<Client>& client) override;
  void OnRequest(const std::shared_ptr<Client>& client, const wire::RequestT& request) override;
  void OnStreamClosed(Client& client, uint32_t stream) override;
  void OnPinged(Client& client) override;
  void OnOtherVersion(const absl::Status& refusal) override;
  void OnLeft(Client& client, const absl::Status& status) override;

 private:
  using Answer = Done<absl::StatusOr<wire::ReplyT>>;

  struct Peer {
    std::shared_ptr<Client> client;
    std::shared_ptr<PeerInterest> interest;
    std::map<uint32_t, uint64_t> parts;                       // By stream.
    std::map<uint32_t, std::weak_ptr<HostedChannel>> pushes;  // By stream.
    // What each stream counts for against Limits::subscriptions, and the sum.
    std::map<uint32_t, size_t> weights;
    size_t weight = 0;
  };

  // In server_requests.cc. Each either returns an error or sees that `answer` is called.
  absl::Status Serve(Peer& peer, const wire::RequestT& request, const Answer& answer);
  absl::Status Revise(Peer& peer, const wire::ReviseT& request, const Answer& answer);
  absl::Status Push(Peer& peer, const wire::PushT& request, const Answer& answer);
  absl::Status Explain(const wire::StreamT& request, const Answer& answer);
  absl::Status Deploy(const Peer& peer, const wire::DeployT& request, const Answer& answer);
  absl::Status Command(const wire::RuleCommandT& request, const Answer& answer);

  // In server_subscribe.cc.
  absl::Status Subscribe(Peer& peer, const wire::SubscribeT& request, const Answer& answer);
  std::vector<SubscriptionPart*> Predecessors(const Peer& peer,
                                              const wire::SubscribeT& request) const;
  uint64_t AddPart(Peer& peer, uint32_t stream, QueryRequest query, uint64_t subscriber);
  void Close(const std::weak_ptr<Client>& client, uint32_t stream);

  // In server_checks.cc.
  absl::Status CheckAllowed(const Peer& peer, const wire::RequestT& request) const;
  absl::Status CheckNewStream(const Peer& peer, uint32_t stream, uint64_t queue_bytes) const;
  absl::Status CheckRoomFor(const Peer& peer, size_t weight) const;

  void OnChannelsChanged(const Directory::Change& change);
  void AnnounceChanges();
  Instant LeaseFromNow() const { return node_.network.Now() + node_.network.lease; }

  const Services node_;
  std::shared_ptr<Listener> listener_;
  std::map<uint64_t, Peer>
      peers_;  // By session token, so that their order owes nothing to addresses.
  KeyQuota deployed_;
  KeyQuota pushed_;
  absl::Status lost_subscriber_;
  absl::Status last_version_refusal_;

  Announcements announcements_;
  bool announcement_is_posted_ = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SERVER_SERVER_H_
