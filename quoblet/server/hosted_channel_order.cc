// The place of a new producer among a hosted channel's others. One whose first event is behind the
// channel's progress is late if others are still at work. If they have all gone, progress begins
// again.
#include <algorithm>
#include <utility>

#include "base/status.h"
#include "quoblet/server/hosted_channel.h"

namespace dquob {

bool HostedChannel::HoldsFirstEvent(uint64_t id, const Envelope& event) {
  Member& member = members_.at(id);
  member.first = event;
  member.lifecycle.On(Decide(member));
  held_ += member.is(State::kHeld) ? 1 : 0;
  return member.is(State::kHeld);
}

void HostedChannel::ReviewHeld() {
  if (held_ == 0) return;
  held_ = 0;
  for (auto& [id, member] : members_) {
    if (!member.is(State::kHeld)) continue;
    if (member.lifecycle.On(Decide(member)).release) {
      member.pump->Release();
    } else {
      ++held_;
    }
  }
}

HostedChannel::FramesHeard HostedChannel::CountFrames() const {
  FramesHeard heard;
  for (const auto& [id, member] : members_) {
    const std::shared_ptr<Client> client = member.client.lock();
    if (client != nullptr && member.is(State::kAdmitted))
      heard[id] = client->session().frames_heard();
  }
  return heard;
}

bool HostedChannel::IsBehind(const Member& member) const {
  const Envelope& event = member.first;
  return (!event.late_step && event.step < progress_.step) ||
         (!event.late_time && event.time_ns < progress_.time_ns);
}

HostedChannel::Input HostedChannel::Decide(Member& member) {
  // An earlier producer may have finished while a blocking reader holds back its last events.
  for (const auto& [id, earlier] : members_) {
    if (&earlier == &member) break;
    if (earlier.pump->HasAllArrived()) return Input::kMustWait;
  }
  // A team began progress afresh, and it has waited for each of them.
  if (team_ || !IsBehind(member)) return Input::kMayGo;
  if (std::ranges::none_of(members_,
                           [](const auto& entry) { return entry.second.is(State::kAdmitted); })) {
    BeginAgain(member);
    return Input::kMayGo;
  }
  // A producer that was killed stays a member until its lease is over. So the newcomer is late only
  // once another has shown that it is alive.
  if (!member.heard_before) member.heard_before = CountFrames();
  const auto has_spoken = [&heard = *member.heard_before](const auto& entry) {
    const auto before = heard.find(entry.first);
    return before == heard.end() || before->second != entry.second;
  };
  member.began_behind = true;
  return std::ranges::any_of(CountFrames(), has_spoken) ? Input::kMayGo : Input::kMustWait;
}

// The producers that set the channel's progress have gone, and all that remain have been late since
// they began.
void HostedChannel::BeginAgainIfUnbound() {
  const Member* late = nullptr;
  for (const auto& [id, member] : members_) {
    if (!member.is(State::kAdmitted)) continue;
    const Progress own = members_progress_.Of(id);
    const bool is_behind = own.time_ns < progress_.time_ns || own.step < progress_.step;
    if (!member.began_behind || !is_behind) return;
    late = &member;
  }
  if (late != nullptr) BeginAgain(*late);
}

void HostedChannel::BeginAgain(const Member& member) {
  const std::string name = spec_->type.name;
  const bool had_followers = channel_->RestartProgress(
      {absl::UnavailableError(Cat("'", member.name, "' has begun '", name, "' again"))},
      is_complete_);
  progress_ = {};
  is_complete_ = true;
  clock_.reset();
  for (auto& [id, each] : members_) each.began_behind = false;
  const std::shared_ptr<Feed> before = Listed();
  if (before == nullptr) return;
  directory_.NoteDeparture(*before);
  channel_->ForgetPast();
  channel_->NoteUnseen(member.unseen);
  FeedSpec next = *spec_;
  next.run = network_.env.RandomId();
  List(std::move(next));
  if (had_followers) barrier_.ExpectReturns(*directory_.Local(name));
}

}  // namespace dquob
