#ifndef DQUOB_CHANNELS_ZMQ_DIAL_PLAN_H_
#define DQUOB_CHANNELS_ZMQ_DIAL_PLAN_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"

namespace dquob {

// Decides which address a socket dials, and when its host is looked up. It has no socket or clock.
//
// ZeroMQ redials one address by itself, except after a breach of its protocol, such as a handshake
// with a socket of another type. The plan redials then, and takes a host's addresses in turn.
class DialPlan {
 public:
  // What ZeroMQ reports.
  enum class News : uint8_t {
    kConnected,  // The handshake begins.
    kUp,         // The handshake has succeeded.
    kDown,       // A connection has closed, before or after that.
    kRetrying,   // ZeroMQ will dial the same address again.
  };
  struct Effects {
    bool look_up = false;
    std::optional<std::string> dial;  // In place of the address before.
    bool operator==(const Effects&) const = default;
  };

  // Without an `address`, the host has a name.
  explicit DialPlan(std::optional<std::string> address);

  void On(News news, Instant now);
  // With none the lookup has failed, and the earlier addresses stand.
  void OnLookup(std::vector<std::string> addresses, Instant now);
  // Call it after the other two, and at `due`.
  Effects Step(Instant now);
  Instant due() const;

  bool is_up() const { return attempt_ == Attempt::kUp; }
  bool has_address() const { return !addresses_.empty(); }
  size_t address_count() const { return addresses_.size(); }
  // Whether ZeroMQ gave up on what last answered.
  bool met_stranger() const { return met_stranger_; }

 private:
  enum class Attempt : uint8_t {
    kFresh,   // The address has yet to fail.
    kFailed,  // Another address is next, if there is one.
    kUp,
    kCut,  // It was up, so it has one more chance.
  };

  void OnRetrying(Instant now);
  const std::string& NextAddress() const;

  std::vector<std::string> addresses_;
  std::string current_;
  Attempt attempt_ = Attempt::kFresh;
  Instant look_up_at_ = kNever;    // Only while the link is down.
  Instant move_at_ = kNever;       // To the next address.
  Instant abandoned_at_ = kNever;  // If ZeroMQ has not said by then that it will redial.
  Nanos pause_;
  bool met_stranger_ = false;
};

}  // namespace dquob

#endif  // DQUOB_CHANNELS_ZMQ_DIAL_PLAN_H_
