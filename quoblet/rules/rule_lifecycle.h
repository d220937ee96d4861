#ifndef DQUOB_QUOBLET_RULES_RULE_LIFECYCLE_H_
#define DQUOB_QUOBLET_RULES_RULE_LIFECYCLE_H_

#include <cstdint>

namespace dquob {

// The life of a deployed rule, as a state machine. Progress never goes back within a channel, so a
// rule does not carry on into its input's next run. It waits again, and starts with fresh state and
// a fresh channel.
class RuleLifecycle {
 public:
  enum class State : uint8_t {
    kWaiting,  // For its inputs. It has no channel, but keeps its name and can be switched.
    kRunning,
    kDraining,  // Its inputs are over, and its channel stays on offer for readers on their way.
    kDropped,
  };
  enum class Input : uint8_t {
    kInstalled,   // At its first start, a later one, or a replacement.
    kInputsOver,  // And no reader is awaited, or none need be.
    kInputsOverWhileAwaited,
    kDrop,
  };
  struct Effects {
    bool withdraw = false;  // Take its channel off the list.
    bool wind_up = false;   // Let it finish what its inputs gave it, and stand by for the next run.
    bool retire = false;    // End its channel with an error, after the results that are due.
    bool operator==(const Effects&) const = default;
  };

  Effects On(Input input) {
    const bool had_channel = has_channel();
    if (state_ == State::kDropped) return {};
    switch (input) {
      case Input::kInstalled:
        state_ = State::kRunning;
        return {};
      case Input::kInputsOver:
        state_ = State::kWaiting;
        return {.withdraw = had_channel, .wind_up = had_channel};
      case Input::kInputsOverWhileAwaited:
        if (had_channel) state_ = State::kDraining;
        return {};
      case Input::kDrop:
        break;
    }
    state_ = State::kDropped;
    return {.withdraw = had_channel, .retire = had_channel};
  }

  State state() const { return state_; }
  bool has_channel() const { return state_ == State::kRunning || state_ == State::kDraining; }

 private:
  State state_ = State::kWaiting;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_RULES_RULE_LIFECYCLE_H_
