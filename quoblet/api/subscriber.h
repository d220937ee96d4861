#ifndef DQUOB_QUOBLET_API_SUBSCRIBER_H_
#define DQUOB_QUOBLET_API_SUBSCRIBER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dquob/subscription.h"
#include "quoblet/api/crossing.h"
#include "quoblet/api/installed.h"
#include "quoblet/api/node_root.h"

namespace dquob {

// The loop's side of a Subscription to live channels. It waits for them, places the query and has
// it installed: at first, and again after a loss or for a follower's next run. Its Mover
// moves an `auto` query meanwhile. For the loop's thread only.
class Subscriber {
 public:
  enum class Occasion : uint8_t { kFirst, kAfterLoss, kNextRun };
  using Group = std::vector<std::shared_ptr<Subscriber>>;
  using Opened = Done<absl::StatusOr<std::vector<Installed>>>;

  Subscriber(NodeRoot& node, Script script, SubscribeOptions options)
      : node_(node),
        script_(std::move(script)),
        options_(std::move(options)),
        asked_at_(node.env->Now()) {}

  // Installs all of `group` or none, in place of what they had, and tries until `deadline`. A
  // producer counts them as one subscriber. Aborted means that one was closed.
  static void Open(const Group& group, Occasion occasion, Instant deadline, const Opened& done);
  // Starts nothing.
  static void Explain(const std::shared_ptr<Subscriber>& subscriber, Instant deadline,
                      const Done<absl::StatusOr<Plan>>& done);

  void SetParameters(const Parameters& parameters, const Done<>& done);
  // Begins to move the query, whatever the cost model says.
  absl::Status MoveTo(Placement place);
  // For any thread.
  const std::shared_ptr<Crossing>& crossing() const { return crossing_; }
  // Its stream is over, so no run is to be kept for it.
  void StopAwaiting();
  // Unsubscribes, and lets go of all that belongs to the loop.
  void Close();

 private:
  class Mover;
  class Opening;

  absl::Status Connect();
  QueryRequest NewRequest() const;
  // For a part whose results are made on this node. It leaves them in `installed`.
  std::function<std::shared_ptr<Sink>(QueueLimits)> QueueMaker(std::shared_ptr<Installed> installed,
                                                               Queue::Listener listener) const;
  static void Describe(const SubscriptionPart& part, const PlacedRequest& placed,
                       Installed& installed);
  void StopMoving();
  void Uninstall();
  // OK unless it is clear that the results would not be of the type that was promised. It is
  // checked first, so that a producer does not start for a subscriber that cannot stay.
  absl::Status ForeseeType(const QueryRequest& request) const;
  absl::Status CheckType(const Schema& now) const;

  NodeRoot& node_;
  const Script script_;
  SubscribeOptions options_;
  const Instant asked_at_;  // On the caller's thread.
  std::shared_ptr<InputWatch> watch_;
  Schema promised_;        // Null until the first installation.
  uint64_t part_ = 0;      // 0 between two installations.
  uint64_t seam_key_ = 0;  // New for each Open; 0 if it is never to be moved.
  const std::shared_ptr<Crossing> crossing_ = std::make_shared<Crossing>();
  std::shared_ptr<Mover> mover_;  // Null unless the present installation can be moved.
  bool is_closed_ = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_API_SUBSCRIBER_H_
