#include "quoblet/api/mover.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace dquob {
namespace {

// A query that could not be tried is likely to be waiting for its first events.
constexpr Nanos kFirstPauseUntried = std::chrono::seconds(1);
constexpr Nanos kLoadLife = std::chrono::seconds(10);
constexpr Nanos kLoadLifeInDoubt = std::chrono::seconds(2);
// The seam comes behind all that the old stream has queued, which may be why it is being left.
constexpr Nanos kMovePatience = std::chrono::seconds(60);
// So that one stream does not keep the loop from the others.
constexpr int kItemsSkippedPerTurn = 1024;

}  // namespace

Subscriber::Mover::Mover(Subscriber& subscriber, const PlacedRequest& placed, Placement place)
    : subscriber_(subscriber),
      node_(subscriber.node_),
      family_(placed.family),
      needs_reviews_(placed.needs_reviews),
      place_(place),
      policy_(node_.env->Now(), placed.load ? MovePolicy::kShortestPause : kFirstPauseUntried),
      load_(placed.load),
      tried_at_(node_.env->Now()) {}

template <typename Work>
auto Subscriber::Mover::InThisTurn(Work work) {
  return [weak = weak_from_this(), turn = lifecycle_.turn(), work](auto&&... arguments) {
    const std::shared_ptr<Mover> self = weak.lock();
    if (self != nullptr && self->lifecycle_.turn() == turn)
      std::invoke(work, *self, std::forward<decltype(arguments)>(arguments)...);
  };
}

std::function<void()> Subscriber::Mover::Posting(void (Mover::*method)()) {
  return [&loop = node_.env->loop(), work = InThisTurn(method)] { loop.Post(work); };
}

void Subscriber::Mover::On(Input input) {
  const MoveLifecycle::Effects effects = lifecycle_.On(input);
  if (effects.conclude) Conclude();
  if (effects.rest) Rest();
  if (effects.review) Review();
  if (effects.open) Open();
  if (effects.seek) Seek();
  if (effects.offer) Offer();
}

void Subscriber::Mover::Hold() {
  On(Input::kHold);
  load_.reset();
}

void Subscriber::Mover::Release() {
  policy_.OnChanged(node_.env->Now());
  On(Input::kRelease);
}

std::optional<PlacedRequest> Subscriber::Mover::Redirected(PlacementChoice choice) const {
  if (node_.settings.is_stopping) return std::nullopt;
  return node_.placer.Redirect(subscriber_.NewRequest(), family_, std::move(choice));
}

absl::Status Subscriber::Mover::MoveTo(PlacementChoice choice) {
  if (!lifecycle_.may_move())
    return absl::UnavailableError("the subscription is being moved or changed");
  std::optional<PlacedRequest> placed = Redirected(std::move(choice));
  if (!placed) return absl::FailedPreconditionError("the run that it reads is not on offer");
  move_.placed = *std::move(placed);
  On(Input::kMove);
  return absl::OkStatus();
}

void Subscriber::Mover::Rest() {
  const Instant due = policy_.next_review();
  if (!needs_reviews_ || due >= timer_at_) return;
  // Subscribers that started together on different nodes must not go on deciding together.
  const Nanos spread =
      std::clamp<Nanos>(due - node_.env->Now(), Nanos(0), MovePolicy::kLongestPause) / 4;
  const Nanos delay(
      static_cast<int64_t>(node_.env->RandomId() % static_cast<uint64_t>(spread.count() + 1)));
  timer_at_ = due;
  node_.env->loop().At(due + delay,
                       IfAlive(weak_from_this(), [due](Mover& self) { self.OnTimer(due); }));
}

void Subscriber::Mover::OnTimer(Instant set_for) {
  if (set_for != timer_at_) return;
  timer_at_ = kNever;
  if (lifecycle_.state() != MoveLifecycle::State::kResting) return;
  if (node_.env->Now() < policy_.next_review()) return Rest();
  On(Input::kDue);
}

void Subscriber::Mover::Review() {
  const auto survey = [](Mover& self) {
    const Instant now = self.node_.env->Now();
    const std::optional<PlacedRequest> same = self.Redirected({self.place_});
    if (!same) return self.OnReview(now, {});
    const Nanos life = self.policy_.has_doubts() ? kLoadLifeInDoubt : kLoadLife;
    self.node_.placer.Review({.text = same->request.text,
                              .from = same->request.from,
                              .known = self.load_,
                              .tries_again = now - self.tried_at_ >= life},
                             self.place_,
                             self.InThisTurn([now](Mover& mover, PlacementReview review) {
                               mover.OnReview(now, std::move(review));
                             }));
  };
  node_.env->loop().At(node_.placer.turns().BookReview(node_.env->Now()), InThisTurn(survey));
}

