// Asking for a copy's segments, and passing from one to the next.
#include <algorithm>
#include <utility>

#include "base/status.h"
#include "channels/late_join.h"
#include "quoblet/client/channel_copy.h"
#include "quoblet/client/fetch.h"
#include "schemas/compatible.h"

namespace dquob {

void ChannelCopy::Apply(Segment& segment, Input input, const absl::Status& verdict) {
  const SegmentLifecycle::Effects effects = segment.lifecycle.On(input);
  if (effects.answer_readers) {
    *segment.verdict = verdict;
    if (verdict.ok()) segment.accepted_at = network_.Now();
    waits_.Changed();
  }
  if (effects.start_pump) {
    segment.stream->PumpInto(channel(), spec()->type.schema, [this, &segment](const Item& mark) {
      if (mark.end() == nullptr) return channel()->Forward(mark);
      segment.end = *mark.end();
      Apply(segment, Input::kEnd);
      return true;
    });
  }
  if (effects.review) PostReview();
}

absl::StatusOr<std::shared_ptr<RemoteStream>> ChannelCopy::Open(const Portion& portion,
                                                                const std::optional<Wait>& wait,
                                                                std::vector<uint64_t> succeeds) {
  DQUOB_ASSIGN_OR_RETURN(QueryRequest fetch, FetchFor(*spec(), portion, options_.limits));
  fetch.progress = progress_;
  if (options_.is_shared) fetch.purpose = QueryRequest::Purpose::kSharedFetch;
  fetch.succeeds = std::move(succeeds);
  fetch.continues = !wait;
  if (wait) {
    // A reader that has had this very run waits with kNever, and must not cancel the others' wait.
    Wait& claimed = fetch.claims[name()].wait = *wait;
    std::erase(claimed.had, spec()->run);
  }
  return std::make_shared<RemoteStream>(upstream_, std::move(fetch));
}

absl::Status ChannelCopy::AskFirst(StreamBatch& batch) {
  Segment& segment = segments_.front();
  segment.portion = demand_.Union();
  segment.keeps_retained = segment.portion.all_rows();
  segment.knows_unseen = segment.wait.has_value();
  segment.replays = segment.wait && segment.wait->since != kNever;
  DQUOB_ASSIGN_OR_RETURN(segment.stream, Open(segment.portion, segment.wait));
  Apply(segment, Input::kAsk);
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
  // This runs before the pump first does.
  network_.loop.Post(IfAlive(Weak(), [](ChannelCopy& self) { self.untouched_ = false; }));
  Apply(segment, Input::kAccept);
  Apply(segment, Input::kTakeTurn);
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
  const bool widens = !before.portion.Covers(segment.portion);
  const bool has_retained = before.keeps_retained && !widens;
  segment.wants_retained &= !has_retained;
  segment.keeps_retained = segment.portion.all_rows() && (has_retained || segment.wants_retained);
  // Without a catch-up, the channel would not know how far the events that were left out reach.
  segment.knows_unseen = segment.wait || (before.knows_unseen && !widens);

  std::vector<uint64_t> succeeds = {before.stream->id()};
  if (segment.wait) {
    const bool is_whole = segment.keeps_retained && segment.wants_retained;
    DQUOB_ASSIGN_OR_RETURN(
        auto stream, Open(is_whole || !options_.narrows ? segment.portion : segment.joiners.Union(),
                          segment.wait));
    batch.Need(stream);
    succeeds.push_back(stream->id());
    segment.catch_up = std::make_unique<CatchUp>(std::move(stream));
  }
  DQUOB_ASSIGN_OR_RETURN(segment.stream, Open(segment.portion, std::nullopt, std::move(succeeds)));
  batch.Need(segment.stream);
  Apply(segment, Input::kAsk);
  return absl::OkStatus();
}

bool ChannelCopy::IsOffered() const {
  return upstream_->catalog().contains({name(), spec()->family});
}

void ChannelCopy::AskNext() {
  const auto planned = std::ranges::find(segments_, State::kPlanned, &Segment::state);
  if (planned == segments_.end() || planned == segments_.begin()) return;
  Segment& segment = *planned;
  const Segment& before = *(planned - 1);
  if (!before.lifecycle.is_decided()) return;
  if (before.state() == State::kRefused) {
    return Apply(segment, Input::kRefuse, before.verdict->value_or(ProducerGone(name())));
  }
  // The producer may have gone while its last events are still on their way.
  if (!IsOffered())
    return Apply(segment, Input::kRefuse, absl::NotFoundError(ProducerGone(name()).message()));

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
  if (verdict.ok()) return Apply(segment, Input::kAccept);
  // If the channel has gone meanwhile, the segment before goes on to its own end.
  if (absl::IsNotFound(verdict)) return Apply(segment, Input::kRefuse, verdict);
  if (!absl::IsUnavailable(verdict) && std::exchange(options_.narrows, false)) {
    // One reader's condition may be more than that node allows, which must not cost the others.
    segment.stream.reset();
    segment.catch_up.reset();
    return Apply(segment, Input::kAskAgain);
  }
  Apply(segment, Input::kRefuse, verdict);
  segments_[position - 1].stream->Fail(verdict);
}

bool ChannelCopy::FinishCatchUp(Segment& segment) {
  if (segment.catch_up == nullptr) return true;
  if (!segment.catch_up->Read(*spec(), options_.limits.bytes, network_.clock,
                              [this] { PostReview(); })) {
    return false;
  }
  std::vector<Item> items = segment.catch_up->TakeItems();
  Progress unseen;
  for (const Item& item : items) {
    if (const Progress* before = AsLateJoin(item)) Raise(unseen, *before);
    if (const Event* event = item.event())
      Raise(unseen, {event->envelope.time_ns, event->envelope.step});
  }
  channel()->NoteUnseen(unseen);
  if (segment.fetched != nullptr) *segment.fetched = std::move(items);
  if (segment.wants_retained) segment.catch_up->PassRetainedTo(*channel());
  segment.catch_up.reset();
  return true;
}

bool ChannelCopy::MoveOn() {
  const End end = segments_.front().end;
  const bool is_superseded = IsSuperseded(end.status);
  if (segments_.size() == 1 || (!is_superseded && !end.status.ok())) {
    Stop(end);
    return false;
  }
  // Even after the channel's own end, a reader that was accepted is owed its catch-up.
  Segment& next = segments_[1];
  if (!next.lifecycle.is_decided()) return false;
  if (next.state() == State::kRefused) {
    Stop(is_superseded ? End{next.verdict->value_or(ProducerGone(name()))} : end);
    return false;
  }
  if (!FinishCatchUp(next)) return false;
  segments_.pop_front();
  next.taps.CarryOut(*channel());
  next.fetched.reset();
  next.end = end;
  Apply(next, is_superseded ? Input::kTakeTurn : Input::kEnd);
  return true;
}

void ChannelCopy::Stop(const std::optional<End>& end) {
  // They might not be right for the readers that have yet to be attached.
  if (segments_.size() > 1) channel()->ForgetRetained();
  for (Segment& segment : std::exchange(segments_, {})) {
    if (!segment.lifecycle.is_decided()) {
      *segment.verdict = end ? end->status : absl::CancelledError("unsubscribed");
      waits_.Changed();
    }
    segment.taps.CarryOut(*channel());
  }
  if (end) channel()->Forward(*end);
}

}  // namespace dquob
