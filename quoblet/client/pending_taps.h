#ifndef DQUOB_QUOBLET_CLIENT_PENDING_TAPS_H_
#define DQUOB_QUOBLET_CLIENT_PENDING_TAPS_H_

#include <functional>
#include <memory>
#include <vector>

#include "channels/channel.h"

namespace dquob {

// Changes to a channel's taps that wait, in order, for some point in its stream.
class PendingTaps {
 public:
  using TapList = std::vector<std::shared_ptr<Tap>>;

  void Rewire(Channel::Taps remove, Channel::Taps add);
  void Then(std::function<void()> work);

  // Gives up on attaching `tap`, if that is pending, and seals its sink. Returns the taps that it
  // was to replace, if no other is left to replace them. The caller removes those at once.
  TapList Withdraw(const std::shared_ptr<Tap>& tap, Channel& channel);

  void CarryOut(Channel& channel);

 private:
  struct Change {
    TapList remove;
    TapList add;
    std::function<void()> work;
  };

  std::vector<Change> changes_;
};

}  // namespace dquob

#endif  // DQUOB_QUOBLET_CLIENT_PENDING_TAPS_H_
