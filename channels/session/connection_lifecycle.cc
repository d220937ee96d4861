#include "channels/session/connection_lifecycle.h"

namespace dquob {

ConnectionLifecycle::Effects ConnectionLifecycle::On(Input input) {
  if (state_ == State::kClosed) return {.has_left = input == Input::kLeave};
  switch (input) {
    case Input::kWelcome:
      return OnWelcome();
    case Input::kCatalog:
      if (state_ == State::kGreeted) state_ = State::kReady;
      return {};
    case Input::kRefusal:
      if (state_ == State::kLeaving) return Close();
      state_ = State::kRefused;
      return {.end_session = true, .retry_later = true};
    case Input::kSessionLost:
      if (state_ == State::kLeaving) return Close();
      state_ = State::kDialling;
      return {.end_session = true, .dial = true};
    case Input::kRetryDue:
      if (state_ != State::kRefused) return {};
      state_ = State::kDialling;
      return {.dial = true};
    case Input::kLeave:
      return OnLeave();
    case Input::kClose:
      break;
  }
  return Close();
}

ConnectionLifecycle::Effects ConnectionLifecycle::OnWelcome() {
  if (state_ == State::kRefused) return {};
  // After a cut, the goodbye may have been lost with the link.
  if (state_ != State::kDialling)
    return {.say_hello = true, .say_goodbye = state_ == State::kLeaving};
  state_ = State::kGreeted;
  return {.say_hello = true, .start_pings = true};
}

ConnectionLifecycle::Effects ConnectionLifecycle::OnLeave() {
  if (!has_session()) return Close();
  state_ = State::kLeaving;
  return {.say_goodbye = true};
}

ConnectionLifecycle::Effects ConnectionLifecycle::Close() {
  state_ = State::kClosed;
  return {.end_session = true, .has_left = true};
}

}  // namespace dquob
