#include "quoblet/client/catch_up.h"

#include <utility>

#include "base/status.h"
#include "channels/late_join.h"

namespace dquob {

bool CatchUp::Read(const FeedSpec& spec, size_t queue_bytes, const TimeSource& clock,
                   std::function<void()> on_complete) {
  if (holder_ != nullptr) return is_complete_;
  holder_ = NewChannel(spec, clock).value_or(std::make_shared<Channel>(clock));
  // Room for what an origin with this node's settings keeps and retains.
  const size_t room = 2 * queue_bytes + (spec.retain ? kMaxRetainedBytes : 0);
  items_ = std::make_shared<Queue>(QueueLimits{Overflow::kDrop, room}, nullptr, clock);
  Sink::Enlist(items_, stream_->upstream()->network().memory,
               Cat("a new reader of '", spec.type.name, "'"));
  holder_->Attach(std::make_shared<Tap>(nullptr, items_));
  stream_->PumpInto(
      holder_, spec.type.schema, [this, on_complete = std::move(on_complete)](const Item& mark) {
        const End* end = mark.end();
        if (AsSeam(mark)) return true;
        if (const Gap* gap = mark.gap()) {
          has_gaps_ |= gap->reason != kLateJoin && gap->reason != Gap::Reason::kMissedStart;
          holder_->Forward(mark);
        } else if (end != nullptr) {
          if (!end->status.ok() && !IsSuperseded(end->status)) {
            has_gaps_ = true;
            holder_->Forward(Gap{.reason = Gap::Reason::kMissedStart,
                                 .detail = std::string(end->status.message())});
          }
          is_complete_ = true;
          on_complete();
        }
        return true;
      });
  return false;
}

std::vector<Item> CatchUp::TakeItems() {
  std::vector<Item> items;
  while (items_->Front() != nullptr) items.push_back(items_->Pop());
  return items;
}

}  // namespace dquob
