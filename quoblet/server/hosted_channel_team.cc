// A run of a hosted channel whose producers have declared their number.
#include <utility>

#include "base/status.h"
#include "quoblet/server/hosted_channel.h"

namespace dquob {
namespace {

// Stands in `members_progress_` for the producers that have yet to come. No member has this id.
constexpr uint64_t kAbsentees = 0;

}  // namespace

absl::Status HostedChannel::CheckPlaceFor(const Joining& joining) const {
  const auto busy = [&](const auto&... why) {
    return absl::AbortedError(Cat("'", spec_->type.name, "' ", why...));
  };
  if (channel_->ended()) return busy("has yet to give its last run to a reader");
  if (!team_) {
    if (joining.producers == 0 || members_.empty()) return absl::OkStatus();
    return busy("has producers that did not give their number");
  }
  if (joining.producers != team_->size()) {
    return busy("is in a run of ", team_->size(), " producers, and this one ",
                joining.producers == 0 ? "gives no number" : Cat("says ", joining.producers));
  }
  if (team_->HasPlaceFor(joining.producer)) return absl::OkStatus();
  return busy("already has the ", team_->size(), " producers of its run");
}

void HostedChannel::JoinTeam(const Joining& joining) {
  if (joining.producers == 0) return;
  if (!team_) team_.emplace(joining.producers);
  team_->Join(joining.producer);
  if (team_->is_complete()) {
    members_progress_.Erase(kAbsentees);
  } else {
    members_progress_.Set(kAbsentees, {});
  }
}

void HostedChannel::EndIfTeamIsOver() {
  // A node that is stopping ends its channels with an error of its own.
  if (!team_ || !members_.empty() || !team_->IsOver() || settings_.is_stopping) return;
  channel_->Forward(End{team_->Outcome()});
  network_.loop.Post(IfAlive(weak_from_this(), &HostedChannel::WithdrawOnceRead));
}

// Readers that come later are to wait for the next run.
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
