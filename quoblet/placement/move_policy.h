// When a running query is reviewed, and when it is moved. It has no clock, socket or lock.
#ifndef DQUOB_QUOBLET_PLACEMENT_MOVE_POLICY_H_
#define DQUOB_QUOBLET_PLACEMENT_MOVE_POLICY_H_

#include <chrono>
#include <optional>

#include "base/clock.h"

namespace dquob {

// The hysteresis of one subscription. Three things keep it from flapping. The gain must be large.
// It must show at every review for a while. And each try at a move doubles the stay before the
// next.
class MovePolicy {
 public:
  // That the model would now choose another place. The times are ERTs, in seconds.
  struct Forecast {
    double there = 0;
    double here = 0;
  };

  // Both are well above what a first choice needs.
  static constexpr double kLeastGainShare = 0.2;
  static constexpr double kLeastGain = 250e-6;
  // Reviews begin often, since the subscribers that start together change one another's costs.
  static constexpr Nanos kShortestPause = std::chrono::milliseconds(100);
  static constexpr Nanos kLongestPause = std::chrono::seconds(5);
  // A gain must last for an eighth of the time for which the query has been in its place, but at
  // least for kShortestPause, and at most for this.
  static constexpr Nanos kLongestProof = std::chrono::seconds(2);
  static constexpr Nanos kShortestStay = std::chrono::seconds(2);
  static constexpr Nanos kLongestStay = std::chrono::minutes(10);
  // After this long without a try, the next stay is the shortest again.
  static constexpr Nanos kMemory = std::chrono::minutes(30);

  static bool IsWorthIt(const Forecast& better);

  MovePolicy(Instant now, Nanos first_pause);

  Instant next_review() const { return next_review_; }
  // Whether the latest review showed a gain that would be enough if it lasted.
  bool has_doubts() const { return doubt_.has_value(); }

  // True if the query should move now. Each later review says so again while that holds.
  bool OnReview(Instant now, const std::optional<Forecast>& better);
  // A move has been made, or has failed.
  void OnTried(Instant now);
  // The query has changed, so earlier reviews say nothing of it.
  void OnChanged(Instant now);

 private:
  struct Doubt {
    Instant proven_at;
    Nanos pause;
  };

  Instant placed_at_;
  Instant stays_until_;
  Instant next_review_;
  Nanos pause_;
  Nanos next_stay_ = kShortestStay;
  std::optional<Doubt> doubt_;
};

// Spaces out the reviews and moves of one node's subscriptions. Otherwise all those that share a
// busy node would leave it together, and then all come back.
class MoveTurns {
 public:
  static constexpr Nanos kBetweenReviews = std::chrono::milliseconds(10);
  // For one move to show in the loads and the links' figures.
  static constexpr Nanos kBetweenMoves = std::chrono::milliseconds(500);

  // When a review that is due may begin.
  Instant BookReview(Instant now);
  // Whether a review that began then can be acted on. It must have seen the effect of every other
  // move, unless its advice would stand whichever other subscriptions left.
  bool IsCurrent(Instant began, bool stands_alone) const {
    return began >= last_move_ + (stands_alone ? Nanos(0) : kBetweenMoves);
  }
  // A move has begun, or has been made.
  void OnMove(Instant now) { last_move_ = now; }

 private:
  Instant next_review_ = Instant::min();
  Instant last_move_ = Instant::min();
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_PLACEMENT_MOVE_POLICY_H_
