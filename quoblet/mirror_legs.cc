// Asking for a mirror's legs, and passing from one to the next.
#include <algorithm>
#include <utility>

#include "quoblet/core.h"
#include "quoblet/fetch.h"
#include "quoblet/mirror.h"
#include "schemas/compatible.h"
#include "schemas/status.h"

namespace dquob {
namespace {

// Each leg has a queue of its own. A copy that is this far behind asks for everything, after which
// no reader needs another.
constexpr size_t kMaxLegs = 16;

}  // namespace

absl::StatusOr<std::shared_ptr<RemoteStream>> Mirror::Open(const Portion& portion,
                                                           std::vector<uint64_t> succeeds) {
  DQUOB_ASSIGN_OR_RETURN(QueryRequest fetch, FetchFor(*spec(), portion, options_.limits));
  fetch.progress = progress_;
  fetch.succeeds = std::move(succeeds);
  return std::make_shared<RemoteStream>(core_.network(), upstream_, std::move(fetch));
}

absl::Status Mirror::AskFirst(StreamBatch& batch) {
  Leg& leg = legs_.front();
  leg.portion = demand_.Union();
  leg.keeps_retained = leg.portion.all_rows();
  DQUOB_ASSIGN_OR_RETURN(leg.stream, Open(leg.portion, {}));
  batch.Need(leg.stream);
  // Events wait in the stream until the whole batch is in place, and all its readers with it.
  batch.Then([self = Weak(), stream = std::weak_ptr(leg.stream)] {
    if (!stream.expired() && !self.expired()) self.lock()->OnFirstAnswer();
  });
  return absl::OkStatus();
}

void Mirror::OnFirstAnswer() {
  Leg& leg = legs_.front();
  const absl::Status verdict = CheckType(*leg.stream);
  // The channel was on offer, so it has gone since. That is a loss, which a reader may wait out.
  if (absl::IsNotFound(verdict)) return Stop(End{ProducerGone(name())});
  if (!verdict.ok()) return Stop(End{verdict});
  *leg.verdict = verdict;
  // This runs before the pump first does.
  core_.loop().Post(IfAlive(Weak(), [](Mirror& self) { self.untouched_ = false; }));
  Pump(leg);
  PostReview();
}

absl::Status Mirror::CheckType(const RemoteStream& stream) const {
  DQUOB_RETURN_IF_ERROR(stream.verdict().value_or(absl::CancelledError("unsubscribed")));
  return Prefixed(Cat("the type of '", name(), "' has changed"),
                  CheckReadableAs(stream.schema(), spec()->type.schema));
}

absl::Status Mirror::Ask(Leg& leg, const Leg& before, StreamBatch& batch) {
  const bool is_far_behind = legs_.size() >= kMaxLegs;
  may_narrow_ |= is_far_behind;
  leg.portion = options_.narrows && !is_far_behind ? demand_.Union() : Portion();
  const bool has_retained = before.keeps_retained && before.portion.Covers(leg.portion);
  const bool takes_snapshot = !leg.joiners.empty() && !has_retained;
  leg.keeps_retained = leg.portion.all_rows() && (has_retained || takes_snapshot);
  std::vector<uint64_t> succeeds = {before.stream->id()};
  if (takes_snapshot) {
    // It is an ordinary subscription, which the leg replaces as soon as it has begun.
    leg.snapshot = Snapshot{};
    DQUOB_ASSIGN_OR_RETURN(leg.snapshot->stream,
                           Open(leg.keeps_retained ? leg.portion : leg.joiners.Union(), {}));
    batch.Need(leg.snapshot->stream);
    succeeds.push_back(leg.snapshot->stream->id());
  }
  DQUOB_ASSIGN_OR_RETURN(leg.stream, Open(leg.portion, std::move(succeeds)));
  batch.Need(leg.stream);
  return absl::OkStatus();
}

// What the other node now offers under the channel's name, if anything.
const FeedSpec* Mirror::Offered() const {
  const auto found = upstream_->catalog().find(name());
  return found == upstream_->catalog().end() ? nullptr : found->second.get();
}

void Mirror::Decide(Leg& leg, const absl::Status& verdict) {
  *leg.verdict = verdict;
  core_.waits().Changed();
  PostReview();
}

void Mirror::AskNext() {
  const auto unasked = std::ranges::find(legs_, nullptr, &Leg::stream);
  if (unasked == legs_.end() || unasked == legs_.begin()) return;
  Leg& leg = *unasked;
  const Leg& before = *(unasked - 1);
  if (!before.verdict->has_value() || leg.verdict->has_value()) return;
  if (const absl::Status earlier = **before.verdict; !earlier.ok()) return Decide(leg, earlier);
  // The producer may have gone while its last events are still on their way, and a request would
  // wait for its next run. A rule, though, is offered anew when its type grows, and carries on.
  const FeedSpec* const offered = Offered();
  if (offered == nullptr || (offered->run != spec()->run && !spec()->is_rule)) {
    return Decide(leg, absl::NotFoundError(ProducerGone(name()).message()));
  }
  StreamBatch batch;
  if (const absl::Status asked = Ask(leg, before, batch); !asked.ok()) return Stop(End{asked});
  // With no deadline, since the other node would act on a request that this one had given up.
  std::move(batch).Send(
      kNever, IfAlive(Weak(), [verdict = leg.verdict](Mirror& self, const absl::Status& /*first*/) {
        for (size_t i = 1; i < self.legs_.size(); ++i) {
          if (self.legs_[i].verdict == verdict) return self.OnAnswer(i);
        }
      }));
}

void Mirror::OnAnswer(size_t position) {
  Leg& leg = legs_[position];
  const absl::Status verdict = CheckType(*leg.stream);
  // If the channel has gone meanwhile, the leg before goes on to its own end.
  if (verdict.ok() || absl::IsNotFound(verdict)) return Decide(leg, verdict);
  if (!absl::IsUnavailable(verdict) && std::exchange(options_.narrows, false)) {
    // One reader's condition may be more than that node allows, which must not cost the others.
    leg.stream.reset();
    leg.snapshot.reset();
    return PostReview();
  }
  Decide(leg, verdict);
  legs_[position - 1].stream->inbound()->Fail(verdict);
}

void Mirror::Pump(Leg& leg) {
  const auto on_mark = [this, &leg](const Item& mark) {
    if (mark.end() == nullptr) return channel()->Forward(mark);
    leg.end = *mark.end();
    PostReview();
    return true;
  };
  leg.stream->PumpInto(channel(), spec()->type.schema, on_mark);
}

bool Mirror::ReadSnapshot(Snapshot& snapshot) {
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

bool Mirror::MoveOn() {
  const End end = *legs_.front().end;
  const bool is_superseded = end.status == Superseded();
  if (legs_.size() == 1 || (!is_superseded && !end.status.ok())) {
    Stop(end);
    return false;
  }
  // Even after the channel's own end, a reader that was acknowledged is owed the retained events.
  Leg& next = legs_[1];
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
  legs_.pop_front();
  next.taps.CarryOut(*channel());
  if (is_superseded) {
    Pump(next);
  } else {
    next.end = end;
  }
  return true;
}

void Mirror::Stop(const std::optional<End>& end) {
  // They might not be right for the readers that have yet to be attached.
  if (legs_.size() > 1) channel()->ForgetRetained();
  for (Leg& leg : std::exchange(legs_, {})) {
    if (!leg.verdict->has_value()) {
      *leg.verdict = end ? end->status : absl::CancelledError("unsubscribed");
      core_.waits().Changed();
    }
    leg.taps.CarryOut(*channel());
  }
  if (end) channel()->Forward(*end);
}

}  // namespace dquob
