#ifndef DQUOB_QUOBLET_SUBSCRIPTIONS_STALL_WATCH_H_
#define DQUOB_QUOBLET_SUBSCRIPTIONS_STALL_WATCH_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "quoblet/catalog/deliveries.h"
#include "quoblet/subscriptions/subscription_table.h"

namespace dquob {

// Finds the blocking subscribers that take nothing while other readers starve on their account. It
// warns of each, and makes one that blocks only by default go on under `drop`.
//
// Only the subscriber's own node can tell a slow reader from one that has stopped. So word that
// others starve travels down the full streams, and the answer travels back up. For the loop's
// thread only, and it must last until the loop stops.
class StallWatch {
 public:
  static constexpr Nanos kPatience = std::chrono::seconds(10);

  StallWatch(Env& env, const NodeSettings& settings, SubscriptionTable& subscriptions,
             const Deliveries& deliveries);

  // The node that reads part `id` has said that `peer` has stalled.
  void OnStalledBehind(uint64_t id, const std::string& peer, bool yields);

  // For a node that waits to leave. While the result lives, a reader that may not block and has
  // taken nothing for a lease gets a Gap in place of the rest of its ended stream.
  std::shared_ptr<void> Leaving();

 private:
  // Of a part whose reader has something to take.
  struct Backlog {
    uint64_t taken = 0;
    Instant since;  // When that last changed.
    bool is_reported = false;
  };
  // What a part's full queues hold up.
  struct HoldUp {
    std::vector<const Feed*> feeds;
    std::vector<RemoteStream*> streams;  // Those whose nodes have said that readers starve.
  };
  // Some of the subscribers that have taken all that they have been given.
  struct Waiting {
    std::map<const Channel*, std::set<uint64_t>> by_channel;
    std::map<uint64_t, std::set<uint64_t>> by_program;  // Those whose channels have stopped.
  };

  void SetTimer();
  // The part's entry in `before`, unless its count has changed since.
  Backlog Renewed(const std::map<uint64_t, Backlog>& before, uint64_t id, uint64_t taken) const;
  void Review();
  void ReviewEnded();
  static HoldUp HeldUpBy(const SubscriptionPart& part);
  Waiting FindWaiting();
  bool Starves(const SubscriptionPart& part, const HoldUp& held, std::optional<Waiting>& waiting);
  void Resolve(uint64_t id, SubscriptionPart& part, const std::string& peer, bool yields);

  Env& env_;
  const NodeSettings& settings_;
  SubscriptionTable& subscriptions_;
  const Deliveries& deliveries_;
  std::map<uint64_t, Backlog> backlogs_;            // By part.
  std::map<const Channel*, uint64_t> events_seen_;  // At the last FindWaiting.
  std::map<uint64_t, Backlog> ended_;               // By part, while the node is leaving.
  std::weak_ptr<void> leaving_;
  bool timer_is_set_ = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SUBSCRIPTIONS_STALL_WATCH_H_
