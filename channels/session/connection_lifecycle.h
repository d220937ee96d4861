#ifndef DQUOB_CHANNELS_SESSION_CONNECTION_LIFECYCLE_H_
#define DQUOB_CHANNELS_SESSION_CONNECTION_LIFECYCLE_H_

#include <cstdint>

namespace dquob {

// The life of a client's connection, as a state machine with no socket or clock.
class ConnectionLifecycle {
 public:
  enum class State : uint8_t {
    kDialling,  // No listener has answered.
    kGreeted,   // There is a session, and the catalog is on its way.
    kReady,
    kRefused,  // By the listener or the system. It dials again later.
    kLeaving,  // It has said goodbye, and waits for the answer.
    kClosed,
  };
  enum class Input : uint8_t {
    kWelcome,      // To a new session, or to the present one after a cut.
    kCatalog,      // A whole one.
    kRefusal,      // Keys, version, a limit, or no socket to be had.
    kSessionLost,  // The listener has left, restarted or been silent for the lease.
    kRetryDue,
    kLeave,
    kClose,
  };
  // To be carried out in this order.
  struct Effects {
    bool end_session = false;  // Fail its streams and requests, and tell the observer.
    bool dial = false;
    bool retry_later = false;
    bool say_hello = false;
    bool start_pings = false;
    bool say_goodbye = false;
    bool has_left = false;
    bool operator==(const Effects&) const = default;
  };

  Effects On(Input input);

  State state() const { return state_; }
  bool has_session() const {
    return state_ == State::kGreeted || state_ == State::kReady || state_ == State::kLeaving;
  }

 private:
  Effects OnWelcome();
  Effects OnLeave();
  Effects Close();

  State state_ = State::kDialling;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_SESSION_CONNECTION_LIFECYCLE_H_
