// A run of a hosted channel whose producers have declared their number.
#include <utility>

#include "base/status.h"
#include "quoblet/server/hosted_channel.h"

namespace dquob {
namespace {

// Stands in `members_progress_` for the producers that have yet to come. No member has this id.
constexpr uint64_t kAbsentees = 0;

}  // namespace

ProducerTeam::Identity HostedChannel::TeamOf(const Joining& joining) const {
  return {joining.producers, joining.job,
          joining.earlier_family != family() ? joining.earlier_family : std::nullopt};
}

absl::Status HostedChannel::FindPlaceFor(const Joining& joining) {
  const auto busy = [&](const auto&... why) {
    return absl::AbortedError(Cat("'", spec_->type.name, "' ", why...));
  };
  if (channel_->ended()) return busy("has yet to give its last run to a reader");
  if (!team_) {
    if (joining.producers == 0 || members_.empty()) return absl::OkStatus();
    return busy("has producers that did not give their number");
  }
  const ProducerTeam::Identity& team = team_->identity();
  const ProducerTeam::Identity own = TeamOf(joining);
  if (own.size != team.size) {
    return busy("is in a run of ", team.size, " producers, and this one ",
                own.size == 0 ? "gives no number" : Cat("says ", own.size));
  }
  if (own.job != team.job) {
    if (members_.empty()) EndTeam();
    return busy("is in a run of another job; if it is this one's, give them all one DQUOB_JOB");
  }
  if (team_->Has(joining.producer)) return absl::OkStatus();
  if (own.job.empty() && own.began_in != team.began_in) return busy("is in another run");
  if (team_->is_complete()) return busy("already has the ", team.size, " producers of its run");
  return absl::OkStatus();
}

void HostedChannel::JoinTeam(const Joining& joining, const Member& member) {
  if (joining.producers == 0) return;
  if (!team_ && progress_ != Progress()) BeginAgain(member);
  if (!team_) team_.emplace(TeamOf(joining));
  team_->Join(joining.producer);
  if (team_->is_complete()) {
    members_progress_.Erase(kAbsentees);
  } else {
    members_progress_.Set(kAbsentees, {});
  }
}

void HostedChannel::ReviewTeam() {
  if (!team_ || !members_.empty()) return;
  if (team_->IsOver()) return EndTeam();
  // The others may never come, and the next job's producers must not be taken for them.
  network_.loop.At(network_.Now() + network_.lease,
                   IfAlive(weak_from_this(), [last = last_member_](HostedChannel& self) {
                     if (self.last_member_ == last) self.EndTeam();
                   }));
}

void HostedChannel::EndTeam() {
  // A node that is stopping ends its channels with an error of its own.
  if (channel_->ended() || settings_.is_stopping) return;
  channel_->Forward(End{team_->Outcome()});
  if (const std::shared_ptr<Feed> feed = Listed()) feed->CloseToNewcomers(network_.Now());
  network_.loop.Post(IfAlive(weak_from_this(), &HostedChannel::WithdrawOnceRead));
}

void HostedChannel::WithdrawOnceRead() {
  const std::shared_ptr<HostedChannel> self = shared_from_this();
  const auto is_read = [self] {
    const std::shared_ptr<Feed> feed = self->Listed();
    return feed == nullptr || !self->barrier_.Holds(*feed);
  };
  waits_.Until(is_read, kNever, [self](bool /*held*/) {
    if (self->Listed() == nullptr) return;
    self->directory_.Remove(self->spec_->type.name);
    self->on_gone_(self->spec_->type.name);
    self->directory_.Changed();
  });
}

}  // namespace dquob
