#include "quoblet/placement/move_policy.h"

#include <algorithm>

namespace dquob {

bool MovePolicy::IsWorthIt(const Forecast& better) {
  return better.here - better.there > std::max(kLeastGain, kLeastGainShare * better.here);
}

MovePolicy::MovePolicy(Instant now, Nanos first_pause)
    : placed_at_(now), stays_until_(now), next_review_(now + first_pause), pause_(first_pause) {}

bool MovePolicy::OnReview(Instant now, const std::optional<Forecast>& better) {
  if (!better || now < stays_until_ || !IsWorthIt(*better)) {
    doubt_.reset();
    pause_ = std::min(pause_ * 3 / 2, kLongestPause);
    next_review_ = std::max(now + pause_, stays_until_);
    return false;
  }
  // Two other places may be better by turns. It is the present one that has to be proven wrong.
  if (!doubt_) {
    const Nanos proof = std::clamp<Nanos>((now - placed_at_) / 8, kShortestPause, kLongestProof);
    doubt_ = {now + proof, std::max(proof / 4, kShortestPause)};
  }
  next_review_ = now + doubt_->pause;
  return now >= doubt_->proven_at;
}

void MovePolicy::OnTried(Instant now) {
  if (now - placed_at_ >= kMemory) next_stay_ = kShortestStay;
  placed_at_ = now;
  next_review_ = stays_until_ = now + next_stay_;
  next_stay_ = std::min(2 * next_stay_, kLongestStay);
  doubt_.reset();
}

void MovePolicy::OnChanged(Instant now) {
  doubt_.reset();
  pause_ = kShortestPause;
  next_review_ = std::max(now + pause_, stays_until_);
}

Instant MoveTurns::BookReview(Instant now) {
  const Instant turn = std::max(now, next_review_);
  next_review_ = turn + kBetweenReviews;
  return turn;
}

}  // namespace dquob
