#include "channels/sink.h"

#include <algorithm>

#include "channels/channel.h"

namespace dquob {
namespace {

// Waking a producer for each small event would cost more than the events do.
constexpr size_t kRoomWorthWakingFor = size_t{1} << 20;

}  // namespace

void Sink::AnnounceRoom() {
  if (!room_wanted_.load()) return;
  if (!Fits(std::min(limits_.bytes / 2, kRoomWorthWakingFor))) return;
  if (!room_wanted_.exchange(false)) return;
  if (const std::shared_ptr<Channel> channel = channel_.lock()) channel->RoomFreed();
}

}  // namespace dquob