void Subscriber::Mover::OnReview(Instant began, PlacementReview review) {
  const Instant now = node_.env->Now();
  needs_reviews_ = !review.is_final;
  if (review.has_new_load) {
    load_ = review.load;
    tried_at_ = now;
  }
  const bool is_advised = policy_.OnReview(now, review.better) && needs_reviews_ &&
                          node_.placer.turns().IsCurrent(began, review.stands_alone);
  if (!is_advised || !MoveTo(std::move(review.choice)).ok()) On(Input::kStay);
}

void Subscriber::Mover::Open() {
  const Instant deadline = node_.env->Now() + kMovePatience;
  node_.placer.turns().OnMove(node_.env->Now());
  node_.env->loop().At(deadline, InThisTurn(&Mover::End));
  move_.seam = {move_.placed.request.seam_key, node_.env->RandomId()};
  move_.installed = std::make_shared<Installed>();
  move_.on_item = std::make_shared<std::function<void()>>(Posting(&Mover::SkipToSeam));
  const auto listener = [weak = std::weak_ptr(move_.on_item)](int64_t /*time_ns*/,
                                                              Instant /*arrival*/) {
    if (const auto on_item = weak.lock()) (*on_item)();
  };
  const SubscriptionPart* const present = node_.subscriptions.Find(subscriber_.part_);
  if (present == nullptr) return End();
  move_.part = node_.subscriptions.NewId();
  node_.subscriptions.Add(move_.part, move_.placed.request,
                          {.peer = present->reader().peer,
                           .subscriber = present->reader().subscriber,
                           .make_sink = subscriber_.QueueMaker(move_.installed, listener),
                           .give_way = Posting(&Mover::End)});
  node_.subscriptions.Start({move_.part}, deadline, InThisTurn(&Mover::OnOpened));
}

void Subscriber::Mover::OnOpened(const absl::Status& status) {
  const SubscriptionPart* const next = node_.subscriptions.Find(move_.part);
  const SubscriptionPart* const present = node_.subscriptions.Find(subscriber_.part_);
  if (!status.ok() || next == nullptr || present == nullptr ||
      next->schema().fingerprint() != present->schema().fingerprint()) {
    return End();
  }
  Describe(*next, move_.placed, *move_.installed);
  // The node that was chosen may have turned out to lack a function.
  if (move_.installed->placement.placement != move_.placed.choice.placement) return End();
  move_.installed->missed.clear();
  On(Input::kOpened);
}

void Subscriber::Mover::Seek() {
  SubscriptionPart& next = *node_.subscriptions.Find(move_.part);
  subscriber_.crossing_->Open(move_.seam, Posting(&Mover::End));
  if (next.direct() != nullptr) next.shipped()->OnUnread(*move_.on_item);
  (*move_.on_item)();
  // The part must outlive this call, so even a refusal that comes at once is posted.
  next.PutSeam(move_.seam, [end = Posting(&Mover::End)](const absl::Status& status) {
    if (!status.ok()) end();
  });
}

void Subscriber::Mover::SkipToSeam() {
  if (lifecycle_.state() != MoveLifecycle::State::kSeeking) return;
  Installed& next = *move_.installed;
  for (int skipped = 0; skipped < kItemsSkippedPerTurn; ++skipped) {
    const absl::StatusOr<Item> item = next.items->Next(absl::ZeroDuration());
    if (absl::IsDeadlineExceeded(item.status())) return;
    if (!item.ok() || item->end() != nullptr) return End();
    if (const Progress* progress = item->progress()) Raise(next.at_seam, *progress);
    if (AsSeam(*item) == move_.seam) return On(Input::kSeamFound);
  }
  (*move_.on_item)();
}

void Subscriber::Mover::Offer() {
  move_.on_item.reset();
  const SubscriptionPart* const next = node_.subscriptions.Find(move_.part);
  if (next == nullptr) return End();
  if (next->direct() != nullptr) next->shipped()->OnUnread(nullptr);
  subscriber_.crossing_->Offer(std::move(*move_.installed));
}

void Subscriber::Mover::Conclude() {
  const Move move = std::exchange(move_, {});
  const Instant now = node_.env->Now();
  const bool has_crossed = subscriber_.crossing_->Close();
  // A move that new parameters have called off is not held against the next.
  if (has_crossed || lifecycle_.state() != MoveLifecycle::State::kHeld) policy_.OnTried(now);
  if (!has_crossed) {
    node_.subscriptions.Erase(move.part);
    return;
  }
  place_ = move.placed.choice.placement;
  node_.placer.turns().OnMove(now);
  const uint64_t left = std::exchange(subscriber_.part_, move.part);
  SubscriptionPart* const next = node_.subscriptions.Find(move.part);
  const SubscriptionPart* const earlier = node_.subscriptions.Find(left);
  if (next != nullptr && earlier != nullptr) next->TakePlaceOf(*earlier);
  node_.subscriptions.Erase(left);
}

}  // namespace dquob
