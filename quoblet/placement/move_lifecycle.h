#ifndef DQUOB_QUOBLET_PLACEMENT_MOVE_LIFECYCLE_H_
#define DQUOB_QUOBLET_PLACEMENT_MOVE_LIFECYCLE_H_

#include <cstddef>
#include <cstdint>

namespace dquob {

// The reviews and moves of one running subscription, as a state machine. The old stream is left
// alone until its reader has crossed to the new one, so a move can be called off in any state.
class MoveLifecycle {
 public:
  enum class State : uint8_t {
    kResting,
    kReviewing,
    kOpening,   // The new stream has been asked for.
    kSeeking,   // So has the seam. What comes before it in the new stream is thrown away.
    kOffering,  // The new stream waits at the seam for the reader.
    kHeld,      // Parameters are being changed.
    kStopped,
  };
  enum class Input : uint8_t {
    kDue,
    kStay,
    kMove,
    kOpened,
    kSeamFound,
    kOver,  // The reader has crossed, or something has gone wrong.
    kHold,
    kRelease,  // One for each kHold.
    kStop,
  };
  struct Effects {
    bool conclude = false;  // Keep the stream that the reader has, and close the other.
    bool rest = false;
    bool review = false;
    bool open = false;
    bool seek = false;
    bool offer = false;
    bool operator==(const Effects&) const = default;
  };

  // An input that does not apply in the present state does nothing.
  Effects On(Input input) {
    if (state_ == State::kStopped) return {};
    switch (input) {
      case Input::kDue:
        return state_ == State::kResting ? Begin(State::kReviewing, {.review = true}) : Effects();
      case Input::kStay:
        return state_ == State::kReviewing ? Begin(State::kResting, {.rest = true}) : Effects();
      case Input::kMove:
        return may_move() ? Begin(State::kOpening, {.open = true}) : Effects();
      case Input::kOpened:
        return Advance(State::kOpening, State::kSeeking, {.seek = true});
      case Input::kSeamFound:
        return Advance(State::kSeeking, State::kOffering, {.offer = true});
      case Input::kOver:
        return is_moving() ? Begin(State::kResting, {.conclude = true, .rest = true}) : Effects();
      case Input::kHold:
        ++holds_;
        return Begin(State::kHeld, {.conclude = is_moving()});
      case Input::kRelease:
        if (state_ != State::kHeld || --holds_ > 0) return {};
        return Begin(State::kResting, {.rest = true});
      case Input::kStop:
        break;
    }
    return Begin(State::kStopped, {.conclude = is_moving()});
  }

  State state() const { return state_; }
  bool may_move() const { return state_ == State::kResting || state_ == State::kReviewing; }
  bool is_moving() const {
    return state_ == State::kOpening || state_ == State::kSeeking || state_ == State::kOffering;
  }
  // Differs for each rest, review and move. An answer that belongs to an earlier one is stale.
  uint64_t turn() const { return turn_; }

 private:
  Effects Begin(State state, Effects effects) {
    state_ = state;
    ++turn_;
    return effects;
  }
  Effects Advance(State from, State to, Effects effects) {
    if (state_ != from) return {};
    state_ = to;
    return effects;
  }

  State state_ = State::kResting;
  uint64_t turn_ = 0;
  size_t holds_ = 0;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_PLACEMENT_MOVE_LIFECYCLE_H_
