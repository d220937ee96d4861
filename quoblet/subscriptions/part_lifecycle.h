#ifndef DQUOB_QUOBLET_SUBSCRIPTIONS_PART_LIFECYCLE_H_
#define DQUOB_QUOBLET_SUBSCRIPTIONS_PART_LIFECYCLE_H_

#include <cstdint>

namespace dquob {

// The life of a node's part in a subscription, as a state machine.
class PartLifecycle {
 public:
  enum class State : uint8_t {
    kPlacing,     // It has no route yet.
    kInstalling,  // The query runs here, and the streams that it needs have been asked for.
    kShipping,    // Another node has been asked to run it.
    kRunning,
    kForwarding,  // Another node runs it, and this one only passes the results on.
    kSuperseded,  // Another part carries on from its last result.
    kBrokenOff,
  };
  enum class Input : uint8_t {
    kRunHere,
    kShip,
    kCannotShip,  // The other node lacks a function or action.
    kAccepted,    // By every node that was asked.
    kSucceeded,
    kBreakOff,
  };
  struct Effects {
    bool drop_shipped = false;
    bool start_forwarding = false;
    bool announce = false;  // It is in place, and counts as a subscriber.
    bool hand_over = false;
    bool end_results = false;
    bool operator==(const Effects&) const = default;
  };

  // An input that does not apply in the present state does nothing.
  Effects On(Input input) {
    switch (input) {
      case Input::kRunHere:
        return Move(State::kPlacing, State::kInstalling, {});
      case Input::kShip:
        return Move(State::kPlacing, State::kShipping, {});
      case Input::kCannotShip:
        return Move(State::kShipping, State::kPlacing, {.drop_shipped = true});
      case Input::kAccepted:
        is_in_place_ = state_ != State::kPlacing;
        if (state_ == State::kShipping)
          return Move(state_, State::kForwarding, {.start_forwarding = true, .announce = true});
        if (state_ == State::kInstalling) state_ = State::kRunning;
        return {.announce = is_in_place_};
      case Input::kSucceeded:
        // A catch-up is succeeded in the request that installs it.
        return Move(state_ == State::kInstalling ? state_ : State::kRunning, State::kSuperseded,
                    {.hand_over = true});
      case Input::kBreakOff:
        break;
    }
    return Move(state_ == State::kForwarding ? state_ : State::kRunning, State::kBrokenOff,
                {.end_results = true});
  }

  State state() const { return state_; }
  // Whether it has ever been accepted.
  bool is_in_place() const { return is_in_place_; }

 private:
  Effects Move(State from, State to, Effects effects) {
    if (state_ != from) return {};
    state_ = to;
    return effects;
  }

  State state_ = State::kPlacing;
  bool is_in_place_ = false;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SUBSCRIPTIONS_PART_LIFECYCLE_H_
