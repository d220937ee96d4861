// What ties a recording to a node.
#ifndef DQUOB_REPLAY_H_
#define DQUOB_REPLAY_H_

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "dquob/node.h"
#include "dquob/recording.h"
#include "dquob/subscription.h"

namespace dquob {

// The topic as which to record a subscription's results.
Topic TopicOf(const Subscription& subscription, std::string_view name);

struct ReplayOptions {
  // Follows the events' own times, this many times as fast; or else publishes `rate` events a
  // second. With neither, as fast as the subscribers allow.
  std::optional<double> speed;
  std::optional<double> rate;

  // For every topic. What they say of times, steps and the producer gives way to the recording,
  // and they can set no inline limit.
  ChannelOptions channel = {.allow_blocking = true};
};

// Publishes a recording, with its envelopes, progress, gaps and ends. One thread uses it at a time.
class Replay {
 public:
  class Impl;

  // Advertises a channel for each topic that can have one, and fails if none can.
  static absl::StatusOr<Replay> Create(Node& node, RecordingReader reader,
                                       const ReplayOptions& options = {});

  Replay(Replay&&) noexcept;
  Replay& operator=(Replay&&) noexcept;
  // The channels that have not ended do so with an error.
  ~Replay();

  // For each topic that has no channel, the reason.
  const std::vector<absl::Status>& skipped() const;
  const RecordingReader& reader() const;

  // Publishes until the recording ends. After DeadlineExceeded, another call carries on. Any other
  // error ends the channels too. Call Node::WaitForSubscribers before, and Node::Drain after.
  // Topics that the node's queries read as [LATEST], at the first call, win ties of time.
  // The timeout does not cut short a wait for a silent pipe; `on_read` can.
  absl::Status Run(absl::Duration timeout = absl::InfiniteDuration());

 private:
  explicit Replay(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

}  // namespace dquob

#endif  // DQUOB_REPLAY_H_
