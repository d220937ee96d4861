// Asking for a copy's segments, and passing from one to the next.
#include <algorithm>
#include <utility>

#include "base/status.h"
#include "quoblet/api/core.h"
#include "quoblet/client/channel_copy.h"
#include "quoblet/client/fetch.h"
#include "schemas/compatible.h"

namespace dquob {
namespace {

// Each segment has a queue of its own. A copy that is this far behind asks for everything, after
// which no reader needs another.
constexpr size_t kMaxSegments = 16;

}  // namespace

absl::StatusOr<std::shared_ptr<RemoteStream>> ChannelCopy::Open(const Portion& portion,
                                                                std::vector<uint64_t> succeeds) {
  DQUOB_ASSIGN_OR_RETURN(QueryRequest fetch, FetchFor(*spec(), portion, options_.limits));
  fetch.progress = progress_;
  fetch.succeeds = std::move(succeeds);
  return std::make_shared<RemoteStream>(core_.network(), upstream_, std::move(fetch));
}

absl::Status ChannelCopy::AskFirst(StreamBatch& batch) {
  Segment& segment = segments_.front();
  segment.portion = demand_.Union();
  segment.keeps_retained = segment.portion.all_rows();
  DQUOB_ASSIGN_OR_RETURN(segment.stream, Open(segment.portion, {}));
  batch.Need(segment.stream);
  // Events wait in the stream until the whole batch is in place, and all its readers with it.
  batch.Then([self = Weak(), stream = std::weak_ptr(segment.stream)] {
    if (!stream.expired() && !self.expired()) self.lock()->OnFirstAnswer();
  });
  return absl::OkStatus();
}

void ChannelCopy::OnFirstAnswer() {
  Segment& segment = segments_.front();
  const absl::Status verdict = CheckType(*segment.stream);
  // The channel was on offer, so it has gone since. That is a loss, which a reader may wait out.
  if (absl::IsNotFound(verdict)) return Stop(End{ProducerGone(name())});
  if (!verdict.ok()) return Stop(End{verdict});
  *segment.verdict = verdict;
  // This runs before the pump first does.
  core_.loop().Post(IfAlive(Weak(), [](ChannelCopy& self) { self.untouched_ = false; }));
  Pump(segment);
  PostReview();
}

absl::Status ChannelCopy::CheckType(const RemoteStream& stream) const {
  DQUOB_RETURN_IF_ERROR(stream.verdict().value_or(absl::CancelledError("unsubscribed")));
  return Prefixed(Cat("the type of '", name(), "' has changed"),
                  CheckReadableAs(stream.schema(), spec()->type.schema));
}

absl::Status ChannelCopy::Ask(Segment& segment, const Segment& before, StreamBatch& batch) {
  const bool is_far_behind = segments_.size() >= kMaxSegments;
  may_narrow_ |= is_far_behind;
  segment.portion = options_.narrows && !is_far_behind ? demand_.Union() : Portion();
  const bool has_retained = before.keeps_retained && before.portion.Covers(segment.portion);
  const bool takes_snapshot = !segment.joiners.empty() && !has_retained;
  segment.keeps_retained = segment.portion.all_rows() && (has_retained || takes_snapshot);
  std::vector<uint64_t> succeeds = {before.stream->id()};
  if (takes_snapshot) {
    // It is an ordinary subscription, which the segment replaces as soon as it has begun.
    segment.snapshot = Snapshot{};
    DQUOB_ASSIGN_OR_RETURN(
        segment.snapshot->stream,
        Open(segment.keeps_retained ? segment.portion : segment.joiners.Union(), {}));
    batch.Need(segment.snapshot->stream);
    succeeds.push_back(segment.snapshot->stream->id());
  }
  DQUOB_ASSIGN_OR_RETURN(segment.stream, Open(segment.portion, std::move(succeeds)));
  batch.Need(segment.stream);
  return absl::OkStatus();
}

// What the other node now offers under the channel's name, if anything.
const FeedSpec* ChannelCopy::Offered() const {
  const auto found = upstream_->catalog().find(name());
  return found == upstream_->catalog().end() ? nullptr : found->second.get();
}

void ChannelCopy::Decide(Segment& segment, const absl::Status& verdict) {
  *segment.verdict = verdict;
  core_.waits().Changed();
  PostReview();
}

void ChannelCopy::AskNext() {
  const auto unasked = std::ranges::find(segments_, nullptr, &Segment::stream);
  if (unasked == segments_.end() || unasked == segments_.begin()) return;
  Segment& segment = *unasked;
  const Segment& before = *(unasked - 1);
  if (!before.verdict->has_value() || segment.verdict->has_value()) return;
  if (const absl::Status earlier = **before.verdict; !earlier.ok()) return Decide(segment, earlier);
  // The producer may have gone while its last events are still on their way, and a request would
  // wait for its next run. A rule, though, is offered anew when its type grows, and carries on.
  const FeedSpec* const offered = Offered();
  if (offered == nullptr || (offered->run != spec()->run && !spec()->is_rule)) {
    return Decide(segment, absl::NotFoundError(ProducerGone(name()).message()));
  }
  StreamBatch batch;
  if (const absl::Status asked = Ask(segment, before, batch); !asked.ok()) return Stop(End{asked});
  // With no deadline, since the other node would act on a request that this one had given up.
  std::move(batch).Send(kNever,
                        IfAlive(Weak(), [verdict = segment.verdict](ChannelCopy& self,
                                                                    const absl::Status& /*first*/) {
                          for (size_t i = 1; i < self.segments_.size(); ++i) {
                            if (self.segments_[i].verdict == verdict) return self.OnAnswer(i);
                          }
                        }));
}

void ChannelCopy::OnAnswer(size_t position) {
  Segment& segment = segments_[position];
  const absl::Status verdict = CheckType(*segment.stream);
  // If the channel has gone meanwhile, the segment before goes on to its own end.
  if (verdict.ok() || absl::IsNotFound(verdict)) return Decide(segment, verdict);
  if (!absl::IsUnavailable(verdict) && std::exchange(options_.narrows, false)) {
    // One reader's condition may be more than that node allows, which must not cost the others.
    segment.stream.reset();
    segment.snapshot.reset();
    return PostReview();
  }
  Decide(segment, verdict);
  segments_[position - 1].stream->inbound()->Fail(verdict);
}

void ChannelCopy::Pump(Segment& segment) {
  const auto on_mark = [this, &segment](const Item& mark) {
    if (mark.end() == nullptr) return channel()->Forward(mark);
    segment.end = *mark.end();
    PostReview();
    return true;
  };
  segment.stream->PumpInto(channel(), spec()->type.schema, on_mark);
}

bool ChannelCopy::ReadSnapshot(Snapshot& snapshot) {
  if (snapshot.holder != nullptr) return snapshot.complete;
  snapshot.holder = NewChannel(*spec()).value_or(std::make_shared<Channel>());
  snapshot.stream->PumpInto(
      snapshot.holder, spec()->type.schema, [this, &snapshot](const Item& mark) {
        const End* end = mark.end();
        snapshot.has_gaps |= mark.gap() != nullptr ||
                             (end != nullptr && !end->status.ok() && end->status != Superseded());
        snapshot.complete |= end != nullptr;
        if (snapshot.complete) PostReview();
        return true;
      });
  return false;
}

bool ChannelCopy::MoveOn() {
  const End end = *segments_.front().end;
  const bool is_superseded = end.status == Superseded();
  if (segments_.size() == 1 || (!is_superseded && !end.status.ok())) {
    Stop(end);
    return false;
  }
  // Even after the channel's own end, a reader that was acknowledged is owed the retained events.
  Segment& next = segments_[1];
  if (!next.verdict->has_value()) return false;
  if (const absl::Status verdict = **next.verdict; !verdict.ok()) {
    Stop(is_superseded ? End{verdict} : end);
    return false;
  }
  if (next.snapshot) {
    if (!ReadSnapshot(*next.snapshot)) return false;
    channel()->TakeRetained(*next.snapshot->holder, next.snapshot->has_gaps);
    next.snapshot.reset();
  }
  segments_.pop_front();
  next.taps.CarryOut(*channel());
  if (is_superseded) {
    Pump(next);
  } else {
    next.end = end;
  }
  return true;
}

void ChannelCopy::Stop(const std::optional<End>& end) {
  // They might not be right for the readers that have yet to be attached.
  if (segments_.size() > 1) channel()->ForgetRetained();
  for (Segment& segment : std::exchange(segments_, {})) {
    if (!segment.verdict->has_value()) {
      *segment.verdict = end ? end->status : absl::CancelledError("unsubscribed");
      core_.waits().Changed();
    }
    segment.taps.CarryOut(*channel());
  }
  if (end) channel()->Forward(*end);
}

}  // namespace dquob
