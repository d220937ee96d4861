#ifndef DQUOB_QUOBLET_SERVER_HOSTED_CHANNEL_H_
#define DQUOB_QUOBLET_SERVER_HOSTED_CHANNEL_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "channels/session/listener.h"
#include "channels/session/pump.h"
#include "quoblet/catalog/directory.h"
#include "quoblet/catalog/least_progress.h"
#include "quoblet/catalog/start_barrier.h"
#include "quoblet/catalog/waits.h"
#include "quoblet/server/producer_lifecycle.h"
#include "quoblet/server/producer_team.h"

namespace dquob {

// A channel that other nodes push into. Each producer keeps its order, progress is the least of
// theirs, and the channel outlives them all, unless they are a ProducerTeam. The directory lists it
// as a Feed, and as a new Feed on the same Channel whenever its type grows or its progress begins
// again. For the loop's thread only.
class HostedChannel : public std::enable_shared_from_this<HostedChannel> {
 public:
  struct Services {
    const NodeSettings& settings;
    Network& network;
    Waits& waits;
    Directory& directory;
    StartBarrier& barrier;
    // Called with the channel's name, when its run is over and it is listed no longer.
    std::function<void(const std::string&)> on_gone;
  };
  struct Joining {
    bool from_clock = false;
    // The channel that it last pushed to. It is another if, say, the hub has restarted.
    std::optional<uint64_t> earlier_family;
    // As in ProducerTeam, if `producers` is not 0.
    uint32_t producers = 0;
    uint64_t producer = 0;
    std::string job;
  };

  // The channel that a producer of `wanted` may join, which is made or widened if need be. Aborted
  // means that the producer may join once the present run is over.
  static absl::StatusOr<std::shared_ptr<HostedChannel>> For(const Services& node, FeedSpec wanted,
                                                            const Joining& joining);

  HostedChannel(const Services& node, std::shared_ptr<Channel> channel)
      : settings_(node.settings),
        network_(node.network),
        waits_(node.waits),
        directory_(node.directory),
        barrier_(node.barrier),
        on_gone_(node.on_gone),
        channel_(std::move(channel)) {}

  uint64_t family() const { return spec_->family; }

  // Gives the step from which the producer is to count, if it declares none.
  int64_t Join(const std::shared_ptr<Client>& producer, std::shared_ptr<Inbound> stream,
               const Joining& joining);
  // Admits the producers that are held, if they may go now. Call it when a producer's node is
  // pinged.
  void ReviewHeld();

 private:
  class Listing;
  using State = ProducerLifecycle::State;
  using Input = ProducerLifecycle::Input;
  // For each admitted member, how many frames had been heard from its node.
  using FramesHeard = std::map<uint64_t, uint64_t>;

  struct Member {
    bool is(State state) const { return lifecycle.state() == state; }

    std::string name;
    std::weak_ptr<Client> client;
    uint64_t id_in_team = 0;
    bool from_clock = false;
    std::shared_ptr<Pump> pump;
    ProducerLifecycle lifecycle;
    Envelope first;                           // Of its first event.
    std::optional<FramesHeard> heard_before;  // When that was found to be behind.
    bool began_behind = false;
    bool began_elsewhere = false;  // Until the readers have been told.
    Progress unseen;  // How far those of its events reach that did not come in this stream.
  };
  struct ClockReading {
    int64_t time_ns = 0;
    Instant at;
  };

  void List(FeedSpec spec);
  // Null if another channel has taken its name, or it has been withdrawn.
  std::shared_ptr<Feed> Listed() const;
  void CatchUpWithFinished();
  bool IsInUse() const;
  absl::Status Widen(const ChannelType& producer);
  bool OnMark(uint64_t id, const Item& mark);
  bool OnUnseen(Member& member, Progress unseen);
  void OnEnd(uint64_t id, const End& end);
  bool Advance(Progress progress);
  void WantProgress();
  void Tick();
  Instant IdleAt(Instant now) const;

  // In hosted_channel_order.cc.
  bool HoldsFirstEvent(uint64_t id, const Envelope& event);
  // Says whether the member's first event may go on now, and prepares the channel if it may.
  Input Decide(Member& member);
  bool IsBehind(const Member& member) const;
  FramesHeard CountFrames() const;
  void BeginAgainIfUnbound();
  void BeginAgain(const Member& member);

  // In hosted_channel_team.cc.
  ProducerTeam::Identity TeamOf(const Joining& joining) const;
  absl::Status FindPlaceFor(const Joining& joining);
  void JoinTeam(const Joining& joining, const Member& member);
  void ReviewTeam();
  void EndTeam();
  void WithdrawOnceRead();

  const NodeSettings& settings_;
  Network& network_;
  Waits& waits_;
  Directory& directory_;
  StartBarrier& barrier_;
  const std::function<void(const std::string&)> on_gone_;
  const std::shared_ptr<Channel> channel_;
  std::shared_ptr<const FeedSpec> spec_;    // As it is listed now.
  std::vector<std::weak_ptr<Feed>> feeds_;  // An earlier one lives for as long as it has readers.

  std::map<uint64_t, Member> members_;
  LeastProgress members_progress_;
  std::optional<ProducerTeam> team_;
  uint64_t last_member_ = 0;
  size_t held_ = 0;
  Progress progress_;
  std::optional<ClockReading> clock_;  // The producers', if that is what stamps their events.
  bool ticking_ = false;
  bool is_complete_ = true;  // Whether no producer has failed since progress began.
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SERVER_HOSTED_CHANNEL_H_
