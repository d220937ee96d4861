#ifndef DQUOB_QUOBLET_CLIENT_CHANNEL_COPY_H_
#define DQUOB_QUOBLET_CLIENT_CHANNEL_COPY_H_

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "query/push/tally.h"
#include "quoblet/catalog/feed.h"
#include "quoblet/client/pending_taps.h"
#include "quoblet/client/remote_stream.h"

namespace dquob {

// This node's copy of as much of another's channel as its readers demand.
//
// When the demand changes it asks for a new stream, which the other node puts in the place of the
// old one between two events. So the copy is a succession of segments. A reader that the events on
// their way might not serve is attached where the next segment begins, and nobody waits for that.
class ChannelCopy final : public Feed {
 public:
  struct Options {
    QueueLimits limits;
    bool narrows = true;  // If not, any demand is for everything.
  };

  ChannelCopy(Core& core, std::shared_ptr<Upstream> upstream, std::shared_ptr<const FeedSpec> spec,
              std::shared_ptr<Channel> channel, Options options);
  ~ChannelCopy() override;

  // Whether another reader with this need would add nothing to what is asked for.
  bool Brings(const Need& need) const;

  void WantProgress() override;
  std::shared_ptr<void> Demand(const Need& need, StreamBatch& batch) override;
  bool IsFetched() const override { return !demand_.empty(); }
  void Rewire(Channel::Taps remove, Channel::Taps add) override;
  void SetMode(const std::shared_ptr<Tap>& tap, TapMode mode) override;

 private:
  // A copy that lacks some rows cannot tell which retained events have been superseded, so they are
  // fetched afresh for the readers that join.
  struct Snapshot {
    std::shared_ptr<RemoteStream> stream;
    std::shared_ptr<Channel> holder;  // Set once it is being read.
    bool has_gaps = false;
    bool complete = false;
  };

  struct Segment {
    // Before it is asked for.
    PendingTaps taps;
    PortionTally joiners;  // Those that want the retained events.
    // Afterwards.
    std::shared_ptr<RemoteStream> stream;
    Portion portion;
    std::optional<Snapshot> snapshot;
    bool keeps_retained = false;  // The channel's retained events stay right throughout it.
    std::shared_ptr<std::optional<absl::Status>> verdict =
        std::make_shared<std::optional<absl::Status>>();
    std::optional<End> end;
  };

  std::weak_ptr<ChannelCopy> Weak();
  Segment& PlanSegment();
  void Release(const Portion& portion);
  void Remove(const std::shared_ptr<Tap>& tap);
  void Await(StreamBatch& batch, Instant deadline, const Done<>& done);
  void PostReview();
  void Review();

  // In mirror_legs.cc.
  absl::StatusOr<std::shared_ptr<RemoteStream>> Open(const Portion& portion,
                                                     std::vector<uint64_t> succeeds);
  absl::Status AskFirst(StreamBatch& batch);
  absl::Status Ask(Segment& segment, const Segment& before, StreamBatch& batch);
  const FeedSpec* Offered() const;
  void AskNext();
  void Decide(Segment& segment, const absl::Status& verdict);
  void OnFirstAnswer();
  void OnAnswer(size_t position);
  absl::Status CheckType(const RemoteStream& stream) const;
  void Pump(Segment& segment);
  bool ReadSnapshot(Snapshot& snapshot);
  bool MoveOn();
  void Stop(const std::optional<End>& end);

  Core& core_;
  const std::shared_ptr<Upstream> upstream_;
  Options options_;
  bool progress_ = false;

  PortionTally demand_;
  std::vector<Portion> newcomers_;  // Demanded since a batch was last sent.
  std::deque<Segment> segments_;    // The first is the one whose events are passing.
  bool untouched_ = false;          // The first segment has not begun to pass any.
  bool may_narrow_ = false;
  bool review_is_posted_ = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CLIENT_CHANNEL_COPY_H_
