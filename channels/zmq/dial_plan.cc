#include "channels/zmq/dial_plan.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace dquob {
namespace {

constexpr Nanos kShortestPause = std::chrono::milliseconds(5);
constexpr Nanos kLongestPause = std::chrono::milliseconds(250);
// For an address that neither takes a connection nor refuses it.
constexpr Nanos kAddressPatience = std::chrono::seconds(3);
constexpr Nanos kBetweenLookups = std::chrono::seconds(1);

}  // namespace

DialPlan::DialPlan(std::optional<std::string> address) : pause_(kShortestPause) {
  (address ? move_at_ : look_up_at_) = Instant::min();
  if (address) addresses_ = {*std::move(address)};
}

void DialPlan::On(News news, Instant now) {
  switch (news) {
    case News::kConnected:
      abandoned_at_ = kNever;
      if (attempt_ == Attempt::kFresh) move_at_ = kNever;
      return;
    case News::kUp:
      attempt_ = Attempt::kUp;
      abandoned_at_ = move_at_ = kNever;
      pause_ = kShortestPause;
      met_stranger_ = false;
      return;
    case News::kDown:
      if (is_up()) attempt_ = Attempt::kCut;
      abandoned_at_ = now + kLongestPause;
      return;
    case News::kRetrying:
      return OnRetrying(now);
  }
}

void DialPlan::OnRetrying(Instant now) {
  const bool had_answer = std::exchange(abandoned_at_, kNever) != kNever;
  if (!had_answer) met_stranger_ = false;
  if (attempt_ == Attempt::kUp || attempt_ == Attempt::kCut) {
    attempt_ = Attempt::kFresh;
    move_at_ = now + kAddressPatience;
  } else {
    attempt_ = Attempt::kFailed;
    move_at_ = std::min(move_at_, now + pause_);
  }
}

void DialPlan::OnLookup(std::vector<std::string> addresses, Instant now) {
  look_up_at_ = now + kBetweenLookups;
  // A resolver may shuffle its answers, and each address must still get its turn.
  if (addresses.empty() || std::ranges::is_permutation(addresses, addresses_)) return;
  addresses_ = std::move(addresses);
  if (current_.empty()) move_at_ = now;
}

DialPlan::Effects DialPlan::Step(Instant now) {
  Effects effects;
  if (is_up()) return effects;
  effects.look_up = now >= look_up_at_;
  if (effects.look_up) look_up_at_ = kNever;
  const bool is_abandoned = now >= abandoned_at_;
  if (!is_abandoned && now < move_at_) return effects;
  attempt_ = Attempt::kFresh;
  move_at_ = now + kAddressPatience;
  if (!is_abandoned && NextAddress() == current_) return effects;
  abandoned_at_ = kNever;
  met_stranger_ = is_abandoned;
  pause_ = std::min(2 * pause_, kLongestPause);
  effects.dial = current_ = NextAddress();
  return effects;
}

Instant DialPlan::due() const {
  return is_up() ? kNever : std::min({look_up_at_, move_at_, abandoned_at_});
}

const std::string& DialPlan::NextAddress() const {
  auto next = std::ranges::find(addresses_, current_);
  if (next != addresses_.end()) ++next;
  return next != addresses_.end() ? *next : addresses_.front();
}

}  // namespace dquob
