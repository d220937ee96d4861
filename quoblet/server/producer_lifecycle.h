#ifndef DQUOB_QUOBLET_SERVER_PRODUCER_LIFECYCLE_H_
#define DQUOB_QUOBLET_SERVER_PRODUCER_LIFECYCLE_H_

#include <cstdint>

namespace dquob {

// The life of one producer of a hosted channel, as a state machine.
class ProducerLifecycle {
 public:
  enum class State : uint8_t {
    kJoined,  // Its first event has not come.
    kHeld,    // That event waits until its place among the other producers' is clear.
    kAdmitted,
    kFinished,
  };
  enum class Input : uint8_t { kMustWait, kMayGo, kEnd, kFail };
  struct Effects {
    bool release = false;  // Its held event.
    bool tell_of_loss = false;
    bool leave = false;
    bool operator==(const Effects&) const = default;
  };

  Effects On(Input input) {
    const State before = state_;
    if (before == State::kFinished) return {};
    if (input == Input::kEnd || input == Input::kFail) {
      state_ = State::kFinished;
      return {.tell_of_loss = input == Input::kFail, .leave = true};
    }
    if (before != State::kAdmitted)
      state_ = input == Input::kMayGo ? State::kAdmitted : State::kHeld;
    return {.release = before == State::kHeld && state_ == State::kAdmitted};
  }

  State state() const { return state_; }

 private:
  State state_ = State::kJoined;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_SERVER_PRODUCER_LIFECYCLE_H_
