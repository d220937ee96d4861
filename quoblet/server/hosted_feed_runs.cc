// A producer whose first event is behind a hosted channel's progress is late if others are still at
// work. If they have all gone, it has begun again, and so does the channel's progress.
#include <algorithm>

#include "base/status.h"
#include "channels/session/listener.h"
#include "quoblet/server/hosted_feed.h"

namespace dquob {
namespace {

// For the readers that were ended to attach again.
constexpr Nanos kReopeningPause = std::chrono::milliseconds(300);
constexpr Nanos kRollCallPeriod = std::chrono::milliseconds(20);

}  // namespace

bool HostedFeed::HoldsFirstEvent(uint64_t member, const Envelope& event) {
  const RollCall roll = CallTheRoll();
  if (Admit(members_.at(member), event, roll)) return false;
  AdmitLater(member, event, roll);
  return true;
}

void HostedFeed::AdmitLater(uint64_t member, const Envelope& event, const RollCall& before) {
  network_.loop.At(Now() + kRollCallPeriod, IfAlive(Weak(), [=](HostedFeed& self) {
                     const auto held = self.members_.find(member);
                     if (held == self.members_.end()) return;
                     if (self.Admit(held->second, event, before))
                       return held->second.pump->Release();
                     self.AdmitLater(member, event, before);
                   }));
}

HostedFeed::RollCall HostedFeed::CallTheRoll() const {
  RollCall roll;
  for (const auto& [id, member] : members_) {
    const std::shared_ptr<Client> client = member.client.lock();
    if (client != nullptr && member.has_begun) roll[id] = client->session().frames_heard();
  }
  return roll;
}

bool HostedFeed::Admit(Member& member, const Envelope& event, const RollCall& before) {
  // An earlier one may have finished while a blocking reader holds back its last events.
  for (const auto& [id, earlier] : members_) {
    if (&earlier == &member) break;
    if (earlier.pump->HasAllArrived()) return false;
  }
  // A clock that is behind is only slow.
  const bool is_behind =
      (!event.late_step && event.step < progress_.step) ||
      (!event.late_time && !member.from_clock && event.time_ns < progress_.time_ns);
  const auto has_begun = [](const auto& entry) { return entry.second.has_begun; };
  if (is_behind && std::ranges::any_of(members_, has_begun)) {
    // One that was killed is a member until its lease is over, so only a sign of life settles it.
    const auto has_spoken = [&](const auto& entry) {
      return !before.contains(entry.first) || before.at(entry.first) != entry.second;
    };
    if (std::ranges::none_of(CallTheRoll(), has_spoken)) return false;
  } else if (is_behind) {
    channel()->RestartProgress(
        {absl::UnavailableError(Cat("'", member.name, "' has begun '", name(), "' again"))},
        is_complete_);
    progress_ = {};
    is_complete_ = true;
    reopens_at_ = Now() + kReopeningPause;
  }
  member.has_begun = Now() >= reopens_at_;
  return member.has_begun;
}

}  // namespace dquob
