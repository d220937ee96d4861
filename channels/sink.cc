#include "channels/sink.h"

#include <algorithm>
#include <new>
#include <utility>

#include "absl/strings/cord.h"
#include "channels/channel.h"
#include "channels/seam.h"

namespace dquob {
namespace {

// Waking a producer for each event would cost more than the events do.
constexpr size_t kBytesWorthWakingFor = size_t{1} << 20;
constexpr size_t kEventsWorthWakingFor = 16;
// No seam waits for room, so nothing else bounds those in a sink that blocks.
constexpr uint32_t kMostSeamsWhileFull = 64;

}  // namespace

void Sink::Enlist(const std::shared_ptr<Sink>& sink, std::shared_ptr<QueueMemory> memory,
                  std::string reader) {
  const auto give_way = [weak = std::weak_ptr(sink)](size_t keep_bytes) {
    const std::shared_ptr<Sink> alive = weak.lock();
    return alive != nullptr && alive->overflow() != Overflow::kBlock && alive->GiveWay(keep_bytes);
  };
  sink->account_.Open(std::move(memory), {std::move(reader), give_way});
}

size_t Sink::GiveUpHalf() {
  const size_t half = limits_.bytes / 2;
  limits_.bytes -= half;
  return half;
}

void Sink::PutRun(EventRun run) {
  for (RunEvent& each : run) {
    try {
      Offer event = each.ToOffer();
      PutEvent(event);
    } catch (const std::bad_alloc&) {
      PutMark(OutOfMemory());
    }
  }
}

void Sink::Yield() {
  if (!blocks()) return;
  has_yielded_ = true;
  AnnounceRoom();
}

absl::Status WithoutCause(const absl::Status& end) {
  absl::Status bare(end.code(), "the stream has stopped, for a cause that our key may not see");
  end.ForEachPayload(
      [&bare](absl::string_view name, const absl::Cord& value) { bare.SetPayload(name, value); });
  return bare;
}

void Sink::PassMark(const Item& mark) {
  if (!hides_texts_.load() || mark.progress() != nullptr) return PutMark(mark);
  if (const End* end = mark.end()) return PutMark(End{WithoutCause(end->status)});
  Gap gap = *mark.gap();
  gap.detail.clear();
  PutMark(std::move(gap));
}

bool Sink::TakesSeam(uint64_t key) {
  if (limits_.seam_key == 0 || (limits_.seam_key != key && limits_.seam_key != kEverySeam))
    return false;
  if (!blocks() || Fits(1)) seams_while_full_ = 0;
  if (seams_while_full_ == kMostSeamsWhileFull) return false;
  ++seams_while_full_;
  return true;
}

void Sink::AnnounceRoom() {
  const size_t wanted = room_wanted_.load();
  if (wanted == 0) return;
  const size_t worth_it = std::max(kBytesWorthWakingFor, kEventsWorthWakingFor * wanted);
  if (!Fits(std::min(limits_.bytes / 2, worth_it)) || room_wanted_.exchange(0) == 0) return;
  if (const std::shared_ptr<Channel> channel = channel_.lock()) channel->RoomFreed();
}

}  // namespace dquob
