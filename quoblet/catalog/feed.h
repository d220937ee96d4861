#ifndef DQUOB_QUOBLET_CATALOG_FEED_H_
#define DQUOB_QUOBLET_CATALOG_FEED_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "channels/channel.h"
#include "query/compiler.h"

namespace dquob {

class RunningRule;
class StreamBatch;

// A number that no other run of a channel has, on any node.
uint64_t NewRunId();

// Whether a stream that ended so was cut off by the going of a producer or node, which may be back.
inline bool IsLoss(const absl::Status& end) {
  return absl::IsUnavailable(end) || absl::IsCancelled(end);
}

// The loss of a channel that another node no longer offers.
absl::Status ProducerGone(const std::string& channel);

// What a node tells others about a channel.
struct FeedSpec {
  ChannelType type;
  bool allow_blocking = false;
  bool retain = false;
  std::string retain_key;
  bool is_rule = false;
  std::string origin;          // The name of the node where its events enter.
  std::vector<uint64_t> path;  // The ids of the nodes that it came through; empty if it is ours.
  uint64_t run = NewRunId();   // Tells it from the other channels that have had its name.
  std::optional<absl::Status> end;  // In a catalog, once it has ended.
};

// A channel that retains events as `spec` says.
absl::StatusOr<std::shared_ptr<Channel>> NewChannel(const FeedSpec& spec,
                                                    std::optional<Stamping> stamping = {});

// A channel and whatever feeds it: a publisher, other nodes or a rule. Only the channel itself may
// be used off the loop's thread.
class Feed : public std::enable_shared_from_this<Feed> {
 public:
  Feed(std::shared_ptr<const FeedSpec> spec, std::shared_ptr<Channel> channel)
      : spec_(std::move(spec)), channel_(std::move(channel)) {}
  virtual ~Feed() = default;

  const std::shared_ptr<const FeedSpec>& spec() const { return spec_; }
  const std::string& name() const { return spec_->type.name; }
  const std::shared_ptr<Channel>& channel() const { return channel_; }

  // Progress costs wakes and frames, so it flows only once some reader has asked for it.
  virtual void WantProgress() {}

  // Keeps what `need` says coming while the result lives. It is on its way once `batch` is done.
  virtual std::shared_ptr<void> Demand(const Need& /*need*/, StreamBatch& /*batch*/) {
    return nullptr;
  }

  // Whether it is a copy that another node is feeding, or is about to.
  virtual bool IsFetched() const { return false; }

  // Readers change their taps through these, after they have made their demands. A tap may have to
  // wait for the first event that meets those. One that is merely removed never waits.
  virtual void Rewire(Channel::Taps remove, Channel::Taps add) { channel_->Rewire(remove, add); }
  virtual void SetMode(const std::shared_ptr<Tap>& tap, TapMode mode) {
    channel_->SetMode(*tap, mode);
  }
  void Detach(const std::shared_ptr<Tap>& tap) { Rewire({&tap, 1}, {}); }

  // The rule whose results these are, if any.
  virtual std::shared_ptr<RunningRule> running_rule() const { return nullptr; }

  // This and all that it is made from.
  std::vector<const Feed*> Lineage() const;
  // Whether it has ended, or will end with no more input from outside the node.
  bool Finishing() const;
  // Whether it has ended with a loss. It is then offered no longer.
  bool Lost() const;
  // Its spec as a catalog gives it, with the end if that has come.
  const std::shared_ptr<const FeedSpec>& Listed();

 private:
  const std::shared_ptr<const FeedSpec> spec_;
  const std::shared_ptr<Channel> channel_;
  std::shared_ptr<const FeedSpec> ended_spec_;
};

using Feeds = std::map<std::string, std::shared_ptr<Feed>>;

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_FEED_H_
