#ifndef DQUOB_SUBSCRIPTION_H_
#define DQUOB_SUBSCRIPTION_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "dquob/item.h"
#include "dquob/jetstream.h"
#include "dquob/parameter.h"
#include "dquob/schema.h"

namespace dquob {

// Where a query runs.
enum class Placement : uint8_t {
  kAuto,    // Wherever the cost model expects the results soonest.
  kSource,  // As near the channel's origin as it can, through any relays.
  kRelay,   // On the node named in `from`.
  kSink,    // On this node.
};

struct PlacementChoice {
  Placement placement = Placement::kAuto;  // Never kAuto in a Subscription.
  std::string reason;                      // A sentence for people.
};

// What happens when a subscriber's queue is full.
enum class OnSlow : uint8_t {
  kDefault,  // kBlock where the producer allows it, else kDrop.
  kBlock,    // The producer waits. Refused unless it allows that.
  kDrop,     // The oldest events give way to a Gap.
  kLatest,   // Only the newest event is kept, after a Gap.
};

struct SubscribeOptions {
  // Endpoints at which to look for the query's channels. If empty: this node and its upstreams.
  std::vector<std::string> from;
  Parameters parameters;
  Placement placement = Placement::kAuto;
  OnSlow on_slow = OnSlow::kDefault;
  // What its queues on one node hold in all. An empty queue admits one event of any size.
  size_t queue_bytes = size_t{64} << 20;
  // Whether Next gives Progress items too.
  bool progress = false;
  // How long to wait for the endpoints to answer and the channels to appear.
  absl::Duration timeout = absl::Seconds(10);
  // What errors call the query text, such as the name of its file.
  std::string text_name = "query";
  // How long to wait for a producer or node that was lost to come back. Unless it is zero, such a
  // loss gives a Gap in place of the End, and the query then starts afresh, as does its Progress.
  absl::Duration rejoin = absl::ZeroDuration();
  // Whether to stay on after a clean End, for as long as it takes, and read the channels' next run.
  // No End is given between two runs. The query starts afresh for each, as does its Progress.
  bool follow = false;

  // The rest is for a `from` of nats:// endpoints.
  StartAt start;
  // A name under which Commit keeps the subscriber's place. A place that is kept overrides `start`.
  std::string durable;
  Partition partition;
};

// The results of a query. One thread at a time may call Next; the rest is safe from any thread.
class Subscription {
 public:
  class Impl;

  Subscription(Subscription&&) noexcept;
  Subscription& operator=(Subscription&&) noexcept;
  ~Subscription();

  // The next item, or DeadlineExceeded; Cancelled after Close. A stream that fails gives an End
  // with the error, and End is given again by every later call.
  absl::StatusOr<Item> Next(absl::Duration timeout = absl::InfiniteDuration());

  // The type of the events.
  const Schema& schema() const;
  // Where the query runs, and why. `auto` may move it, and a later call then gives the new place.
  // The reference stays valid, and unchanged, for as long as the subscription lives.
  const PlacementChoice& placement() const;

  // Changes the named parameters, between two events. Whatever is published after it returns is
  // judged by the new values. After an error the old values stay.
  absl::Status SetParameters(const Parameters& parameters);

  // Stores, under SubscribeOptions::durable, that every item given so far has been dealt with. The
  // next subscriber of that name begins after them. It is for the thread that calls Next, and may
  // follow Close.
  absl::Status Commit();

  // Unsubscribes, and wakes a thread that waits in Next.
  void Close();

 private:
  explicit Subscription(std::shared_ptr<Impl> impl);
  std::shared_ptr<Impl> impl_;
};

}  // namespace dquob

#endif  // DQUOB_SUBSCRIPTION_H_
