#ifndef DQUOB_QUOBLET_CATALOG_FEED_H_
#define DQUOB_QUOBLET_CATALOG_FEED_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/env.h"
#include "channels/channel.h"
#include "channels/seam.h"
#include "query/compiler.h"
#include "query/need.h"
#include "quoblet/catalog/done.h"

namespace dquob {

class StreamBatch;

// Whether a stream that ended so was cut off by the going of a producer or node, which may be back.
inline bool IsLoss(const absl::Status& end) {
  return absl::IsUnavailable(end) || absl::IsCancelled(end);
}

// The loss of a channel that another node no longer offers.
absl::Status ProducerGone(const std::string& channel);

// What a node tells others about one run of a channel.
struct FeedSpec {
  ChannelType type;
  bool allow_blocking = false;
  bool retain = false;
  std::string retain_key;
  bool is_rule = false;
  std::string origin;          // The name of the node where its events enter.
  std::vector<uint64_t> path;  // The ids of the nodes that it came through; empty if it is ours.
  uint64_t run = 0;            // Tells it from the other channels that have had its name.
  // A hub that begins progress again, or a rule whose type grows, offers a new run while readers of
  // the old one read on. The two are of one family.
  uint64_t family = 0;
  bool may_merge = false;           // It came through a node where another run may join it.
  std::optional<absl::Status> end;  // In a catalog, once it has ended.
  // In a catalog: it is on offer only to the readers that were waiting by then.
  Instant closed_at = kNever;
  bool is_hosted = false;  // Its origin is a hub.
  bool is_pushed = false;  // Its producer also pushes the events to a hub.
};

// For a queue that is filled from the channel: it blocks if the producer allows that, or else
// drops.
inline QueueLimits QueueFor(const FeedSpec& spec, size_t bytes) {
  return {spec.allow_blocking ? Overflow::kBlock : Overflow::kDrop, bytes};
}

inline bool HasSameClocks(const ChannelType& one, const ChannelType& other) {
  return one.time_field == other.time_field && one.step_field == other.step_field;
}

// `spec`, as a new run in a new family.
std::shared_ptr<const FeedSpec> NewRun(FeedSpec spec, Env& env);

inline constexpr size_t kMaxRetainedBytes = size_t{256} << 20;

// A channel that retains events as `spec` says.
absl::StatusOr<std::shared_ptr<Channel>> NewChannel(const FeedSpec& spec, const TimeSource& clock,
                                                    std::optional<Stamping> stamping = {});

// How long a new reader has waited for a channel.
struct Wait {
  // It is owed all of each producer that began after this. With kNever it only joins.
  Instant since = kNever;
  std::vector<uint64_t> had;  // The runs that it has read before.
};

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

  // What a subscriber or a rule is to read when it finds this in the directory.
  virtual std::shared_ptr<Feed> ForReader(bool /*is_rule*/) { return shared_from_this(); }
  // Whether it is one channel with other nodes' channels of its name. If not, it hides them.
  virtual bool SharesItsName() const { return false; }

  // A feed for each run that it carries: itself, unless it merges several.
  virtual std::vector<std::shared_ptr<Feed>> members() { return {shared_from_this()}; }

  // Progress costs wakes and frames, so it flows only once some reader has asked for it.
  virtual void WantProgress() {}
  // Keeps what `need` says coming while the result lives. It is on its way once `batch` is done.
  // `wait` is null for a reader that is not new to the channel.
  virtual std::shared_ptr<void> Demand(const Need& /*need*/, const Wait* /*wait*/,
                                       StreamBatch& /*batch*/) {
    return nullptr;
  }
  // Whether it is a copy that another node is feeding, or is about to.
  virtual bool IsFetched() const { return false; }
  // False only if a reader that began to wait at `since` is sure to be owed nothing.
  virtual bool MayOwe(Instant since) const { return channel_->latest_start() >= since; }

  // Readers change their taps through these, after they have made their demands. A new tap may have
  // to wait for the first event that meets its demand. One that is only removed never waits.
  virtual void Rewire(Channel::Taps remove, Channel::Taps add) { channel_->Rewire(remove, add); }
  virtual void SetMode(const std::shared_ptr<Tap>& tap, TapMode mode) {
    channel_->SetMode(*tap, mode);
  }
  void Detach(const std::shared_ptr<Tap>& tap) { Rewire({&tap, 1}, {}); }
  virtual TapStats StatsOf(const Tap& tap) const { return channel_->StatsOf(tap); }
  // Has `seam` put between two events where they enter the channel, on whichever node that is.
  virtual void PutSeam(Seam seam, const Done<>& done);

  // The latest time at which its producers had nothing to send but what its taps have been given.
  // Instant::min() if none is known.
  virtual Instant IdleAt(Instant now) const { return channel_->ended() ? now : Instant::min(); }

  // Ids of the programs that publish it: 0 for this one. While one waits for room in a channel, it
  // may be unable to feed its others.
  virtual std::vector<uint64_t> Programs() const { return {}; }

  // The feeds on this node that its events are made from. Nothing if they come from outside it.
  virtual std::optional<std::vector<const Feed*>> Inputs() const { return std::nullopt; }
  // This and all that it is made from.
  std::vector<const Feed*> Lineage() const;

  virtual std::optional<absl::Status> end() const { return channel_->end_status(); }
  // Whether it has ended, or will end with no more input from outside the node.
  bool Finishing() const;
  // Whether it has ended with a loss. It is then offered no longer.
  bool Lost() const { return IsLoss(end().value_or(absl::OkStatus())); }
  // Its spec as a catalog gives it, with the end if that has come.
  const std::shared_ptr<const FeedSpec>& Listed();
  // As FeedSpec::closed_at. Only the first call counts, and it gives true.
  bool CloseToNewcomers(Instant now);
  Instant closed_at() const { return listed_->closed_at; }

 private:
  const std::shared_ptr<const FeedSpec> spec_;
  const std::shared_ptr<Channel> channel_;
  std::shared_ptr<const FeedSpec> listed_ = spec_;
};

using Feeds = std::map<std::string, std::shared_ptr<Feed>>;

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CATALOG_FEED_H_
