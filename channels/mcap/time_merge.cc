#include "channels/mcap/time_merge.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace dquob::mcap {
namespace {

size_t HeldBytes(const Item& item) {
  if (const Event* event = item.event()) return 2 * sizeof(Item) + event->record.bytes().size();
  return sizeof(Item) + (item.gap() != nullptr ? item.gap()->detail.size() : 0);
}

}  // namespace

TimeMerge::TimeMerge(size_t streams, size_t window_bytes)
    : window_bytes_(window_bytes), lanes_(streams), open_(streams) {
  std::iota(open_.begin(), open_.end(), 0);
}

void TimeMerge::Leave(size_t stream) { std::erase(open_, stream); }

void TimeMerge::PutFirst(size_t stream) {
  std::ranges::stable_partition(open_, [&](size_t one) { return one == stream; });
}

void TimeMerge::Push(RecordedItem item) {
  Lane& lane = lanes_[item.topic];
  if (const Event* event = item.item.event()) {
    lane.last_ns = event->envelope.time_ns;
  } else if (const Progress* progress = item.item.progress()) {
    lane.floor_ns = progress->time_ns;
    lane.last_ns = progress->time_ns;
  }
  held_bytes_ += HeldBytes(item.item);
  lane.items.push_back({lane.last_ns, std::move(item.item)});
}

std::optional<RecordedItem> TimeMerge::Pop() {
  const bool waits = held_bytes_ <= window_bytes_;
  std::optional<size_t> first;
  int64_t first_ns = 0;
  for (const size_t stream : open_) {
    const Lane& lane = lanes_[stream];
    if (lane.items.empty() && !waits) continue;
    const int64_t time_ns = lane.items.empty() ? lane.floor_ns : lane.items.front().time_ns;
    if (first && time_ns >= first_ns) continue;
    first = stream;
    first_ns = time_ns;
  }
  if (!first || lanes_[*first].items.empty()) return std::nullopt;
  RecordedItem next{*first, std::move(lanes_[*first].items.front().item)};
  lanes_[*first].items.pop_front();
  held_bytes_ -= HeldBytes(next.item);
  if (next.item.end() != nullptr) Leave(*first);
  return next;
}

}  // namespace dquob::mcap
