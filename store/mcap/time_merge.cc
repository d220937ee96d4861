#include "store/mcap/time_merge.h"

#include <utility>

namespace dquob::mcap {
namespace {

size_t HeldBytes(const Item& item) {
  if (const Event* event = item.event()) return 2 * sizeof(Item) + event->record.bytes().size();
  return sizeof(Item) + (item.gap() != nullptr ? item.gap()->detail.size() : 0);
}

}  // namespace

TimeMerge::TimeMerge(size_t streams, size_t window_bytes)
    : window_bytes_(window_bytes), lanes_(streams) {
  for (size_t stream = 0; stream < streams; ++stream) {
    Lane& lane = lanes_[stream];
    lane.rank = static_cast<int64_t>(stream);
    lane.line = &silent_;
    lane.turn = silent_.insert({lane.floor_ns, lane.rank, stream}).first;
  }
}

void TimeMerge::Requeue(Lane& lane) {
  Turns::node_type turn = lane.line->extract(lane.turn);
  turn.value().time_ns = lane.items.empty() ? lane.floor_ns : lane.items.front().time_ns;
  turn.value().rank = lane.rank;
  lane.line = lane.items.empty() ? &silent_ : &ready_;
  lane.turn = lane.line->insert(std::move(turn)).position;
}

void TimeMerge::Leave(size_t stream) {
  Lane& lane = lanes_[stream];
  std::exchange(lane.line, nullptr)->erase(lane.turn);
}

void TimeMerge::PutFirst(size_t stream) {
  if (stream >= lanes_.size() || lanes_[stream].line == nullptr) return;
  lanes_[stream].rank = --least_rank_;
  Requeue(lanes_[stream]);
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
  if (lane.items.size() == 1) Requeue(lane);
}

std::optional<RecordedItem> TimeMerge::Pop() {
  if (ready_.empty()) return std::nullopt;
  const Turn& first = *ready_.begin();
  const bool may_wait = held_bytes_ <= window_bytes_;
  if (may_wait && !silent_.empty() && *silent_.begin() < first) return std::nullopt;

  Lane& lane = lanes_[first.stream];
  RecordedItem next{first.stream, std::move(lane.items.front().item)};
  lane.items.pop_front();
  held_bytes_ -= HeldBytes(next.item);
  if (next.item.end() != nullptr) {
    Leave(next.topic);
  } else {
    Requeue(lane);
  }
  return next;
}

}  // namespace dquob::mcap
