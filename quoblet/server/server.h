#ifndef DQUOB_QUOBLET_SERVER_SERVER_H_
#define DQUOB_QUOBLET_SERVER_SERVER_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "channels/session/listener.h"
#include "quoblet/placement/auto_placement.h"
#include "quoblet/rules/rule_book.h"
#include "quoblet/server/announcements.h"
#include "quoblet/server/catalog_screen.h"
#include "quoblet/server/hosted_channel.h"
#include "quoblet/server/key_list.h"
#include "quoblet/server/key_quota.h"
#include "quoblet/server/peer_interest.h"
#include "quoblet/server/request_names.h"
#include "quoblet/server/stats_screen.h"
#include "quoblet/server/withheld_rules.h"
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
    Engine& engine;
    std::shared_ptr<const KeyList> keys;  // Null if anyone may connect, and do everything.
  };

  static std::shared_ptr<Server> Start(Services services, std::shared_ptr<Socket> socket);
  explicit Server(Services services);

  Listener& listener() { return *listener_; }
  // Not OK if a subscriber has been lost in mid-stream since the last call.
  absl::Status TakeLostSubscriber() { return std::exchange(lost_subscriber_, absl::OkStatus()); }

  // After a change to the keys: ends whatever a peer may no longer have.
  void ReviewKeys();

  bool Admits(Identity identity) const override;
  void OnHello(const std::shared_ptr<Client>& client) override;
  void OnRequest(const std::shared_ptr<Client>& client, const wire::RequestT& request) override;
  void OnStreamClosed(Client& client, uint32_t stream) override;
  void OnPinged(Client& client) override;
  void OnOtherVersion(const absl::Status& refusal) override;
  void OnLeft(Client& client, const absl::Status& status) override;

 private:
  using Answer = Done<absl::StatusOr<wire::ReplyT>>;

  struct Reading {
    std::weak_ptr<Sink> sink;
    bool is_screened = false;  // Whether it has its own copies of any `sys.` channels.
  };
  struct Pushing {
    std::string name;
    std::weak_ptr<HostedChannel> hosted;
  };
  struct Peer {
    std::shared_ptr<Client> client;
    std::shared_ptr<const Permissions> may;  // Never null.
    CatalogScreen catalog;
    uint64_t link = 0;  // Its id in the statistics.
    std::shared_ptr<PeerInterest> interest;
    // These three are by stream, and the first two have the same streams.
    std::map<uint32_t, uint64_t> parts;
    std::map<uint32_t, Reading> readings;
    std::map<uint32_t, Pushing> pushes;
    // What each stream counts for against Limits::subscriptions, and the sum.
    std::map<uint32_t, size_t> weights;
    size_t weight = 0;
  };

  // In server_requests.cc. Each either returns an error or sees that `answer` is called.
  absl::Status Serve(Peer& peer, const wire::RequestT& request, const Answer& answer);
  absl::Status Revise(Peer& peer, const wire::ReviseT& request, const Answer& answer);
  absl::Status Push(Peer& peer, const wire::PushT& request, const Answer& answer);
  absl::Status Explain(const Peer& peer, const wire::StreamT& request, const Answer& answer);
  absl::Status Survey(const Peer& peer, const wire::SurveyT& request, const Answer& answer);
  absl::Status Deploy(const Peer& peer, const wire::DeployT& request, const Answer& answer);
  absl::Status Command(const Peer& peer, const wire::RuleCommandT& request, const Answer& answer);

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
  absl::Status CheckNames(const Peer& peer, Role role, std::span<const std::string> names) const;
  absl::Status CheckDeployment(const Peer& peer, const Script& script,
                               const RequestNames& names) const;
  absl::Status CheckCommand(const Peer& peer, const wire::RuleCommandT& request) const;
  // For DeployRequest::still_wanted.
  std::function<absl::Status()> WhileAllowed(const Peer& peer, Script script, RequestNames names);
  template <typename... Pieces>
  absl::Status Refusal(const Pieces&... why) const {
    return absl::PermissionDeniedError(Cat("'", node_.settings.options.name, "' ", why...));
  }

  // In server_keys.cc.
  std::shared_ptr<const Permissions> PermissionsOf(Identity identity) const;
  StatsScreen ScreenFor(const Peer& peer) const;
  // Every catalog goes through this, which leaves out what the peer may not list.
  void SendCatalog(Peer& peer, const wire::MessageT& message);
  // `answer`, but a NotFound names nothing that is hidden from the peer.
  Answer Discreetly(const Peer& peer, RequestNames names, const Answer& answer);
  // Keeps a new stream from showing what its key may not see, through `sys.` channels or the texts
  // of Gaps and Ends.
  Reading Confine(const Peer& peer, QueryRequest& query, const std::shared_ptr<Sink>& sink);
  std::shared_ptr<Feed> ScreenedCopy(const Peer& peer, std::shared_ptr<Feed> original);
  void EndForbiddenStreams(Peer& peer);
  // From any key.
  bool IsWithheld(const std::string& rule) const;
  void OnRuleDropped(const std::string& rule);

  void OnChannelsChanged(const Directory::Change& change);
  void AnnounceChanges();
  void SendWholeCatalog(Peer& peer);
  Instant LeaseFromNow() const { return node_.network.Now() + node_.network.lease; }

  const Services node_;
  std::shared_ptr<Listener> listener_;
  std::map<uint64_t, Peer>
      peers_;  // By session token, so that their order owes nothing to addresses.
  KeyOwners owners_;
  PermissionsByKey withheld_;  // As WithholdOwnRules last gave them.
  KeyQuota deployed_;
  KeyQuota pushed_;
  absl::Status lost_subscriber_;
  absl::Status last_version_refusal_;

  Announcements announcements_;
  bool announcement_is_posted_ = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SERVER_SERVER_H_
