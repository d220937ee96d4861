#ifndef DQUOB_QUOBLET_SERVER_HOSTED_FEED_H_
#define DQUOB_QUOBLET_SERVER_HOSTED_FEED_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "channels/session/pump.h"
#include "quoblet/catalog/feed.h"

namespace dquob {

class Client;
class Core;

// A channel that other nodes push into. Each producer keeps its order, progress is the least of
// theirs, and the channel outlives them all. For the loop's thread only.
class HostedFeed final : public Feed {
 public:
  // The channel that a producer of `wanted` may join, which is made if need be.
  static absl::StatusOr<std::shared_ptr<HostedFeed>> For(Core& core, FeedSpec wanted);

  HostedFeed(Network& network, std::shared_ptr<const FeedSpec> spec,
             std::shared_ptr<Channel> channel);

  // Gives the step from which the producer is to count, if it declares none.
  int64_t Join(const std::shared_ptr<Client>& producer, std::shared_ptr<Inbound> stream,
               bool from_clock);

  void WantProgress() override;

 private:
  struct Member {
    std::string name;
    std::weak_ptr<Client> client;
    bool from_clock = false;
    std::shared_ptr<Pump> pump;
    Progress progress;
    bool has_begun = false;  // Its first event has been let through.
  };
  // For each member, how much had been heard from its node.
  using RollCall = std::map<uint64_t, uint64_t>;
  struct ClockReading {
    int64_t time_ns = 0;
    Instant at;
  };

  std::weak_ptr<HostedFeed> Weak();
  bool OnMark(uint64_t member, const Item& mark);
  bool Advance(Progress progress);
  void Tick();

  // In hosted_feed_runs.cc.
  bool HoldsFirstEvent(uint64_t member, const Envelope& event);
  // Whether the event may go on now.
  bool Admit(Member& member, const Envelope& event, const RollCall& before);
  void AdmitLater(uint64_t member, const Envelope& event, const RollCall& before);
  RollCall CallTheRoll() const;

  Network& network_;
  std::map<uint64_t, Member> members_;
  uint64_t last_member_ = 0;
  Progress progress_;
  std::optional<ClockReading> clock_;  // The producers', if that is what stamps their events.
  bool ticking_ = false;
  bool is_complete_ = true;  // Whether no producer has failed since progress began.
  Instant reopens_at_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SERVER_HOSTED_FEED_H_
