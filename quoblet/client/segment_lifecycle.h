#ifndef DQUOB_QUOBLET_CLIENT_SEGMENT_LIFECYCLE_H_
#define DQUOB_QUOBLET_CLIENT_SEGMENT_LIFECYCLE_H_

#include <cstdint>

namespace dquob {

// The life of one of the streams that feed a ChannelCopy, as a state machine.
class SegmentLifecycle {
 public:
  enum class State : uint8_t {
    kPlanned,  // Readers may still add to what it will ask for.
    kAsked,
    kAccepted,  // Its events wait in the stream until the segments before it have ended.
    kFlowing,
    kEnded,
    kRefused,
  };
  enum class Input : uint8_t {
    kAsk,
    kAccept,
    kRefuse,
    kAskAgain,  // It was refused, and a simpler request may not be.
    kTakeTurn,
    kEnd,
  };
  struct Effects {
    bool answer_readers = false;  // Those that wait to hear whether their demand is met.
    bool start_pump = false;
    bool review = false;  // The copy may be able to ask for another, or pass to the next.
    bool operator==(const Effects&) const = default;
  };

  // An input that does not apply in the present state does nothing.
  Effects On(Input input) {
    const bool is_open = !is_decided();
    if (input == Input::kAsk && state_ == State::kPlanned) return To(State::kAsked, {});
    if (input == Input::kAccept && state_ == State::kAsked) {
      return To(State::kAccepted, {.answer_readers = true, .review = true});
    }
    if (input == Input::kRefuse && is_open) {
      return To(State::kRefused, {.answer_readers = true, .review = true});
    }
    if (input == Input::kAskAgain && state_ == State::kAsked)
      return To(State::kPlanned, {.review = true});
    if (input == Input::kTakeTurn && state_ == State::kAccepted)
      return To(State::kFlowing, {.start_pump = true});
    if (input == Input::kEnd && (state_ == State::kAccepted || state_ == State::kFlowing)) {
      return To(State::kEnded, {.review = true});
    }
    return {};
  }

  State state() const { return state_; }
  bool is_decided() const { return state_ != State::kPlanned && state_ != State::kAsked; }

 private:
  Effects To(State state, Effects effects) {
    state_ = state;
    return effects;
  }

  State state_ = State::kPlanned;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CLIENT_SEGMENT_LIFECYCLE_H_
