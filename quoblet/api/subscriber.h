#ifndef DQUOB_QUOBLET_API_SUBSCRIBER_H_
#define DQUOB_QUOBLET_API_SUBSCRIBER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dquob/subscription.h"
#include "quoblet/api/node_root.h"
#include "quoblet/dataflow/item_source.h"

namespace dquob {

// The results of one installation of a query.
struct Installed {
  Schema schema;
  std::string time_field;
  std::string step_field;
  PlacementChoice placement;
  std::vector<Gap> missed;  // They come first.
  std::unique_ptr<ItemSource> items;
  bool is_direct = false;  // Straight from the socket, so its records have just that schema.
};

// The loop's side of a Subscription to live channels. It waits for them, places the query and has
// it installed: at first, and again after a loss or for a follower's next run. For the loop's
// thread only.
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
  // Its stream is over, so no run is to be kept for it.
  void StopAwaiting() {
    if (watch_ != nullptr) watch_->Stop();
  }
  // Unsubscribes, and lets go of all that belongs to the loop.
  void Close();

 private:
  class Opening;

  absl::Status Connect();
  QueryRequest NewRequest() const;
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
  Schema promised_;    // Null until the first installation.
  uint64_t part_ = 0;  // 0 between two installations.
  bool is_closed_ = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_API_SUBSCRIBER_H_
