#ifndef DQUOB_QUOBLET_CLIENT_CHANNEL_COPY_H_
#define DQUOB_QUOBLET_CLIENT_CHANNEL_COPY_H_

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "query/push/tally.h"
#include "quoblet/catalog/feed.h"
#include "quoblet/client/catch_up.h"
#include "quoblet/client/pending_taps.h"
#include "quoblet/client/remote_stream.h"
#include "quoblet/client/segment_lifecycle.h"

namespace dquob {

// This node's copy of as much of another node's channel as its readers demand.
//
// When the demand changes, the copy asks for a new stream, which the other node puts in the place
// of the old one between two events. So the copy is fed by a succession of segments, a stream for
// each. A reader that the present segment might not serve is attached where the next begins, and
// the other readers do not wait for that. For the loop's thread only.
class ChannelCopy final : public Feed {
 public:
  ChannelCopy(std::shared_ptr<Upstream> upstream, Waits& waits,
              std::shared_ptr<const FeedSpec> spec, std::shared_ptr<Channel> channel,
              const CopyOptions& options);
  ~ChannelCopy() override;

  const std::shared_ptr<Upstream>& upstream() const { return upstream_; }
  bool is_shared() const { return options_.is_shared; }
  // The stream whose events are passing; null if there is none.
  RemoteStream* stream() const {
    return segments_.empty() ? nullptr : segments_.front().stream.get();
  }
  // Whether another reader with this need would add nothing to what is asked for, but for cuts of
  // columns that others read. However many those are, they take no more than their columns.
  bool Brings(const Need& need) const;

  void WantProgress() override;
  std::shared_ptr<void> Demand(const Need& need, const Wait* wait, StreamBatch& batch) override;
  bool IsFetched() const override { return !demand_.empty(); }
  bool MayOwe(Instant since) const override;
  void Rewire(Channel::Taps remove, Channel::Taps add) override;
  void SetMode(const std::shared_ptr<Tap>& tap, TapMode mode) override;
  void PutSeam(Seam seam, const Done<>& done) override;
  Instant IdleAt(Instant now) const override;

 private:
  using State = SegmentLifecycle::State;
  using Input = SegmentLifecycle::Input;

  struct Segment {
    State state() const { return lifecycle.state(); }

    SegmentLifecycle lifecycle;
    // Gathered while it is planned.
    PendingTaps taps;
    PortionTally joiners;      // The needs of the new readers that must catch up.
    std::optional<Wait> wait;  // The longest of their waits.
    bool wants_retained = false;
    // Where the readers that may have missed something get the catch-up's items.
    std::shared_ptr<std::vector<Item>> fetched;
    // Set when it is asked for.
    std::shared_ptr<RemoteStream> stream;
    Portion portion;
    std::unique_ptr<CatchUp> catch_up;
    bool replays = false;         // It begins with the events that the origin has kept.
    bool keeps_retained = false;  // The channel's retained events stay right throughout it.
    bool knows_unseen =
        false;  // The channel's LateJoin mark is right for any reader within `portion`.
    // Set by the answer. The readers that wait for it share the verdict.
    std::shared_ptr<std::optional<absl::Status>> verdict =
        std::make_shared<std::optional<absl::Status>>();
    Instant accepted_at = kNever;
    End end;
  };

  std::weak_ptr<ChannelCopy> Weak();
  Segment& PlanSegment();
  void Release(const Portion& portion);
  void PrepareStart(TapStart& start);
  void Remove(const std::shared_ptr<Tap>& tap);
  void Await(StreamBatch& batch, Instant deadline, const Done<>& done);
  void PostReview();
  void Review();

  // In channel_copy_streams.cc.
  void Apply(Segment& segment, Input input, const absl::Status& verdict = absl::OkStatus());
  absl::StatusOr<std::shared_ptr<RemoteStream>> Open(const Portion& portion,
                                                     const std::optional<Wait>& wait,
                                                     std::vector<uint64_t> succeeds = {});
  absl::Status AskFirst(StreamBatch& batch);
  absl::Status Ask(Segment& segment, const Segment& before, StreamBatch& batch);
  bool IsOffered() const;
  void AskNext();
  void OnFirstAnswer();
  void OnAnswer(size_t position);
  absl::Status CheckType(const RemoteStream& stream) const;
  bool FinishCatchUp(Segment& segment);
  bool MoveOn();
  void Stop(const std::optional<End>& end);

  const std::shared_ptr<Upstream> upstream_;
  Network& network_;
  Waits& waits_;
  CopyOptions options_;
  bool progress_ = false;
  PortionTally demand_;
  // Of the demands since a batch was last sent.
  std::vector<Portion> newcomers_;
  std::vector<uint64_t> newcomers_had_;
  std::deque<Segment> segments_;  // The first is the one whose events are passing.
  bool untouched_ = false;        // The first segment has not begun to pass any.
  bool may_narrow_ = false;
  bool review_is_posted_ = false;
};

// Each segment has a queue of its own. A copy that is this many behind asks for everything, and
// makes no more for the sake of readers that may have missed something.
inline constexpr size_t kMaxSegments = 16;

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CLIENT_CHANNEL_COPY_H_
