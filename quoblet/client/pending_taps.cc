#include "quoblet/client/pending_taps.h"

#include <utility>

namespace dquob {

void PendingTaps::Rewire(Channel::Taps remove, Channel::Taps add) {
  changes_.push_back({.remove = {remove.begin(), remove.end()}, .add = {add.begin(), add.end()}});
}

void PendingTaps::Then(std::function<void()> work) {
  changes_.push_back({.work = std::move(work)});
}

PendingTaps::TapList PendingTaps::Withdraw(const std::shared_ptr<Tap>& tap, Channel& channel) {
  for (Change& change : changes_) {
    if (std::erase(change.add, tap) == 0) continue;
    // Only a channel can seal a sink, and only one that it has had.
    tap->start() = {};
    channel.SetMode(*tap, {.muted = true});
    channel.Attach(tap);
    channel.Detach(tap);
    return change.add.empty() ? std::exchange(change.remove, {}) : TapList();
  }
  return {};
}

void PendingTaps::CarryOut(Channel& channel) {
  for (const Change& change : std::exchange(changes_, {})) {
    if (!change.add.empty()) channel.Rewire(change.remove, change.add);
    if (change.work) change.work();
  }
}

}  // namespace dquob
