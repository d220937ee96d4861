// How a channel's run ends, and how a hosted channel begins another.
#include <cstdint>
#include <limits>
#include <utility>

#include "channels/channel.h"
#include "channels/tap_set.h"

namespace dquob {

std::optional<absl::Status> Channel::end_status() const {
  MutexLock lock(mutex_);
  return end_ ? std::optional(end_->status) : std::nullopt;
}

void Channel::OnEnd(std::function<void()> notify) {
  MutexLock lock(mutex_);
  on_end_ = std::move(notify);
}

void Channel::CountStepsFrom(int64_t first) {
  MutexLock lock(mutex_);
  first_step_ = first;
}

bool Channel::RestartProgress(const End& end, bool complete) {
  constexpr int64_t kLast = std::numeric_limits<int64_t>::max();
  std::vector<std::shared_ptr<Tap>> followers;
  {
    MutexLock lock(mutex_);
    if (end_) return false;
    followers = taps_->Followers();
    if (complete) taps_->PutMark(Progress{kLast, kLast});
    for (const std::shared_ptr<Tap>& tap : followers) tap->sink_->PassMark(end);
    progress_ = sent_progress_ = Progress();
  }
  Rewire(followers, {});
  return !followers.empty();
}

}  // namespace dquob
